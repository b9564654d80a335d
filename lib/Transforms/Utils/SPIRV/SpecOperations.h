#ifndef AIR_TRANSFORMS_UTILS_SPIRV_SPECOPERATIONS_H
#define AIR_TRANSFORMS_UTILS_SPIRV_SPECOPERATIONS_H

#include "SPIRV/Queries.h"

namespace mlir::air {

/// The value of an OpSpecConstantOp with these arguments: its opcode, and then
/// numbers, vectors and literals. Null if one is a symbol, or if the operation
/// is not one on integers, booleans or the lanes of vectors.
TypedAttr evaluateSpecOperation(ArrayRef<Attribute> arguments, Type type);

/// Has each function compute the OpSpecConstantOps that it refers to, and
/// erases those that nothing else needs.
void computeSpecOperations(spirv::ModuleOp module);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_SPECOPERATIONS_H
