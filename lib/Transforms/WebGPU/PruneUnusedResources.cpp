// --prune-unused-resources. WebGPU counts each declared texture and sampler
// against its limits, and splitting leaves many that nothing uses.
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_PRUNEUNUSEDRESOURCES
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

namespace {

struct DropUnusedHandle : ResourcePattern {
  using ResourcePattern::ResourcePattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    if (!isHandleType(stripArrays(getPointee(variable.getType()))))
      return rewriter.notifyMatchFailure(variable, "not a texture or sampler");
    if (!resources.getUsesOf(variable).empty())
      return rewriter.notifyMatchFailure(variable, "it is used");
    resources.retire(variable);
    return success();
  }
};

struct PruneUnusedResources
    : impl::PruneUnusedResourcesBase<PruneUnusedResources> {
  void runOnOperation() override {
    if (failed(Resources::rewrite(*this, getOperation(),
                                  populatePruneUnusedResourcesPatterns)))
      signalPassFailure();
  }
};

} // namespace

void populatePruneUnusedResourcesPatterns(RewritePatternSet &patterns,
                                          Resources &resources) {
  addPattern<DropUnusedHandle>(patterns, "unused-handle", resources);
}

} // namespace mlir::air
