#include "AirDialect/Options.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_SETSTORAGEFORMATS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

using spirv::GlobalVariableOp;

/// None if the texture can stay without a format.
static FailureOr<std::optional<StorageFormat>>
chooseFormat(GlobalVariableOp variable, StringRef binding,
             const Options &options) {
  const NamedValues &given = options.storageFormats;
  auto setting = given.find(binding.str());
  if (setting == given.end())
    setting = given.find(binding.split('.').second.str());
  if (setting != given.end()) {
    if (auto format = symbolizeStorageFormat(setting->second))
      return format;
    return emitError(variable.getLoc(),
                     "--storage-format: there is no format '")
           << setting->second << "'";
  }
  if (options.has(Capability::FormatlessStorage))
    return std::optional<StorageFormat>();
  Type texel = getImageType(variable).getElementType();
  auto format = isa<FloatType>(texel)     ? StorageFormat::rgba32f
                : texel.isSignedInteger() ? StorageFormat::rgba32i
                                          : StorageFormat::rgba32ui;
  emitWarning(variable.getLoc(), "the storage texture at binding ")
      << binding << " is given the format " << stringifyEnum(format)
      << "; --storage-format sets another";
  return std::optional(format);
}

static LogicalResult setFormats(Resources &resources) {
  Options options = Options::of(resources.module);
  for (GlobalVariableOp variable : resources.getVariables()) {
    spirv::ImageType image = getImageType(variable);
    if (!isStorageImage(image) ||
        image.getImageFormat() != spirv::ImageFormat::Unknown)
      continue;
    FailureOr<std::optional<StorageFormat>> chosen =
        chooseFormat(variable, resources.getOriginalBinding(variable), options);
    if (failed(chosen))
      return failure();
    std::optional<StorageFormat> format = *chosen;
    if (!format)
      continue;
    if (Resource *resource = resources.reflection.findResource(variable))
      resource->format = format;
    image = spirv::ImageType::get(
        image.getElementType(), image.getDim(), image.getDepthInfo(),
        image.getArrayedInfo(), image.getSamplingInfo(),
        image.getSamplerUseInfo(), getImageFormat(*format));
    resources.replace(
        variable,
        resources.derive(variable,
                         replaceImage(getPointee(variable.getType()), image)));
    // The format may need another capability than the module declared.
    resources.module->removeAttr(capabilitiesAttrName);
  }
  return success();
}

namespace {

struct SetStorageFormats : impl::SetStorageFormatsBase<SetStorageFormats> {
  void runOnOperation() override {
    Options options = Options::of(getOperation());
    if ((!options.has(Capability::FormatlessStorage) ||
         !options.storageFormats.empty()) &&
        failed(Resources::edit(getOperation(), setFormats)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
