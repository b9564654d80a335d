// `air.in_bounds` becomes a test of the offset against the length of the root.
// Drivers run short branches for all threads and drop the results, so a load
// under the test also gets an offset that is inside whatever the test says.
//
//   %ok = air.in_bounds %p, 4          %ok = %length >= 4 && %at <= %length - 4
//   air.if %ok {                 ==>   %safe = min(%at, max(%length, 4) - 4)
//     air.load %p                      air.if %ok {
//   }                                    air.load (air.offset %a[%safe * 1])
//                                      }
#include "Transforms/Air/ResolvePointers/Families.h"

namespace mlir::air::pointers {

Term getUnsharedOffset(Emitter &e) {
  switch (e.entry.getStage()) {
  case Stage::Kernel:
  case Stage::Object:
  case Stage::Mesh:
    return e.builtin(Builtin::subgroup_lane).resize(64);
  case Stage::Vertex:
    return e.builtin(Builtin::vertex_id).resize(64);
  case Stage::Control:
    return e.builtin(Builtin::control_point).resize(64);
  case Stage::Evaluation:
    return e.term<BuiltinOp>(e.getF32Type(), Builtin::position_in_patch)
        .gt(0.5)
        .resize(64);
  case Stage::Fragment:
    return e.term<BuiltinOp>(e.getI1Type(), Builtin::helper_thread).resize(64);
  }
  llvm_unreachable("unknown stage");
}

Term blend(Term condition, Term ifTrue, Term ifFalse) {
  return ifFalse ^ ((ifTrue ^ ifFalse) &
                    condition.resize(ifTrue.bits(), /*isSigned=*/true));
}

static Term isMultiple(Term position, unsigned align) {
  return (position.resize(32) & (std::min(align, widestWordBytes) - 1)).eq(0);
}

namespace {
class ResolveInBounds : public PointerPattern<InBoundsOp> {
public:
  using Base::Base;

  LogicalResult
  matchAndRewrite(InBoundsOp op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    SmallVector<unsigned, 2> roots = converter.getMemory(op.getPointer());
    if (roots.empty()) {
      rewriter.replaceOp(op, e.boolean(false));
      return success();
    }
    PointerParts pointer =
        converter.getParts(e, op.getPointer(), adaptor.getPointer());
    Term inside = pointer.selector.ne(getSelector(NullRoot)) &
                  pointer.dispatch(roots, [&](unsigned root) {
                    return Values{isInside(op, root, pointer.offset)};
                  })[0];
    confineLoads(op, pointer, roots, inside);
    rewriter.replaceOp(op, inside);
    return success();
  }

private:
  Term getLength(Emitter &e, unsigned index) const {
    Value root = converter.analysis.getRoot(index);
    if (auto variable = root.getDefiningOp<VariableOp>())
      return e.constant(e.getI64Type(), variable.getSize());
    if (getSpace(root) == Space::Threadgroup)
      return e.term<LengthOp>(e.getI32Type(), root).resize(64);
    return converter.table.getLength(e, root);
  }

  Term isInside(InBoundsOp op, unsigned index, Term offset) const {
    Emitter &e = offset.getEmitter();
    BufferTable &table = converter.table;
    unsigned size = op.getSize(), align = op.getAlign();
    if (index == AddressRoot)
      return isMultiple(offset, align) & table.isInRanges(e, offset, size);
    Value root = converter.analysis.getRoot(index);
    if (auto variable = root.getDefiningOp<VariableOp>();
        variable && variable.getPerThread())
      return e.boolean(true);
    Term length = getLength(e, index);
    Term inside = length.ge(size) & offset.le(length - size);
    if (!converter.analysis.isBuffer(index))
      return inside;

    // An index into a descriptor rounds down, but not past an aligned start.
    unsigned baseAlignment = converter.options.bufferOffsetAlignment;
    bool isByAddress = converter.isByAddress(index);
    if (op.getAtomic() && baseAlignment < align) {
      Term base = isByAddress ? table.getAddress(e, root)
                              : table.getBaseOffset(e, root).resize(64);
      return inside & isMultiple(offset + base, align);
    }
    if (isByAddress)
      return inside & isMultiple(offset, std::min(align, baseAlignment));
    return inside;
  }

  /// `offset` where it is inside the root, and else one that is safe to load.
  Term confine(Term offset, Term inside, unsigned root, unsigned size) const {
    Emitter &e = offset.getEmitter();
    if (root == AddressRoot || converter.isByAddress(root)) {
      auto [first, length] =
          root == AddressRoot ? converter.table.getFirstRange(e)
                              : std::pair(offset.like(0), getLength(e, root));
      return blend(inside, offset,
                   length.ge(size).select(first, getUnsharedOffset(e)));
    }
    // Indices into a thread's own variables are clamped in any case.
    auto variable =
        converter.analysis.getRoot(root).getDefiningOp<VariableOp>();
    if (variable &&
        (variable.getPerThread() || getSpace(variable) != Space::Threadgroup))
      return offset;
    return offset.min(getLength(e, root).max(size) - size);
  }

  void confineLoads(InBoundsOp op, const PointerParts &pointer,
                    ArrayRef<unsigned> roots, Term inside) const {
    Values offsets;
    for (unsigned root : roots) {
      Term isInRoot = roots.size() == 1 ? inside : inside & pointer.isAt(root);
      offsets.push_back(confine(pointer.offset, isInRoot, root, op.getSize()));
    }
    if (llvm::all_of(offsets, [&](Value offset) {
          return isSameValue(offset, pointer.offset);
        }))
      return;
    for (Operation *user : op->getUsers())
      if (auto branch = dyn_cast<IfOp>(user))
        converter.overrideOffsets(branch.getThenRegion().front(),
                                  op.getPointer(), offsets);
  }
};
} // namespace

void populateBoundsPatterns(RewritePatternSet &patterns,
                            PointerConverter &converter) {
  addPattern<ResolveInBounds>(patterns, "resolve-in-bounds",
                              patterns.getContext(), converter);
}

} // namespace mlir::air::pointers
