// The order in which blocks run, so that threads meet as docs/convergence.md
// says.
#ifndef AIR_RUN_REFERENCE_SCHEDULE_H
#define AIR_RUN_REFERENCE_SCHEDULE_H

#include "llvm/IR/Function.h"

#include <vector>

namespace mlir::air::reference {

/// A block, or else a loop with its tails. The function itself is a loop whose
/// header is the entry block.
struct ScheduleNode {
  llvm::BasicBlock *block = nullptr;
  /// An iteration runs the headers, then the body in order.
  std::vector<llvm::BasicBlock *> headers;
  std::vector<ScheduleNode> body;
};

ScheduleNode schedule(llvm::Function &function);

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_SCHEDULE_H
