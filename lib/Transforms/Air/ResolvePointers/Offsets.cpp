// Pointer arithmetic becomes arithmetic on the offset, and keeps the selector.
//
//   %q = air.offset %p[%i * 4]   ==>   %q.offset = %p.offset + %i * 4
#include "Transforms/Air/ResolvePointers/Families.h"

namespace mlir::air::pointers {

namespace {
/// A null or undefined pointer has no offset.
template <typename Op>
struct ResolveNull : PointerPattern<Op> {
  using PointerPattern<Op>::PointerPattern;

  LogicalResult
  matchAndRewrite(Op op, typename PointerPattern<Op>::Adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    this->converter.replace(rewriter, op, e.i32(getSelector(NullRoot)),
                            e.i32(0));
    return success();
  }
};

/// The root says which memory it is, so a cast changes nothing.
struct ResolveSpaceCast : PointerPattern<SpaceCastOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(SpaceCastOp op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    PointerParts input =
        converter.getParts(e, op.getInput(), adaptor.getInput());
    converter.replace(rewriter, op, input.selector, input.offset);
    return success();
  }
};

class ResolveOffset : public PointerPattern<OffsetOp> {
public:
  using Base::Base;

  LogicalResult
  matchAndRewrite(OffsetOp op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    PointerParts base = converter.getParts(e, op.getBase(), adaptor.getBase());
    Term start = base.offset.resize(converter.getOffsetBits(op));
    Term index = e(op.getIndex());
    index = start.bits() == 32 ? narrow(index)
                               : index.resize(64, /*isSigned=*/true);
    Term step = scaleIndex(index, op.getStride());
    converter.replace(rewriter, op, base.selector, start + step);
    return success();
  }

private:
  static constexpr unsigned maxDepth = 8;

  /// Whether the low 32 bits of the result come from those of the operands.
  static bool worksInLowBits(Operation *op) {
    if (auto shift = dyn_cast<arith::ShLIOp>(op))
      return uint64_t(matchInteger(shift.getRhs()).value_or(-1)) < 32;
    return isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op);
  }

  /// An index in 32 bits. AIR computes indices in 64, which is slow on a GPU,
  /// so that arithmetic is done again beside the original, which then dies.
  Term narrow(Term index, unsigned depth = 0) const {
    Emitter &e = index.getEmitter();
    Operation *op = index.getDefiningOp();
    if (!op || index.bits() <= 32 || depth > maxDepth || !worksInLowBits(op))
      return index.resize(32, /*isSigned=*/true);
    if (Value known = narrowed.lookup(index))
      return e(known);

    OpBuilder::InsertionGuard restore(e);
    e.setInsertionPoint(op);
    Term a = narrow(e(op->getOperand(0)), depth + 1);
    Term b = narrow(e(op->getOperand(1)), depth + 1);
    Term result = isa<arith::AddIOp>(op)   ? a + b
                  : isa<arith::SubIOp>(op) ? a - b
                  : isa<arith::MulIOp>(op) ? a * b
                                           : a << b;
    narrowed[index] = result;
    return result;
  }

  /// Offsets share their indices' arithmetic, and so must the copies.
  mutable DenseMap<Value, Value> narrowed;
};
} // namespace

void populateOffsetPatterns(RewritePatternSet &patterns,
                            PointerConverter &converter) {
  MLIRContext *context = patterns.getContext();
  addPattern<ResolveNull<NullOp>>(patterns, "resolve-null", context, converter);
  addPattern<ResolveNull<UndefOp>>(patterns, "resolve-undef", context,
                                   converter);
  addPattern<ResolveSpaceCast>(patterns, "resolve-space-cast", context,
                               converter);
  addPattern<ResolveOffset>(patterns, "resolve-offset", context, converter);
}

} // namespace mlir::air::pointers
