// --hide-overrides. wgpu folds a specialization constant as it makes the
// pipeline, and then rejects what has no value, even where it never runs:
//
//   if (n > 0) x = 64 / n;   =>   uint copy = n;
//                                 if (copy > 0) x = 64 / copy;
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Queries.h"
#include "Transforms/Utils/PatternDriver.h"

namespace mlir::air {

#define GEN_PASS_DEF_HIDEOVERRIDES
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

namespace {
struct CopyThroughVariable : OpRewritePattern<spirv::ReferenceOfOp> {
  using OpRewritePattern::OpRewritePattern;

  static bool computes(OpOperand &use) {
    return !llvm::is_contained({spv::OpStore, spv::OpVariable},
                               getOpcode(use.getOwner()));
  }

  LogicalResult matchAndRewrite(spirv::ReferenceOfOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.getType().isIntOrFloat() || llvm::none_of(op->getUses(), computes))
      return rewriter.notifyMatchFailure(op, "nothing is computed of a number");
    Location loc = op.getLoc();
    constexpr auto storage = spirv::StorageClass::Function;
    rewriter.setInsertionPointToStart(
        &op->getParentOfType<spirv::FuncOp>().front());
    Value copy = spirv::VariableOp::create(
        rewriter, loc, spirv::PointerType::get(op.getType(), storage), storage,
        nullptr);
    rewriter.setInsertionPointAfter(op);
    spirv::StoreOp::create(rewriter, loc, copy, op);
    rewriter.replaceUsesWithIf(op, spirv::LoadOp::create(rewriter, loc, copy),
                               computes);
    return success();
  }
};

struct HideOverrides : impl::HideOverridesBase<HideOverrides> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      RewritePatternSet patterns(&getContext());
      addPattern<CopyThroughVariable>(patterns, "copy-override", &getContext());
      applyPatternsToAllBlocks(*this, module, std::move(patterns));
    }
  }
};
} // namespace

} // namespace mlir::air
