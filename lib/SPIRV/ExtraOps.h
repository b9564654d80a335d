// Our ops in the SPIR-V dialect, and the attributes that only we read.
#ifndef AIR_SPIRV_EXTRAOPS_H
#define AIR_SPIRV_EXTRAOPS_H

#include "AirDialect/SPIRV/Extras.h"
#include "SPIRV/Grammar.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

#define GET_OP_CLASSES
#include "AirDialect/SPIRV/ExtraOps.h.inc"

namespace mlir::air {

/// On a global variable: see `setInitializer`.
constexpr StringLiteral initializerAttrName = "air.initializer";
/// On a parameter: a dictionary of its decorations.
constexpr StringLiteral decorationsAttrName = "air.decorations";
/// On a function: the names of its entry points, where they are not its own.
constexpr StringLiteral entryNamesAttrName = "air.entry_names";
/// On a spirv.module: see `getSpecArrayType`.
constexpr StringLiteral arrayLengthsAttrName = "air.array_lengths";
/// On a spirv.module that was read from SPIR-V: the minor version that it had.
constexpr StringLiteral versionAttrName = "air.version";
/// On such a module: what it declared. Without them the writer derives both.
constexpr StringLiteral capabilitiesAttrName = "air.capabilities";
constexpr StringLiteral extensionsAttrName = "air.extensions";

/// On a spirv.module: a pass has split or dropped a binding.
constexpr StringLiteral reboundAttrName = "air.rebound";
/// On a variable split from an array: the index that it had, row by row.
constexpr StringLiteral elementAttrName = "air.element";
/// On an array texture: the specialization constant that holds its layer count.
constexpr StringLiteral layersAttrName = "air.layers";
/// On a texture that was a texture buffer: the specialization constant that
/// holds its length.
constexpr StringLiteral texelsAttrName = "air.texels";
/// On a texture: the colour attachment that the host copies into it.
constexpr StringLiteral attachmentAttrName = "air.attachment";
/// On a specialization constant: it is the number of the view that is drawn.
constexpr StringLiteral viewAttrName = "air.view";
/// On a module for MSL: the source itself limits the threads of a group.
constexpr StringLiteral limitsThreadsAttrName = "air.limits_threads";
/// On a global variable, for WGSL: each scalar integer in it is an `atomic`.
constexpr StringLiteral atomicAttrName = "air.atomic";
/// On a texture or sampler: it is used for depth comparison.
constexpr StringLiteral comparisonAttrName = "air.comparison";

/// The stand-in for a type without operands that upstream lacks.
Type getOpaqueType(MLIRContext *context, const grammar::Instruction &type);
/// The instruction that declares such a type, or null for any other type.
const grammar::Instruction *getOpaqueInstruction(Type type);

} // namespace mlir::air

#endif // AIR_SPIRV_EXTRAOPS_H
