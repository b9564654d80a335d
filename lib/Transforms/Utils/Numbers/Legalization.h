// One way of computing with a number type by means of another.
#ifndef AIR_TRANSFORMS_UTILS_NUMBERS_LEGALIZATION_H
#define AIR_TRANSFORMS_UTILS_NUMBERS_LEGALIZATION_H

#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

class Legalization {
public:
  explicit Legalization(Emitter &e) : e(e) {}
  virtual ~Legalization() = default;

  /// What stands for one lane of this type: itself if it needs nothing.
  virtual Type convert(Type scalar) const = 0;
  virtual Term lowerConstant(const APInt &bits, Type scalar) = 0;
  /// One lane of an arith op, other than a select, from its converted operands.
  /// `from` and `to` are the scalar types of its first operand and its result.
  /// Null if the op is not one that it knows.
  virtual Term lower(Operation *op, ArrayRef<Term> operands, Type from,
                     Type to) = 0;

protected:
  /// The same operation on other operands.
  Term repeat(Operation *op, ValueRange operands, Type result) {
    Operation *copy = e.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(result);
    return e(copy->getResult(0));
  }

  Emitter &e;
};

/// Keeps integers of twice `halfBits` as two lanes, the low one first.
std::unique_ptr<Legalization> createSplitting(Emitter &e, unsigned halfBits);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_NUMBERS_LEGALIZATION_H
