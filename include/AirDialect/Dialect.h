// The air dialect.
#ifndef AIRDIALECT_DIALECT_H
#define AIRDIALECT_DIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "AirDialect/Dialect.h.inc"
#include "AirDialect/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "AirDialect/Types.h.inc"
#define GET_OP_CLASSES
#include "AirDialect/Ops.h.inc"

namespace mlir::air {

/// A row of Math.def.
struct MathFunction {
  enum Kind { Float, Integer, Mixed };
  StringRef name;
  unsigned operands;
  Kind kind;
  StringRef instruction;
};
const MathFunction *findMathFunction(StringRef name);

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

/// Whether the result depends on which threads run the op together.
bool isConvergent(Operation *op);
bool isSimd(Operation *op);
/// A SIMD operation other than those on a fragment's quad.
bool needsSimdGroup(Operation *op);

/// The `air.info` dictionary of an argument or result, or one like it.
class Info {
public:
  explicit Info(MLIRContext *context) : context(context) {}
  explicit Info(DictionaryAttr dictionary)
      : context(dictionary.getContext()), fields(dictionary) {}
  /// Empty unless the value is an argument of an entry.
  static Info of(Value value);
  static Info ofResult(EntryOp entry, unsigned index);
  static constexpr StringLiteral attributeName = "air.info";

  StringRef text(StringRef key) const;
  std::optional<int64_t> number(StringRef key) const;
  bool has(StringRef key) const { return bool(fields.get(key)); }
  Attribute get(StringRef key) const { return fields.get(key); }
  std::vector<Info> list(StringRef key) const;
  bool is(StringRef kind) const { return text("kind") == kind; }

  Info &set(StringRef key, Attribute value);
  Info &set(StringRef key, StringRef value);
  Info &set(StringRef key, int64_t value);
  Info &set(StringRef key, ArrayRef<Info> values);
  Info &flag(StringRef key, bool value = true);
  Info &erase(StringRef key);

  DictionaryAttr getDictionary() const { return fields.getDictionary(context); }
  void attachTo(BlockArgument argument) const;

private:
  MLIRContext *context;
  NamedAttrList fields;
};

/// Appends arguments to an entry, in time linear in all of its arguments.
SmallVector<BlockArgument>
addArguments(EntryOp entry, ArrayRef<std::pair<Type, Info>> arguments);

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_H
