// MLIR's algorithm goes by effects, and those of the air dialect are true. But
// upstream's SPIR-V dialect calls its shuffles pure, so the second of these,
// which fewer threads run, would be replaced by the first:
//
//   %a = spirv.GroupNonUniformShuffle %x, %lane
//   if (...) { %b = spirv.GroupNonUniformShuffle %x, %lane }
//
// While the algorithm runs, each such op has an attribute that no other has.
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Statistics.h"
#include "SPIRV/Queries.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::air {

#define GEN_PASS_DEF_CSE
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// An instruction that has a scope works with the other threads in it.
static bool hidesConvergence(Operation *op) {
  return isa_and_present<spirv::SPIRVDialect>(op->getDialect()) &&
         isMemoryEffectFree(op) && !getScopesAndSemantics(op).empty();
}

namespace {
struct ErasureCounter : RewriterBase::Listener {
  void notifyOperationErased(Operation *) override {
    countStatistic("erased-ops");
  }
};

struct CSE : impl::CSEBase<CSE> {
  void runOnOperation() override {
    countStatistic("erased-ops", 0);
    ErasureCounter counter;
    IRRewriter rewriter(&getContext(), &counter);
    StringAttr mark = rewriter.getStringAttr("air.distinct");
    int64_t marked = 0;
    getOperation()->walk([&](Operation *op) {
      if (hidesConvergence(op))
        op->setDiscardableAttr(mark, rewriter.getI64IntegerAttr(marked++));
    });
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  getOperation());
    if (marked)
      getOperation()->walk(
          [&](Operation *op) { op->removeDiscardableAttr(mark); });
  }
};
} // namespace

} // namespace mlir::air
