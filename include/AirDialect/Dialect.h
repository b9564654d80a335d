// The air dialect.
#ifndef AIRDIALECT_DIALECT_H
#define AIRDIALECT_DIALECT_H

#include "AirDialect/Attributes.h"
#include "AirDialect/Dialect/Convergence.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#define GET_OP_CLASSES
#include "AirDialect/Ops.h.inc"

namespace mlir::air {

/// A row of Math.def.
struct MathSignature {
  enum Kind { Float, Integer, Mixed };
  unsigned operands;
  Kind kind;
  StringRef instruction;
};
MathSignature getSignature(MathFunction function);

inline bool hasThreadgroups(Stage stage) {
  return stage == Stage::Kernel || stage == Stage::Object ||
         stage == Stage::Mesh;
}
/// Whether `air.output` sets the results, and not `air.return`.
inline bool sharesResults(Stage stage) {
  return stage == Stage::Object || stage == Stage::Mesh ||
         stage == Stage::Control;
}
/// Whether its results go to the rasterizer.
inline bool givesVaryings(Stage stage) {
  return stage == Stage::Vertex || stage == Stage::Mesh ||
         stage == Stage::Evaluation;
}

inline bool isHandle(Type type) { return isa<TextureType, SamplerType>(type); }
inline bool isReference(Type type) {
  return isa<PointerType>(type) || isHandle(type);
}
inline Space getSpace(Value pointer) {
  return cast<PointerType>(pointer.getType()).getSpace();
}
inline bool isBufferSpace(Space space) {
  return space == Space::Device || space == Space::Constant;
}

/// 1 for a scalar.
unsigned getLanes(Type type);
/// Of a scalar, or of one lane.
unsigned getBits(Type type);
/// The bytes that a load or store of the type touches.
unsigned getBytes(Type type);
/// A scalar or vector shaped like `like`.
Type withElement(Type like, Type element);
Type withLanes(Type element, unsigned lanes);

/// An exchange between the lanes of a SIMD-group, or a barrier among them.
bool isSimd(Operation *op);
/// A SIMD operation other than those on a fragment's quad.
bool needsSimdGroup(Operation *op);
/// Whether it loads, stores or multiplies tiles, which takes whole subgroups.
bool usesTiles(Operation *op);

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_H
