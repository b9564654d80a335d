#include "Driver/Entries.h"
#include "AirDialect/Dialect.h"
#include "AirDialect/Passes.h"
#include "AirDialect/Reflection.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

static LogicalResult refuseName(ModuleOp module, StringRef name) {
  return emitError(module.getLoc(), "the module has no entry named '")
         << name << "'";
}

static LogicalResult keepOnly(ModuleOp module, StringRef name) {
  for (EntryOp entry : llvm::make_early_inc_range(module.getOps<EntryOp>()))
    if (entry.getSymName() != name)
      entry.erase();
  return module.getOps<EntryOp>().empty() ? refuseName(module, name)
                                          : success();
}

/// What was lowered from AIR goes by Metal's name, and by SPIR-V's.
static LogicalResult keepOnlyLowered(ModuleOp module, StringRef name) {
  for (auto lowered :
       llvm::make_early_inc_range(module.getOps<spirv::ModuleOp>())) {
    auto reflection =
        lowered->getAttrOfType<ReflectionAttr>(reflectionAttrName);
    if (!(reflection && reflection.getName() == name) &&
        !llvm::is_contained(llvm::make_second_range(getEntryPoints(lowered)),
                            name))
      lowered.erase();
  }
  return module.getOps<spirv::ModuleOp>().empty() ? refuseName(module, name)
                                                  : success();
}

static LogicalResult chooseEntryPoint(ModuleOp module, StringRef name,
                                      OutputKind output) {
  if (!name.empty()) {
    Options chosen;
    cantFail(chosen.set("entry-point=" + name.str()));
    chosen.addTo(module);
  }
  std::string wanted = Options::of(module).entryPoint;
  SmallVector<StringRef> matches;
  for (auto inner : module.getOps<spirv::ModuleOp>())
    for (auto [entry, entryName] : getEntryPoints(inner))
      if (wanted.empty() || entryName == wanted)
        matches.push_back(entryName);
  if (matches.empty() && !wanted.empty())
    return refuseName(module, wanted);
  if (matches.size() > 1 &&
      (output == OutputKind::MSL || output == OutputKind::WGSL))
    emitWarning(module.getLoc(), getFormat(output).name.upper())
        << " is written for '" << matches[0] << "', the first of "
        << matches.size() << " entry points"
        << (wanted.empty() ? "; --entry chooses another" : " of that name");
  return success();
}

LogicalResult chooseEntry(ModuleOp module, StringRef name, OutputKind output) {
  if (!module.getOps<EntryOp>().empty())
    return name.empty() ? success() : keepOnly(module, name);
  if (module->hasAttr(loweredForAttrName))
    return name.empty() ? success() : keepOnlyLowered(module, name);
  return chooseEntryPoint(module, name, output);
}

} // namespace mlir::air
