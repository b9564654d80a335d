// Two pointers are compared by their selectors and then by their offsets,
// unless different roots may be the same memory. Then it takes their addresses.
//
//   air.compare ult, %p, %q   ==>   %p.selector == %q.selector
//                                       ? %p.offset - %q.offset < 0
//                                       : %p.selector < %q.selector
#include "Transforms/Air/ResolvePointers/Families.h"

namespace mlir::air::pointers {

using arith::CmpIPredicate;

namespace {
/// What is known of the two sides of a comparison.
class Sides {
public:
  Sides(CompareOp op, const PointerConverter &converter)
      : converter(converter), lhs(converter.getTargets(op.getLhs())),
        rhs(converter.getTargets(op.getRhs())), both(lhs) {
    both.join(rhs);
  }

  bool isOneNull() const {
    return lhs.nonNull().empty() || rhs.nonNull().empty();
  }
  /// Two bindings may be one buffer.
  bool mayAlias() const {
    return !converter.options.noAlias && countBuffers(lhs) > 0 &&
           countBuffers(rhs) > 0 && countBuffers(both) > 1;
  }
  bool takesAddresses() const {
    return !isOneNull() && (both.has(AddressRoot) ||
                            (mayAlias() && hasAddresses(converter.options)));
  }
  bool shareRoot() const {
    return lhs.named().size() + rhs.named().size() > both.named().size();
  }
  bool isOneWritten() const {
    return llvm::any_of(both.roots, [&](unsigned root) {
      return converter.analysis.isWritten(root);
    });
  }

private:
  size_t countBuffers(const Targets &targets) const {
    return llvm::count_if(targets.roots, [&](unsigned root) {
      return converter.analysis.isBuffer(root);
    });
  }

  const PointerConverter &converter;
  const Targets &lhs, &rhs;
  Targets both;
};
} // namespace

LogicalResult checkComparison(CompareOp op, const PointerConverter &converter) {
  Sides sides(op, converter);
  // Metal gives two buffers no order, so only equality can go wrong.
  bool isEquality = op.getPredicate() == CmpIPredicate::eq ||
                    op.getPredicate() == CmpIPredicate::ne;
  // WebGPU rejects bindings that overlap if one is written.
  bool areKeptApart =
      !converter.options.has(Capability::Aliasing) && sides.isOneWritten();
  if (!isEquality || !sides.mayAlias() || sides.takesAddresses() ||
      sides.shareRoot() || areKeptApart)
    return success();
  return emitError(op.getLoc(),
                   "comparing pointers into two buffers needs buffer device "
                   "addresses, which this target lacks, or --assume-no-alias");
}

static CmpIPredicate toSigned(CmpIPredicate predicate) {
  switch (predicate) {
  case CmpIPredicate::ult:
    return CmpIPredicate::slt;
  case CmpIPredicate::ule:
    return CmpIPredicate::sle;
  case CmpIPredicate::ugt:
    return CmpIPredicate::sgt;
  case CmpIPredicate::uge:
    return CmpIPredicate::sge;
  case CmpIPredicate::eq:
  case CmpIPredicate::ne:
  case CmpIPredicate::slt:
  case CmpIPredicate::sle:
  case CmpIPredicate::sgt:
  case CmpIPredicate::sge:
    return predicate;
  }
  llvm_unreachable("unknown predicate");
}

namespace {
struct CompareWithNull : PointerPattern<CompareOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(CompareOp op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!Sides(op, converter).isOneNull())
      return rewriter.notifyMatchFailure(op, "neither side is always null");
    Emitter e(rewriter, op);
    // Null counts as 0, and any other pointer as 1.
    Term lhs = ~isNull(converter.getParts(e, op.getLhs(), adaptor.getLhs()));
    lhs = lhs.resize(32);
    Term rhs = ~isNull(converter.getParts(e, op.getRhs(), adaptor.getRhs()));
    rewriter.replaceOp(op, lhs.compare(op.getPredicate(), rhs.resize(32)));
    return success();
  }

  Term isNull(const PointerParts &pointer) const {
    Emitter &e = pointer.offset.getEmitter();
    const PointerAnalysis &analysis = converter.analysis;
    Term result = pointer.isAt(NullRoot);
    if (pointer.targets.has(AddressRoot))
      result = result | (pointer.isAt(AddressRoot) & pointer.offset.eq(0));
    // A Metal host may leave a buffer null, where others name it as unbound.
    if (converter.options.has(Capability::MetalInterface))
      for (unsigned root : pointer.targets.named())
        if (analysis.isBuffer(root))
          result =
              result |
              (pointer.isAt(root) &
               converter.table.getAddress(e, analysis.getRoot(root)).eq(0));
    return result;
  }
};

struct CompareAddresses : PointerPattern<CompareOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(CompareOp op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!Sides(op, converter).takesAddresses())
      return rewriter.notifyMatchFailure(op, "selectors tell the roots apart");
    Emitter e(rewriter, op);
    auto isAddress = [&](unsigned root) {
      return converter.analysis.isBuffer(root) &&
             hasAddresses(converter.options);
    };
    auto toInteger = [&](Value pointer, ValueRange converted) {
      PointerParts parts = converter.getParts(e, pointer, converted);
      return e.assemble(toWords(parts, converter, isAddress), e.getI64Type());
    };
    Term lhs = toInteger(op.getLhs(), adaptor.getLhs());
    Term rhs = toInteger(op.getRhs(), adaptor.getRhs());
    rewriter.replaceOp(op, lhs.compare(op.getPredicate(), rhs));
    return success();
  }
};

struct CompareParts : PointerPattern<CompareOp> {
  using Base::Base;

  LogicalResult
  matchAndRewrite(CompareOp op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (Sides sides(op, converter); sides.isOneNull() || sides.takesAddresses())
      return rewriter.notifyMatchFailure(op, "selectors do not decide it");
    Emitter e(rewriter, op);
    PointerParts lhs = converter.getParts(e, op.getLhs(), adaptor.getLhs());
    PointerParts rhs = converter.getParts(e, op.getRhs(), adaptor.getRhs());
    // An offset may be negative, and a null has none.
    CmpIPredicate predicate = toSigned(op.getPredicate());
    unsigned bits = std::max(lhs.offset.bits(), rhs.offset.bits());
    Term distance = lhs.isAt(NullRoot).select(
        0, lhs.offset.resize(bits, /*isSigned=*/true) -
               rhs.offset.resize(bits, /*isSigned=*/true));
    rewriter.replaceOp(
        op, lhs.selector.eq(rhs.selector)
                .select(distance.compare(predicate, 0),
                        lhs.selector.compare(predicate, rhs.selector)));
    return success();
  }
};
} // namespace

void populateComparisonPatterns(RewritePatternSet &patterns,
                                PointerConverter &converter) {
  MLIRContext *context = patterns.getContext();
  addPattern<CompareWithNull>(patterns, "compare-with-null", context,
                              converter);
  addPattern<CompareAddresses>(patterns, "compare-addresses", context,
                               converter);
  addPattern<CompareParts>(patterns, "compare-offsets", context, converter);
}

} // namespace mlir::air::pointers
