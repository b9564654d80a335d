#include "Transforms/Utils/Threads/Masking.h"

namespace mlir::air {

#define GEN_PASS_DEF_CONVERGEBARRIERS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static LogicalResult convergeBarriers(EntryOp entry) {
  if (Options::of(entry).target == Target::Metal ||
      entry.has(Guarantee::ConvergedBarriers))
    return success();
  SmallVector<Operation *> barriers = listOpsOf<BarrierOp>(entry);
  llvm::erase_if(barriers, isSimd);
  if (barriers.empty())
    return success();
  if (entry.getStage() != Stage::Kernel)
    return emitError(barriers[0]->getLoc(),
                     "threadgroup barriers are only for kernels");
  Emitter e(entry);
  runCollectively(e, barriers, /*reservedBytes=*/0, [](Operation *, Term) {});
  entry.add(Guarantee::ConvergedBarriers);
  return success();
}

namespace {
struct ConvergeBarriers
    : EntryPass<impl::ConvergeBarriersBase<ConvergeBarriers>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    return convergeBarriers(entry);
  }
};
} // namespace

} // namespace mlir::air
