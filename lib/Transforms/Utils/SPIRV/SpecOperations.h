#ifndef AIR_TRANSFORMS_UTILS_SPIRV_SPECOPERATIONS_H
#define AIR_TRANSFORMS_UTILS_SPIRV_SPECOPERATIONS_H

#include "mlir/IR/BuiltinAttributes.h"

namespace mlir::air {

/// The value of an OpSpecConstantOp with these arguments: its opcode, and then
/// numbers, vectors and literals. Null if one is a symbol, or if the operation
/// is not one on integers, booleans or the lanes of vectors.
TypedAttr evaluateSpecOperation(ArrayRef<Attribute> arguments, Type type);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_SPECOPERATIONS_H
