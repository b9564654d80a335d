// The patterns of --legalize-types say what becomes of one lane of an op.
#ifndef AIR_TRANSFORMS_UTILS_NUMBERS_LANEPATTERN_H
#define AIR_TRANSFORMS_UTILS_NUMBERS_LANEPATTERN_H

#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Transforms/Air/ValuePatterns.h"
#include "AirDialect/Transforms/Patterns.h"

namespace mlir::air {

/// The scalars that stand for one scalar.
using Parts = SmallVector<Term, 2>;

/// One lane of an op that has one result.
struct Lane {
  /// The same operation on other scalars.
  Term repeat(ValueRange scalars, Type result) const;

  Emitter &e;
  Operation *op;
  unsigned index;
  SmallVector<Parts, 3> operands;
  /// The scalar types of the first operand and of the result, as they were.
  Type from, to;
  /// The type of each part of the result. It is `to` if that is legal.
  Type part;
};

/// Converts one kind of op lane by lane, and composes the lanes.
class LanePattern : public ConversionPattern {
public:
  using Rule = Parts (*)(const Lane &lane);

  LanePattern(const NumberConverter &converter, MLIRContext *context,
              StringRef opName, Rule rule)
      : ConversionPattern(converter, opName, /*benefit=*/1, context),
        rule(rule) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const override;

private:
  Rule rule;
};

/// Adds a pattern with this label and rule for each of `Ops`.
template <typename... Ops>
void addLanePatterns(RewritePatternSet &patterns, StringRef label,
                     const NumberConverter &converter, LanePattern::Rule rule) {
  for (StringRef name : {StringRef(Ops::getOperationName())...})
    addPattern<LanePattern>(patterns, label, converter, patterns.getContext(),
                            name, rule);
}

inline bool isSignedPredicate(arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  return llvm::is_contained({slt, sle, sgt, sge}, predicate);
}

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_NUMBERS_LANEPATTERN_H
