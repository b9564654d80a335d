// MLIR's own pass is not safe here. With its patterns, or when it merges
// blocks,
//
//   c ? simd_sum(a) : simd_sum(b)   ==>   simd_sum(c ? a : b)
//
// and a `break` may leave its iteration. This one chooses what it applies.
#include "AirDialect/Dialect.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Statistics.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::air {

#define GEN_PASS_DEF_CANONICALIZE
#include "AirDialect/Transforms/Air/Passes.h.inc"

static bool hasSafePatterns(Dialect *dialect) {
  return !isa<arith::ArithDialect, cf::ControlFlowDialect, spirv::SPIRVDialect>(
      dialect);
}

/// Upstream folds an extraction past an insertion into a part of the same
/// member, as if the two did not overlap.
static bool hasSafeFolder(Operation *op) {
  return !isa<spirv::CompositeExtractOp>(op);
}

namespace {
/// Canonical forms have no labels, so they share a counter.
struct ChangeCounter : RewriterBase::Listener {
  void notifyOperationErased(Operation *) override {
    countStatistic("erased-ops");
  }
  void notifyPatternEnd(const Pattern &, LogicalResult status) override {
    countStatistic("rewrites", succeeded(status));
  }
};

struct Canonicalize : impl::CanonicalizeBase<Canonicalize> {
  using CanonicalizeBase::CanonicalizeBase;

  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    for (Dialect *dialect : context->getLoadedDialects())
      if (hasSafePatterns(dialect))
        dialect->getCanonicalizationPatterns(all);
    for (RegisteredOperationName op : context->getRegisteredOperations())
      if (hasSafePatterns(&op.getDialect()))
        op.getCanonicalizationPatterns(all, context);
    patterns = {std::move(all), disabledPatterns, enabledPatterns};
    return success();
  }

  GreedyRewriteConfig getConfig() {
    return GreedyRewriteConfig()
        .setListener(&counter)
        .setUseTopDownTraversal(topDown)
        .setRegionSimplificationLevel(std::min<GreedySimplifyRegionLevel>(
            regionSimplify, GreedySimplifyRegionLevel::Normal))
        .setMaxIterations(maxIterations)
        .setMaxNumRewrites(maxNumRewrites);
  }

  /// Touches no block: SPIR-V's structure needs even the unreachable ones.
  LogicalResult simplifyOps(FunctionOpInterface function) {
    SmallVector<Operation *> ops;
    function.getFunctionBody().walk([&](Operation *op) {
      if (hasSafeFolder(op))
        ops.push_back(op);
    });
    return applyOpPatternsGreedily(
        ops, patterns,
        getConfig().setStrictness(GreedyRewriteStrictness::ExistingAndNewOps));
  }

  void runOnOperation() override {
    countStatistic("erased-ops", 0);
    countStatistic("rewrites", 0);
    getOperation()->walk<WalkOrder::PreOrder>(
        [&](FunctionOpInterface function) {
          LogicalResult converged =
              isa<EntryOp>(function)
                  ? applyPatternsGreedily(function, patterns, getConfig())
                  : simplifyOps(function);
          if (testConvergence && failed(converged))
            signalPassFailure();
          return WalkResult::skip();
        });
  }

  FrozenRewritePatternSet patterns;
  ChangeCounter counter;
};
} // namespace

} // namespace mlir::air
