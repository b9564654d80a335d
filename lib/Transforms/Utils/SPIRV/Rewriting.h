// Small tools that several passes on the SPIR-V dialect share.
#ifndef AIR_TRANSFORMS_UTILS_SPIRV_REWRITING_H
#define AIR_TRANSFORMS_UTILS_SPIRV_REWRITING_H

#include "SPIRV/Queries.h"

namespace mlir::air {

/// Builds a spirv.mlir.selection whose arms each give values of `types`. Until
/// an arm is filled, `builder` is in the header, for the branch to the arms.
class SelectionBuilder {
public:
  SelectionBuilder(OpBuilder &builder, Location loc, TypeRange types);
  Block *addArm();
  void fillArm(Block *arm, function_ref<SmallVector<Value>()> build);
  /// Moves `builder` past the selection, and returns its results.
  SmallVector<Value> finish();

private:
  OpBuilder &builder;
  spirv::SelectionOp selection;
  Block *merge;
};

/// Adds specialization constants for the host to set, under free ids.
class HostConstants {
public:
  explicit HostConstants(spirv::ModuleOp module);
  /// Returns the constant and its id.
  std::pair<spirv::SpecConstantOp, uint32_t> create(const Twine &name,
                                                    uint32_t initial);

private:
  spirv::ModuleOp module;
  uint32_t freeId = 0;
};

/// Builds a spirv.mlir.loop with one value. `step` gives the next value and
/// whether to go on. Returns the last value.
Value createLoop(OpBuilder &builder, Location loc, Value first,
                 function_ref<std::pair<Value, Value>(Value)> step);

/// A variable at the top of the module, under a free name.
spirv::GlobalVariableOp addGlobal(SymbolTable &symbols, const Twine &name,
                                  Type pointee, spirv::StorageClass storage);
/// Lists a variable among those of an entry point.
void addToInterface(spirv::EntryPointOp entry,
                    spirv::GlobalVariableOp variable);
/// Loads a builtin input, which is declared if the module lacks it.
Value loadBuiltIn(OpBuilder &builder, Location loc, spirv::ModuleOp module,
                  spirv::BuiltIn builtin, Type type);
/// A scalar or splat float constant of `type`.
Value createConstantFloat(OpBuilder &builder, Location loc, Type type,
                          double value);
/// The lanes of a vector, or a scalar itself.
SmallVector<Value> splitLanes(OpBuilder &builder, Location loc, Value value);
/// The reverse.
Value joinLanes(OpBuilder &builder, Location loc, ValueRange lanes);

/// Has an OpControlBarrier order the memories of these semantics too.
void orderMemories(Operation *barrier, uint32_t semantics);

/// Whether `op` is pure or a plain load, and nothing uses it.
bool isUnused(Operation *op);

/// Erases `ops`, which have no uses but in each other, and then the loads and
/// pure ops that only they used.
void eraseWithOperands(ArrayRef<Operation *> ops);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_REWRITING_H
