// --split-depth-resources. In WebGPU, comparison is part of the type of a
// texture and of a sampler, so one that is used both ways is bound twice:
//
//   texture2D t;                  texture2D t;  depth2D t_comparison;
//   sample(t), compare(t)         sample(t), compare(t_comparison)
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Opcodes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_SPLITDEPTHRESOURCES
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static bool compares(const ResourceUse *use) {
  return grammar::comparesDepth(getOpcode(use->op));
}

/// Whether it is all the same to the use what the texture holds.
static bool onlyQueries(const ResourceUse *use) {
  return llvm::is_contained({spv::OpImageQuerySize, spv::OpImageQuerySizeLod,
                             spv::OpImageQueryLevels, spv::OpImageQuerySamples},
                            getOpcode(use->op));
}

static Type withDepth(spirv::GlobalVariableOp variable,
                      spirv::ImageDepthInfo depth) {
  Type pointee = getPointee(variable.getType());
  spirv::ImageType image = getImageType(variable);
  if (!image)
    return pointee;
  return replaceImage(
      pointee,
      spirv::ImageType::get(image.getElementType(), image.getDim(), depth,
                            image.getArrayedInfo(), image.getSamplingInfo(),
                            image.getSamplerUseInfo(), image.getImageFormat()));
}

namespace {

struct BindForComparison : ResourcePattern {
  using ResourcePattern::ResourcePattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    using enum spirv::ImageDepthInfo;
    SmallVector<ResourceUse *> uses = resources.getUsesOf(variable);
    if (llvm::none_of(uses, compares))
      return rewriter.notifyMatchFailure(variable, "nothing compares with it");
    bool isMixed = llvm::any_of(uses, [](ResourceUse *use) {
      return !compares(use) && !onlyQueries(use);
    });
    spirv::GlobalVariableOp others;
    if (isMixed)
      others = resources.derive(variable, withDepth(variable, NoDepth));
    spirv::GlobalVariableOp comparing = resources.derive(
        variable, withDepth(variable, IsDepth), isMixed ? "comparison" : "");
    comparing->setAttr(comparisonAttrName, rewriter.getUnitAttr());
    resources.replace(variable, isMixed ? others : comparing);
    for (ResourceUse *use : llvm::make_filter_range(uses, compares))
      for (Path *path : {&use->path, &use->sampler})
        if (path->variable == variable)
          path->variable = comparing;
    return success();
  }
};

struct SplitDepthResources
    : impl::SplitDepthResourcesBase<SplitDepthResources> {
  void runOnOperation() override {
    if (failed(Resources::rewrite(*this, getOperation(),
                                  populateSplitDepthResourcesPatterns)))
      signalPassFailure();
  }
};

} // namespace

void populateSplitDepthResourcesPatterns(RewritePatternSet &patterns,
                                         Resources &resources) {
  addPattern<BindForComparison>(patterns, "comparison-binding", resources);
}

} // namespace mlir::air
