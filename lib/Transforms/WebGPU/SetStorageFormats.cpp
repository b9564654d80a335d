// --set-storage-formats. Metal's storage textures take their format from what
// is bound; WebGPU's, and those of some Vulkan devices, have it in their type.
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_SETSTORAGEFORMATS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static bool lacksFormat(spirv::GlobalVariableOp variable) {
  spirv::ImageType image = getImageType(variable);
  return isStorageImage(image) &&
         image.getImageFormat() == spirv::ImageFormat::Unknown;
}

static void setFormat(Resources &resources, spirv::GlobalVariableOp variable,
                      StorageFormat format) {
  if (Resource *resource = resources.reflection.findResource(variable))
    resource->format = format;
  spirv::ImageType image = getImageType(variable);
  image = spirv::ImageType::get(
      image.getElementType(), image.getDim(), image.getDepthInfo(),
      image.getArrayedInfo(), image.getSamplingInfo(),
      image.getSamplerUseInfo(), getImageFormat(format));
  Type pointee = replaceImage(getPointee(variable.getType()), image);
  resources.replace(variable, resources.derive(variable, pointee));
  // The format may need another capability than the module declared.
  resources.module->removeAttr(capabilitiesAttrName);
}

/// What --storage-format says of SET.BINDING, or else of BINDING.
static std::optional<StringRef> findSetting(const NamedValues &given,
                                            StringRef binding) {
  for (StringRef key : {binding, binding.split('.').second})
    if (auto setting = given.find(key.str()); setting != given.end())
      return setting->second;
  return std::nullopt;
}

namespace {

struct SetGivenFormat : ResourcePattern {
  SetGivenFormat(Resources &resources, const Options &options)
      : ResourcePattern(resources), given(options.storageFormats) {}

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    if (!lacksFormat(variable))
      return rewriter.notifyMatchFailure(
          variable, "not a storage texture without a format");
    std::optional<StringRef> name =
        findSetting(given, resources.getOriginalBinding(variable));
    if (!name)
      return rewriter.notifyMatchFailure(variable, "no format is given");
    std::optional<StorageFormat> format = symbolizeStorageFormat(*name);
    if (!format)
      return resources.refuse(variable.getLoc())
             << "--storage-format: there is no format '" << *name << "'";
    setFormat(resources, variable, *format);
    return success();
  }

  NamedValues given;
};

/// Four 32-bit channels lose nothing that a shader writes.
struct SetWidestFormat : ResourcePattern {
  SetWidestFormat(Resources &resources, const Options &options)
      : ResourcePattern(resources), given(options.storageFormats) {}

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    if (!lacksFormat(variable))
      return rewriter.notifyMatchFailure(
          variable, "not a storage texture without a format");
    std::string binding = resources.getOriginalBinding(variable);
    if (findSetting(given, binding))
      return rewriter.notifyMatchFailure(variable, "a format is given");
    Type texel = getImageType(variable).getElementType();
    auto format = isa<FloatType>(texel)     ? StorageFormat::rgba32f
                  : texel.isSignedInteger() ? StorageFormat::rgba32i
                                            : StorageFormat::rgba32ui;
    emitWarning(variable.getLoc(), "the storage texture at binding ")
        << binding << " is given the format " << stringifyEnum(format)
        << "; --storage-format sets another";
    setFormat(resources, variable, format);
    return success();
  }

  NamedValues given;
};

struct SetStorageFormats : impl::SetStorageFormatsBase<SetStorageFormats> {
  void runOnOperation() override {
    Options options = Options::of(getOperation());
    if (options.has(Capability::FormatlessStorage) &&
        options.storageFormats.empty())
      return markAllAnalysesPreserved();
    if (failed(Resources::rewrite(*this, getOperation(),
                                  populateSetStorageFormatsPatterns)))
      signalPassFailure();
  }
};

} // namespace

void populateSetStorageFormatsPatterns(RewritePatternSet &patterns,
                                       Resources &resources) {
  Options options = Options::of(resources.module);
  addPattern<SetGivenFormat>(patterns, "given-format", resources, options);
  if (!options.has(Capability::FormatlessStorage))
    addPattern<SetWidestFormat>(patterns, "default-format", resources, options);
}

} // namespace mlir::air
