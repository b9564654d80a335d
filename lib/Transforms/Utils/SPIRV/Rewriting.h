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

/// Whether `op` is pure or a plain load, and nothing uses it.
bool isUnused(Operation *op);

/// Erases `ops`, which have no uses but in each other, and then the loads and
/// pure ops that only they used.
void eraseWithOperands(ArrayRef<Operation *> ops);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_REWRITING_H
