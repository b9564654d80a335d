#ifndef AIR_TRANSFORMS_UTILS_SPIRV_EMPTYGUARDS_H
#define AIR_TRANSFORMS_UTILS_SPIRV_EMPTYGUARDS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::air {

/// Removes the branch around `arm` if both ways do the same, given that these
/// values are zero where the arm does not run. It notes the blocks that it has
/// erased, and the ops that have lost a use.
void eraseEmptyGuard(Block *arm, ArrayRef<Value> zeroOutside,
                     DenseSet<Block *> &erased,
                     llvm::SetVector<Operation *> &sources);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_EMPTYGUARDS_H
