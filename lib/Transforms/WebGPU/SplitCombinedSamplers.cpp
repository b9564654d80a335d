// --split-combined-samplers. WebGPU binds a texture and its sampler apart:
//
//   binding 0: sampler2D t;       binding 0: texture2D t;
//                                 binding 1: sampler t_sampler;
//   texture(t, uv)                texture(sampler2D(t, t_sampler), uv)
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_SPLITCOMBINEDSAMPLERS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

using Place = std::pair<IntegerAttr, IntegerAttr>;

static Place getPlace(spirv::GlobalVariableOp variable) {
  return {variable.getDescriptorSetAttr(), variable.getBindingAttr()};
}

namespace {

/// GLSL's form: one variable that holds both.
struct SplitCombinedSampler : ResourcePattern {
  using ResourcePattern::ResourcePattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    Type pointee = getPointee(variable.getType());
    spirv::ImageType image = getImageType(variable);
    if (!image || image == stripArrays(pointee))
      return rewriter.notifyMatchFailure(variable, "not a sampled image");
    if (image.getDim() == spirv::Dim::Buffer)
      return rewriter.notifyMatchFailure(variable, "a buffer has no sampler");
    resources.replace(
        variable, resources.derive(variable, replaceElement(pointee, image)));
    spirv::GlobalVariableOp sampler = resources.derive(
        variable, replaceElement(pointee, getSamplerType(getContext())),
        "sampler");
    for (ResourceUse *use : resources.getUsesOf(variable))
      if (!use->sampler.variable)
        use->sampler = {sampler, use->path.indices};
    return success();
  }
};

/// HLSL's form: two variables on one binding.
struct MoveSamplerOffImage : ResourcePattern {
  explicit MoveSamplerOffImage(Resources &resources)
      : ResourcePattern(resources) {
    for (spirv::GlobalVariableOp variable : resources.getVariables())
      if (getImageType(variable))
        ofImages.insert(getPlace(variable));
  }

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    Type pointee = getPointee(variable.getType());
    if (!getOpaqueInstruction(stripArrays(pointee)) ||
        !ofImages.contains(getPlace(variable)))
      return rewriter.notifyMatchFailure(
          variable, "not a sampler on the binding of an image");
    resources.replace(variable, resources.derive(variable, pointee, "sampler"));
    return success();
  }

  DenseSet<Place> ofImages;
};

struct SplitCombinedSamplers
    : impl::SplitCombinedSamplersBase<SplitCombinedSamplers> {
  void runOnOperation() override {
    if (failed(Resources::rewrite(*this, getOperation(),
                                  populateSplitCombinedSamplersPatterns)))
      signalPassFailure();
  }
};

} // namespace

void populateSplitCombinedSamplersPatterns(RewritePatternSet &patterns,
                                           Resources &resources) {
  addPattern<SplitCombinedSampler>(patterns, "combined-sampler", resources);
  addPattern<MoveSamplerOffImage>(patterns, "sampler-on-image-binding",
                                  resources);
}

} // namespace mlir::air
