#include "Transforms/Air/Steps.h"

namespace mlir::air {

#define GEN_PASS_DEF_GUARDBOUNDS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static bool isProvablyInside(Value pointer, unsigned bytes) {
  uint64_t offset = 0;
  while (auto step = pointer.getDefiningOp<OffsetOp>()) {
    std::optional<int64_t> index = matchInteger(step.getIndex());
    if (!index)
      return false;
    offset += *index * step.getStride();
    pointer = step.getBase();
  }
  auto variable = pointer.getDefiningOp<VariableOp>();
  return variable && offset <= variable.getSize() &&
         bytes <= variable.getSize() - offset;
}

static LogicalResult guardBounds(EntryOp entry) {
  if (entry.has(Guarantee::GuardedMemory))
    return success();
  Emitter e(entry);
  for (Operation *op : listOps(entry)) {
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    if (!access)
      continue;
    if (access->word)
      return op->emitError("--guard-bounds must come before --alias-raw-words");
    unsigned bytes = getBytes(access->type);
    e.before(op);
    if (!isProvablyInside(access->getPointer(), bytes))
      e.guard(op, e.term<InBoundsOp>(e.getI1Type(), access->getPointer(), bytes,
                                     access->align, isa<AtomicOp>(op)));
  }
  // Handles are guarded by --lower-textures, once their arrays are known.
  entry.add(Guarantee::GuardedMemory);
  return success();
}

namespace {
struct GuardBounds : EntryPass<impl::GuardBoundsBase<GuardBounds>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    return guardBounds(entry);
  }

  void runOnOperation() override {
    // Doing nothing would leave a shader unguarded that is believed safe.
    if (!getOperation().getOps<EntryOp>().empty())
      return EntryPass::runOnOperation();
    emitError(getOperation().getLoc(), "--guard-bounds works on AIR that is "
                                       "not yet lowered, and this is SPIR-V");
    signalPassFailure();
  }
};
} // namespace

} // namespace mlir::air
