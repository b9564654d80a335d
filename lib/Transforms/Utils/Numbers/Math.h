// Metal's math functions on scalars, from instructions that Vulkan has.
#ifndef AIR_TRANSFORMS_UTILS_NUMBERS_MATH_H
#define AIR_TRANSFORMS_UTILS_NUMBERS_MATH_H

#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

/// On f32. `declared` is the type that the caller rounds the result to.
Term expandFloatFunction(StringRef name, ArrayRef<Term> inputs, bool isFast,
                         Type declared);
/// As if rounded once.
Term dividePrecisely(Term x, Term y);
Term copySign(Term magnitude, Term sign);

Term expandIntegerFunction(StringRef name, ArrayRef<Term> inputs,
                           bool hasInt64);
/// The upper half of the unsigned product.
Term multiplyHigh(Term a, Term b, bool hasInt64);
Term countLeadingZeros(Term x);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_NUMBERS_MATH_H
