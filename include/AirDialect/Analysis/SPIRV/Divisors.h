// Which integer divisions may be undefined. A "no" is a proof, for every lane.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_DIVISORS_H
#define AIRDIALECT_ANALYSIS_SPIRV_DIVISORS_H

#include "mlir/IR/Attributes.h"
#include "mlir/IR/Value.h"

namespace mlir::air {

bool mayBeZero(Value divisor);
/// Whether a signed division may be of the lowest number by -1.
bool mayOverflow(Value dividend, Value divisor);

/// Whether `divisor` is a number or vector that anything can be divided by.
bool isSafeDivisor(Attribute divisor, bool isSigned);

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_SPIRV_DIVISORS_H
