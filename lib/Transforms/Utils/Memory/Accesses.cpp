#include "AirDialect/Transforms/Utils/Memory/Accesses.h"
#include "AirDialect/Dialect/Interface.h"

namespace mlir::air {

Term scaleIndex(Term index, uint64_t stride) {
  Term bytes = index * stride;
  // Unlike the program's own products, this one wraps only out of bounds.
  if (auto product = bytes.getDefiningOp<arith::MulIOp>();
      product && bytes != index)
    product.setOverflowFlags(arith::IntegerOverflowFlags::nsw);
  return bytes;
}

Values makeZeroResults(Emitter &e, Operation *op) {
  Values zeros;
  for (Type type : op->getResultTypes())
    zeros.push_back(e.zero(type));
  return zeros;
}

Term computeStored(AtomicOp op, Term old) {
  if (op.getKind() == Combine::Load)
    return old;
  Emitter &e = old.getEmitter();
  Term stored = e.combine(op.getKind(), old, op.getInputs()[0]);
  if (op.getKind() != Combine::CompareExchange)
    return stored;
  Term isExpected = old.asInteger().eq(e(op.getInputs()[1]).asInteger());
  return isExpected.select(stored, old);
}

/// Whether a condition cannot have this outcome while the pointer is null.
static bool rulesOutNull(Value condition, bool outcome, Value pointer) {
  if (std::optional<int64_t> known = matchInteger(condition))
    return bool(*known) != outcome;
  if (auto test = condition.getDefiningOp<InBoundsOp>())
    return outcome && test.getPointer() == pointer;
  auto test = condition.getDefiningOp<CompareOp>();
  return test && test.getLhs() == pointer &&
         test.getRhs().getDefiningOp<NullOp>() &&
         test.getPredicate() ==
             (outcome ? arith::CmpIPredicate::ne : arith::CmpIPredicate::eq);
}

bool isGuardedAgainstNull(const MemoryAccess &access) {
  for (Region *region = access.op->getParentRegion(); region;
       region = region->getParentRegion())
    if (auto branch = dyn_cast<IfOp>(region->getParentOp()))
      if (rulesOutNull(branch.getCondition(), region == &branch.getThenRegion(),
                       access.getPointer()))
        return true;
  return false;
}

bool isUnboundBuffer(Value value, const Options &options) {
  auto buffer = getRole<BufferAttr>(value);
  return buffer && options.unboundBuffers.contains(buffer.getSlot());
}

} // namespace mlir::air
