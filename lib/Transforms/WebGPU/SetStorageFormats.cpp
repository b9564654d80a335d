#include "AirDialect/Options.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_SETSTORAGEFORMATS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

using spirv::GlobalVariableOp;

static FailureOr<spirv::ImageFormat> chooseFormat(GlobalVariableOp variable,
                                                  const Options &options,
                                                  json::Object &reflection) {
  using enum spirv::ImageFormat;
  const NamedValues &given = options.storageFormats;
  std::string binding = getOriginalBinding(variable, reflection);
  auto setting = given.find(binding);
  if (setting == given.end())
    setting = given.find(StringRef(binding).split('.').second.str());
  if (setting != given.end()) {
    for (uint32_t format = 1; format <= spirv::getMaxEnumValForImageFormat();
         ++format)
      if (getFormatName(spirv::ImageFormat(format)) == setting->second)
        return spirv::ImageFormat(format);
    return emitError(variable.getLoc(),
                     "--storage-format: there is no format '")
           << setting->second << "'";
  }
  if (options.target != Target::WebGPU)
    return Unknown;
  Type texel = getImageType(variable).getElementType();
  auto format = isa<FloatType>(texel)     ? Rgba32f
                : texel.isSignedInteger() ? Rgba32i
                                          : Rgba32ui;
  emitWarning(variable.getLoc(), "the storage texture at binding ")
      << binding << " is given the format " << getFormatName(format)
      << "; --storage-format sets another";
  return format;
}

static LogicalResult setFormats(Resources &resources) {
  Options options = Options::of(resources.module);
  json::Object reflection = getReflection(resources.module);
  for (GlobalVariableOp variable : resources.getVariables()) {
    spirv::ImageType image = getImageType(variable);
    if (!isStorageImage(image) ||
        image.getImageFormat() != spirv::ImageFormat::Unknown)
      continue;
    FailureOr<spirv::ImageFormat> format =
        chooseFormat(variable, options, reflection);
    if (failed(format))
      return failure();
    if (*format == spirv::ImageFormat::Unknown)
      continue;
    if (json::Object *resource = findResource(reflection, variable))
      (*resource)["format"] = getFormatName(*format);
    image = spirv::ImageType::get(image.getElementType(), image.getDim(),
                                  image.getDepthInfo(), image.getArrayedInfo(),
                                  image.getSamplingInfo(),
                                  image.getSamplerUseInfo(), *format);
    resources.replace(
        variable,
        resources.derive(variable,
                         replaceImage(getPointee(variable.getType()), image)));
    // The format may need another capability than the module declared.
    resources.module->removeAttr(capabilitiesAttrName);
  }
  setReflection(resources.module, std::move(reflection));
  return success();
}

namespace {

struct SetStorageFormats : impl::SetStorageFormatsBase<SetStorageFormats> {
  void runOnOperation() override {
    Options options = Options::of(getOperation());
    if ((options.target == Target::WebGPU || !options.storageFormats.empty()) &&
        failed(Resources::edit(getOperation(), setFormats)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
