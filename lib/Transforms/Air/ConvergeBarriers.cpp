#include "Transforms/Air/Masking.h"

namespace mlir::air {

#define GEN_PASS_DEF_CONVERGEBARRIERS
#include "AirDialect/Passes.h.inc"

static LogicalResult convergeBarriers(EntryOp entry) {
  if (Options::of(entry).target == Target::Metal ||
      entry->hasAttr(convergedAttrName))
    return success();
  if (failed(structurize(entry)))
    return failure();
  SmallVector<Operation *> barriers = listOpsOf<BarrierOp>(entry);
  llvm::erase_if(barriers, isSimd);
  if (barriers.empty())
    return success();
  if (entry.getStage() != Stage::Kernel)
    return emitError(barriers[0]->getLoc(),
                     "threadgroup barriers are only for kernels");
  Emitter e(entry);
  runCollectively(e, barriers, /*reservedBytes=*/0, [](Operation *, Term) {});
  entry->setAttr(convergedAttrName, e.getUnitAttr());
  return success();
}

namespace {
struct ConvergeBarriers
    : EntryPass<impl::ConvergeBarriersBase<ConvergeBarriers>,
                convergeBarriers> {};
} // namespace

} // namespace mlir::air
