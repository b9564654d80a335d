#include "Link/Link.h"
#include "AirDialect/Error.h"
#include "Link/Calls.h"
#include "Link/CoreImage.h"
#include "Link/Rays/Rays.h"
#include "Link/Resolver.h"
#include "Link/Slices.h"
#include "Link/Tables.h"
#include "Link/Tensors/Tensors.h"
#include "Link/Wrapper.h"

using namespace llvm;

namespace mlir::air {

Expected<std::vector<std::string>> linkEntry(Module &module, Definition entry,
                                             ArrayRef<DefinitionFinder> others,
                                             const Options &options) {
  std::vector<std::string> warnings;
  if (entry.entry->stage == "export")
    return makeError("an exported function is no shader; give its library to "
                     "--link-library");
  Function *function = module.getFunction(entry.entry->name);
  if (!function || function->isDeclaration())
    return warnings;
  // So that other libraries can call it.
  function->setLinkage(GlobalValue::ExternalLinkage);

  link::Resolver resolver(module, *entry.library, others);
  link::Tables tables;
  if (Error error = tables.bind(*function, options, resolver, warnings))
    return error;
  if (Error error = resolver.resolveDeclarations())
    return error;
  if (Error error = link::lowerRays(module, options, resolver, warnings))
    return error;
  if (Error error = link::lowerSliceWrites(*function))
    return error;
  if (Error error = tables.lowerQueries(*function))
    return error;
  link::defineCoreImageFunctions(module);
  if (Error error = link::lowerTensors(*function, options.tensorLayout))
    return error;
  if (Error error = link::lowerFunctionPointers(module))
    return error;

  if (entry.entry->stage == "intersection")
    if (Error error = link::wrapIntersectionFunction(*function))
      return error;
  if (entry.entry->isFunction()) {
    Expected<link::Signature> signature =
        link::Signature::read(*function, options);
    if (!signature)
      return signature.takeError();
    link::wrapFunction(*function, *signature);
  } else {
    if (options.effect)
      warnings.emplace_back("--effect is for visible functions");
    if (!options.parameters.empty())
      warnings.emplace_back("--parameter is for Core Image kernels");
  }
  if (Error error = link::matchCallTypes(module))
    return error;
  return warnings;
}

} // namespace mlir::air
