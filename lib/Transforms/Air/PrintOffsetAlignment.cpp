#include "AirDialect/Analysis/LowBits.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"

namespace mlir::air {

#define GEN_PASS_DEF_PRINTOFFSETALIGNMENT
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
struct PrintOffsetAlignment
    : EntryPass<impl::PrintOffsetAlignmentBase<PrintOffsetAlignment>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    const auto &analysis = getChildAnalysis<LowBitsAnalysis, EntryOp>(entry);
    for (Operation *op : listOpsOf<OffsetOp>(entry)) {
      LowBits low = analysis.get(cast<OffsetOp>(op).getIndex());
      countStatistic("offsets");
      emitRemark(op->getLoc())
          << "the index is " << low.residue << " mod " << low.getModulus();
    }
    markAllAnalysesPreserved();
    return success();
  }
};
} // namespace

} // namespace mlir::air
