// A loop is a strongly connected set of blocks, and its headers are those that
// are entered from outside. Inner loops are found in the same way, without the
// edges to the headers. Then a loop adopts the code before each `break`, if a
// convergent op in it can tell which iteration it runs in:
//
//   ^header: cond_br %a, ^break, ^latch      // in the loop
//   ^break:  simd_sum(x); br ^done           // adopted
//   ^latch:  cond_br %b, ^header, ^done      // in the loop: its own exit
#include "AirDialect/Analysis/LoopForest.h"
#include "AirDialect/Limits.h"

#include "llvm/ADT/DepthFirstIterator.h"

namespace mlir::air {

using Loop = LoopForest::Loop;

bool Loop::isIn(const Loop *other) const {
  const Loop *loop = this;
  while (loop && loop != other)
    loop = loop->parent;
  return loop == other;
}

static bool isIn(const Loop *loop, const Loop *other) {
  return loop ? loop->isIn(other) : !other;
}

/// Kosaraju's algorithm on the body of `parent`, without its back edges.
bool LoopForest::findLoops(Loop *parent, ArrayRef<Block *> starts,
                           unsigned depth) {
  auto isInBody = [&](Block *block) {
    return getLoop(block) == parent && !getHeadedLoop(block);
  };
  SmallVector<Block *> finished;
  DenseSet<Block *> unassigned;
  SmallVector<std::pair<Block *, unsigned>> stack;
  for (Block *start : starts)
    for (stack.emplace_back(start, 0); !stack.empty();) {
      auto &[block, next] = stack.back();
      if (next == block->getNumSuccessors()) {
        finished.push_back(stack.pop_back_val().first);
        continue;
      }
      Block *successor = block->getSuccessor(next++);
      if (isInBody(successor) && unassigned.insert(successor).second)
        stack.emplace_back(successor, 0);
    }

  DenseMap<Block *, unsigned> position;
  for (auto [index, block] : llvm::enumerate(finished))
    position[block] = index;
  SmallVector<Loop *> found;
  for (Block *first : llvm::reverse(finished)) {
    if (!unassigned.erase(first))
      continue;
    SmallVector<Block *> members{first};
    for (size_t next = 0; next < members.size(); ++next)
      for (Block *predecessor : members[next]->getPredecessors())
        if (unassigned.erase(predecessor))
          members.push_back(predecessor);
    if (members.size() == 1 &&
        !llvm::is_contained(first->getSuccessors(), first))
      continue;
    Loop *loop = found.emplace_back(&loops.emplace_back(Loop{parent}));
    for (Block *member : members)
      loopOf[member] = loop;
    for (Block *member : members)
      if (llvm::any_of(member->getPredecessors(),
                       [&](Block *from) { return getLoop(from) != loop; })) {
        loop->headers.push_back(member);
        headed[member] = loop;
      }
    // The order of predecessors is not part of the IR.
    llvm::sort(loop->headers,
               [&](Block *a, Block *b) { return position[a] > position[b]; });
  }
  return llvm::all_of(found, [&](Loop *loop) {
    return depth < limits::nesting && findLoops(loop, loop->headers, depth + 1);
  });
}

/// The block that the loop's own exits leave from, or null if all are its own.
static Block *findOwnExit(const LoopForest &forest, Loop *loop,
                          llvm::DominatorTreeBase<Block, false> &tree) {
  if (loop->headers.size() > 1)
    return nullptr;
  auto leaves = [&](Block *block) {
    return llvm::any_of(block->getSuccessors(), [&](Block *to) {
      return !isIn(forest.getLoop(to), loop);
    });
  };
  Block *header = loop->headers[0], *common = nullptr;
  bool hasOneLatch = true;
  for (Block *latch : header->getPredecessors())
    if (isIn(forest.getLoop(latch), loop)) {
      hasOneLatch &= !common || common == latch;
      common = common ? tree.findNearestCommonDominator(common, latch) : latch;
    }
  if (hasOneLatch && leaves(common))
    return common;
  Block *first = nullptr;
  for (auto *node = tree[common]; node != tree[header]->getIDom();
       node = node->getIDom())
    if (leaves(node->getBlock()))
      first = node->getBlock();
  return first;
}

/// Moves the code before a `break` into the loop, if it matters who runs it.
void LoopForest::adoptTails(Region &region) {
  DenseSet<Block *> converges;
  for (Block &block : region)
    if (block
            .walk([](Operation *op) {
              return isConvergent(op) ? WalkResult::interrupt()
                                      : WalkResult::advance();
            })
            .wasInterrupted())
      converges.insert(&block);
  if (converges.empty())
    return;
  DominanceInfo dominance;
  auto &tree = dominance.getDomTree(&region);
  SmallVector<DominanceInfoNode *> order(llvm::depth_first(tree.getRootNode()));
  for (DominanceInfoNode *node : llvm::reverse(order))
    if (node->getIDom() && converges.contains(node->getBlock()))
      converges.insert(node->getIDom()->getBlock());
  DenseMap<Loop *, Block *> ownExit;
  for (Loop &loop : loops)
    ownExit[&loop] = findOwnExit(*this, &loop, tree);

  // For each block in a tail, the loop that has it.
  DenseMap<Block *, Loop *> tailOf;
  SmallVector<std::pair<Block *, Loop *>> movedBlocks;
  SmallVector<std::pair<Loop *, Loop *>> movedLoops;
  for (DominanceInfoNode *node : llvm::drop_begin(order)) {
    Block *block = node->getBlock(), *from = node->getIDom()->getBlock();
    Loop *tail = tailOf.lookup(from), *headedLoop = getHeadedLoop(block);
    Loop *around = headedLoop ? headedLoop->parent : getLoop(block);
    // The cases of a switch that go to one block are one edge.
    bool hasOneWayIn =
        converges.contains(block) &&
        llvm::all_of(block->getPredecessors(), [&](Block *predecessor) {
          return predecessor == from || tree.dominates(block, predecessor);
        });
    for (Loop *left = getLoop(from);
         hasOneWayIn && !isIn(around, left) && !(tail && tail->isIn(left));
         left = left->parent)
      if (ownExit[left] && ownExit[left] != from) {
        tail = left;
        break;
      }
    if (!tail || isa<ReturnOp>(block->back()))
      continue;
    tailOf[block] = tail;
    // A loop that lies in the tail keeps its blocks.
    if (tail->isIn(around)) {
      if (headedLoop)
        movedLoops.emplace_back(headedLoop, tail);
      else
        movedBlocks.emplace_back(block, tail);
    }
  }
  for (auto [block, loop] : movedBlocks)
    loopOf[block] = loop;
  for (auto [loop, parent] : movedLoops)
    loop->parent = parent;
}

LogicalResult LoopForest::analyze(Region &region) {
  if (!findLoops(nullptr, &region.front(), 0))
    return emitError(region.getLoc(),
                     "loops are nested deeper than the limit of ")
           << limits::nesting;
  if (!loops.empty())
    adoptTails(region);
  return success();
}

} // namespace mlir::air
