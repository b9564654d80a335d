#include "Transforms/Utils/Memory/PointerBounds.h"

namespace mlir::air {

Term PointerBounds::getLength(unsigned index) {
  Value root = parts.analysis.getRoot(index);
  if (auto variable = root.getDefiningOp<VariableOp>())
    return e.constant(e.getI64Type(), variable.getSize());
  if (getSpace(root) == Space::Threadgroup)
    return e.term<LengthOp>(e.getI32Type(), root).resize(64);
  return parts.table.getLength(root);
}

Term PointerBounds::isInside(InBoundsOp op, unsigned index, Term offset) {
  auto isMultiple = [&](Term position, unsigned align) {
    return (position.resize(32) & (std::min(align, widestWordBytes) - 1)).eq(0);
  };
  unsigned size = op.getSize(), align = op.getAlign();
  if (index == AddressRoot)
    return isMultiple(offset, align) & parts.table.isInRanges(offset, size);
  Value root = parts.analysis.getRoot(index);
  if (auto variable = root.getDefiningOp<VariableOp>();
      variable && variable.getPerThread())
    return e.boolean(true);
  Term length = getLength(index);
  Term inside = length.ge(size) & offset.le(length - size);
  if (!parts.analysis.isBuffer(index))
    return inside;

  // An index into a descriptor rounds down, but not past an aligned start.
  unsigned baseAlignment = parts.options.bufferOffsetAlignment;
  bool byAddress = parts.isByAddress(index);
  if (op.getAtomic() && baseAlignment < align)
    return inside &
           isMultiple(offset +
                          (byAddress
                               ? parts.table.getAddress(root)
                               : parts.table.getBaseOffset(root).resize(64)),
                      align);
  return byAddress ? inside & isMultiple(offset, std::min(align, baseAlignment))
                   : inside;
}

/// Lavapipe loads from an address that all threads share even if none is
/// active. It does not if, as far as it can tell, each thread has its own.
Term PointerBounds::getNowhere() {
  Stage stage = e.entry.getStage();
  if (stage == Stage::Fragment)
    return e.term<BuiltinOp>(e.getI1Type(), Builtin::helper_thread).resize(64);
  return e
      .builtin(stage == Stage::Kernel ? Builtin::subgroup_lane
                                      : Builtin::vertex_id)
      .resize(64);
}

/// A select, in a form that a driver does not fold in the branch on
/// `condition`.
static Term blend(Term condition, Term ifTrue, Term ifFalse) {
  return ifFalse ^ ((ifTrue ^ ifFalse) &
                    condition.resize(ifTrue.bits(), /*isSigned=*/true));
}

Term PointerBounds::confine(Term offset, Term isInside, unsigned root,
                            unsigned bytes) {
  if (root != AddressRoot && !parts.isByAddress(root)) {
    auto variable = parts.analysis.getRoot(root).getDefiningOp<VariableOp>();
    // Indices into a thread's own variables are clamped in any case.
    if (variable &&
        (variable.getPerThread() || getSpace(variable) != Space::Threadgroup))
      return offset;
    return offset.min(getLength(root).max(bytes) - bytes);
  }
  auto [first, length] = root == AddressRoot
                             ? parts.table.getFirstRange()
                             : std::pair(offset.like(0), getLength(root));
  return blend(isInside, offset, length.ge(bytes).select(first, getNowhere()));
}

Term PointerBounds::test(InBoundsOp op) {
  Value value = op->getOperand(0);
  Parts pointer = parts.get(value);
  SmallVector<unsigned, 2> roots = parts.getMemory(value);
  if (roots.empty())
    return e.boolean(false);
  Term inside = pointer.selector.ne(NullRoot) &
                parts.dispatch(pointer.selector, roots, [&](unsigned root) {
                  return Values{isInside(op, root, pointer.offset)};
                })[0];
  Values offsets;
  for (unsigned root : roots) {
    Term isChosen = roots.size() == 1
                        ? e.boolean(true)
                        : pointer.selector.eq(parts.getSelector(root));
    offsets.push_back(
        confine(pointer.offset, inside & isChosen, root, op.getSize()));
  }
  for (Operation *user : op->getUsers())
    confined[{user, value}] = offsets;
  return inside;
}

Values PointerBounds::getOffsets(Operation *access) {
  Value value = access->getOperand(0);
  bool isLoad = isa<LoadOp>(access);
  if (isLoad && !confined.empty())
    for (Operation *op = access; (op = op->getParentOp());)
      if (auto known = confined.find({op, value}); known != confined.end())
        return known->second;
  Parts pointer = parts.get(value);
  bool hasChoice = parts.analysis.get(value).roots.size() > 1;
  Values offsets;
  for (unsigned root : parts.getMemory(value))
    offsets.push_back(isLoad && hasChoice && parts.isByAddress(root)
                          ? blend(pointer.selector.eq(parts.getSelector(root)),
                                  pointer.offset, getNowhere())
                          : pointer.offset);
  return offsets;
}

} // namespace mlir::air
