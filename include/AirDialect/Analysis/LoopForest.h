// The loops of a control-flow graph, as docs/convergence.md defines them.
#ifndef AIRDIALECT_ANALYSIS_LOOPFOREST_H
#define AIRDIALECT_ANALYSIS_LOOPFOREST_H

#include "AirDialect/Dialect.h"

#include <deque>

namespace mlir::air {

class LoopForest {
public:
  struct Loop {
    Loop *parent = nullptr;
    SmallVector<Block *, 1> headers;
    /// Whether the loop is `other` or nested in it. Null is the whole function.
    bool isIn(const Loop *other) const;
  };

  /// Fails if loops are nested too deeply. Every block must be reachable.
  LogicalResult analyze(Region &region);

  /// The innermost loop in whose iterations the block runs, or null.
  Loop *getLoop(Block *block) const { return loopOf.lookup(block); }
  /// The loop that the block is a header of, or null.
  Loop *getHeadedLoop(Block *block) const { return headed.lookup(block); }

private:
  bool findLoops(Loop *parent, ArrayRef<Block *> starts, unsigned depth);
  void adoptTails(Region &region);

  std::deque<Loop> loops;
  DenseMap<Block *, Loop *> loopOf, headed;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_LOOPFOREST_H
