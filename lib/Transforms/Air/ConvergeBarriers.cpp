#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"
#include "Transforms/Utils/Threads/Masking.h"

namespace mlir::air {

#define GEN_PASS_DEF_CONVERGEBARRIERS
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
struct ConvergeBarriers
    : EntryPass<impl::ConvergeBarriersBase<ConvergeBarriers>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    countStatistic("masked-ifs", 0);
    countStatistic("masked-loops", 0);
    if (Options::of(entry).has(Capability::AppleThreads) ||
        entry.has(Guarantee::ConvergedBarriers))
      return success();
    SmallVector<Operation *> barriers;
    entry.walk([&](BarrierOp barrier) {
      if (!isSimd(barrier))
        barriers.push_back(barrier);
    });
    if (barriers.empty())
      return success();
    if (!hasThreadgroups(entry.getStage()))
      return emitError(barriers[0]->getLoc(),
                       "threadgroup barriers are only for kernels");
    // Idle threads run the loops too, which must not spend their iterations.
    if (failed(requireLimited(*this, entry)))
      return failure();
    auto getUniformity = [&]() -> const UniformityAnalysis & {
      return getChildAnalysis<UniformityAnalysis, EntryOp>(entry);
    };
    runCollectively(entry, {barriers, getUniformity});
    entry.add(Guarantee::ConvergedBarriers);
    return success();
  }
};
} // namespace

} // namespace mlir::air
