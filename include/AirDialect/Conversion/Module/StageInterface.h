// What a stage reads from the pipeline, and what it hands on.
#ifndef AIRDIALECT_CONVERSION_MODULE_STAGEINTERFACE_H
#define AIRDIALECT_CONVERSION_MODULE_STAGEINTERFACE_H

#include "AirDialect/Conversion/Module/ModuleBuilder.h"
#include "AirDialect/Dialect/Interface.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::air {

/// Whether a port holds floats, or integers with or without a sign.
Texel getDeclaredComponentType(Type type, DeclaredAttr declared);

/// Whether an argument is a value that the entry loads when it starts.
inline bool isReadAtTop(Value argument) {
  return !isReference(argument.getType()) && !isArrayedInput(argument);
}

/// The variables of attributes, varyings, render targets, builtins and push
/// constants. Each function that declares one gives a pointer to it.
class StageInterface {
public:
  explicit StageInterface(ModuleBuilder &module) : module(module) {}

  /// Assigns locations, fills in reflection, and declares the push constants.
  LogicalResult declare(ArrayRef<Operation *> ops);

  bool reads(Builtin builtin) const { return readTypes.contains(builtin); }
  bool writes(Builtin builtin) const;

  /// For an attribute, a varying or a patch's value.
  Value getInput(BlockArgument argument);
  /// For the result with this number.
  Value getOutput(unsigned index);
  Value addBuiltinOutput(BuiltinRoleAttr role, Type type);
  /// Null if the stage has no variable for the builtin.
  Value getBuiltinInput(Builtin builtin, Type type);
  /// The block of push constants and the builtin's member of it, if it is one.
  std::optional<std::pair<Value, unsigned>> getPushConstant(Builtin builtin);

private:
  void declarePushConstants();
  LogicalResult declareInputs();
  LogicalResult declareOutputs();
  Value addInput(const Port &port);
  Value addOutput(const Port &port);
  /// The type of a variable that has an element for each vertex, primitive or
  /// control point, if the stage's has.
  Type asArray(Type type, Attribute role, spirv::StorageClass storage) const;
  Operation *addLocated(const Port &port, StringRef name,
                        spirv::StorageClass storage);
  Operation *addBuiltinInput(Builtin builtin, Type type);

  ModuleBuilder &module;
  /// For each argument and result; a varying has its final location.
  SmallVector<Port> inputs, outputs;
  llvm::MapVector<Builtin, Type> readTypes;
  DenseMap<Builtin, Operation *> builtinInputs;
  DenseMap<const Port *, Value> variables;
  Operation *pushConstants = nullptr;
  SmallVector<Builtin> pushed;
};

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_MODULE_STAGEINTERFACE_H
