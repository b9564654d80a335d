// The ops of a spirv.module in one row, and which of them run together.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_PROGRAMORDER_H
#define AIRDIALECT_ANALYSIS_SPIRV_PROGRAMORDER_H

#include "mlir/IR/Dominance.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::air {

/// The branch that alone leads to a block, which is its arm.
struct Guard {
  /// Null unless the block is such an arm.
  static Guard of(Block *arm);
  explicit operator bool() const { return condition; }

  OpOperand *condition = nullptr;
  /// Whether the arm runs where the condition is false.
  bool isNegated = false;
  /// What is built before this op dominates both arms and what follows them.
  Operation *start = nullptr;
};

/// It reads both forms of control flow: regions, and the flat graph of a module
/// that was read from SPIR-V. Only a loop leads to an earlier position.
class ProgramOrder {
public:
  /// The positions that a branch may lead back across.
  struct Loop {
    Block *header;
    unsigned begin, end;
    std::optional<unsigned> parent;
  };

  explicit ProgramOrder(Operation *module);

  /// Each op of a function, after the function or op that holds it. Its index
  /// is its position.
  ArrayRef<Operation *> getOps() const { return ops; }
  /// Nothing for an op that is newer than the analysis.
  std::optional<unsigned> getPosition(Operation *op) const;
  /// Whether the value is defined before the op at a position.
  bool isBefore(Value value, unsigned position) const;
  /// Whether `a` has run before `b`, and what it has made can be used there.
  bool dominates(Operation *a, Operation *b) const {
    return dominance.properlyDominates(a, b, /*enclosingOpOk=*/false);
  }

  /// The blocks of one trace run in turn, each once: only ifs and switches lie
  /// between them.
  unsigned getTrace(Block *block) const { return blocks.lookup(block).trace; }
  /// The innermost loop around a block, or null.
  const Loop *getLoop(Block *block) const;
  const Loop *getParent(const Loop &loop) const {
    return loop.parent ? &loops[*loop.parent] : nullptr;
  }

  /// For a pass that rewrites as it asks: a new op that stands just before the
  /// one at `position`, and an op that is about to be erased.
  void noteBefore(Operation *op, unsigned position) {
    positions[op] = position - 1;
  }
  void forget(Operation *op) { positions.erase(op); }

private:
  struct BlockInfo {
    unsigned begin = 0, end = 0, trace = 0;
    std::optional<unsigned> loop;
  };

  void visit(Region &region);
  void findLoops();

  std::vector<Operation *> ops;
  DenseMap<Operation *, unsigned> positions;
  llvm::MapVector<Block *, BlockInfo> blocks;
  std::vector<Loop> loops;
  unsigned traces = 0;
  DominanceInfo dominance;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_SPIRV_PROGRAMORDER_H
