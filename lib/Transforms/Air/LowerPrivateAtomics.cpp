#include "Transforms/Air/Steps.h"

namespace mlir::air {

#define GEN_PASS_DEF_LOWERPRIVATEATOMICS
#include "AirDialect/Passes.h.inc"

static LogicalResult lowerPrivateAtomics(EntryOp entry) {
  Emitter e(entry);
  entry.walk([&](AtomicOp op) {
    if (getSpace(op.getPointer()) != Space::Thread)
      return;
    e.before(op);
    unsigned align = getBytes(op.getType());
    Term old =
        e.term<LoadOp>(op.getType(), op.getPointer(), op.getWord(), align);
    if (op.getKind() != Combine::Load) {
      Value updated = e.combine(op.getKind(), old, op.getInputs()[0]);
      if (op.getKind() == Combine::CompareExchange)
        updated = old.asInteger()
                      .eq(e(op.getInputs()[1]).asInteger())
                      .select(updated, old);
      e.make<StoreOp>(op.getPointer(), op.getWord(), updated, align);
    }
    replaceOp(op, old);
  });
  return success();
}

namespace {
struct LowerPrivateAtomics
    : EntryPass<impl::LowerPrivateAtomicsBase<LowerPrivateAtomics>,
                lowerPrivateAtomics> {};
} // namespace

} // namespace mlir::air
