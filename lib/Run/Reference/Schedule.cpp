#include "Run/Reference/Schedule.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"

#include <deque>

using namespace llvm;

namespace {
struct Vertex {
  BasicBlock *block = nullptr;
  SmallVector<Vertex *, 2> successors;
};
} // namespace

template <>
struct llvm::GraphTraits<Vertex *> {
  using NodeRef = Vertex *;
  using ChildIteratorType = Vertex **;
  static NodeRef getEntryNode(Vertex *root) { return root; }
  // NOLINTBEGIN(readability-identifier-naming)
  static Vertex **child_begin(NodeRef node) { return node->successors.begin(); }
  static Vertex **child_end(NodeRef node) { return node->successors.end(); }
  // NOLINTEND(readability-identifier-naming)
};

namespace mlir::air::reference {
namespace {

/// A block or a loop, as one step of the iteration that runs it.
struct Item {
  BasicBlock *block = nullptr;
  Item *parent = nullptr;
  unsigned depth = 0, unmetPredecessors = 0;
  std::vector<Item *> children, successors;

  // Of a loop, without its tails.
  Item *enclosingLoop = nullptr;
  SetVector<BasicBlock *> blocks, headers;
  /// Where its own exits leave from; null if every exit is one.
  BasicBlock *ownExit = nullptr;

  bool runsWithin(const Item *loop) const {
    const Item *item = this;
    while (item && item != loop)
      item = item->parent;
    return item;
  }
};

class Scheduler {
public:
  explicit Scheduler(Function &function);
  ScheduleNode order(Item &item);
  Item *root;

private:
  void findLoops(Item &outer);
  BasicBlock *findOwnExit(const Item &loop);
  bool staysIn(const Item &loop, BasicBlock *dominator, BasicBlock *block);
  void place(BasicBlock *block);
  void addEdge(BasicBlock *from, BasicBlock *to);

  DominatorTree dominators;
  std::deque<Item> items;
  DenseMap<BasicBlock *, Item *> innermostLoop, itemOf;
};

} // namespace

Scheduler::Scheduler(Function &function) : dominators(function) {
  root = &items.emplace_back();
  root->blocks.insert_range(ReversePostOrderTraversal<Function *>(&function));
  root->headers.insert(&function.getEntryBlock());
  findLoops(*root);
  for (BasicBlock *block : root->blocks)
    place(block);
  for (BasicBlock *block : root->blocks)
    for (BasicBlock *successor : successors(block))
      addEdge(block, successor);
}

void Scheduler::findLoops(Item &outer) {
  Vertex start;
  std::map<BasicBlock *, Vertex> vertices;
  for (BasicBlock *block : outer.blocks) {
    innermostLoop[block] = &outer;
    Vertex &vertex = vertices[block];
    vertex.block = block;
    start.successors.push_back(&vertex);
    for (BasicBlock *next : successors(block))
      if (outer.blocks.contains(next) && !outer.headers.contains(next))
        vertex.successors.push_back(&vertices[next]);
  }
  for (auto component = scc_begin(&start); !component.isAtEnd(); ++component) {
    if (!component.hasCycle())
      continue;
    Item &loop = items.emplace_back();
    loop.enclosingLoop = &outer;
    for (Vertex *vertex : *component)
      loop.blocks.insert(vertex->block);
    for (BasicBlock *block : loop.blocks)
      for (BasicBlock *before : predecessors(block))
        if (!loop.blocks.contains(before) && root->blocks.contains(before))
          loop.headers.insert(block);
    loop.ownExit = findOwnExit(loop);
    findLoops(loop);
  }
}

BasicBlock *Scheduler::findOwnExit(const Item &loop) {
  if (loop.headers.size() != 1)
    return nullptr;
  auto leaves = [&](BasicBlock *block) {
    return any_of(successors(block), [&](BasicBlock *next) {
      return !loop.blocks.contains(next);
    });
  };
  SetVector<BasicBlock *> latches;
  for (BasicBlock *before : predecessors(loop.headers[0]))
    if (loop.blocks.contains(before))
      latches.insert(before);
  if (latches.size() == 1 && leaves(latches[0]))
    return latches[0];
  BasicBlock *first = nullptr;
  for (BasicBlock *block : loop.blocks)
    if (leaves(block) && (!first || dominators.dominates(block, first)) &&
        all_of(latches, [&](BasicBlock *latch) {
          return dominators.dominates(block, latch);
        }))
      first = block;
  return first;
}

/// Whether a block runs within the loop, as its immediate dominator does.
bool Scheduler::staysIn(const Item &loop, BasicBlock *dominator,
                        BasicBlock *block) {
  if (loop.blocks.contains(block) || !loop.blocks.contains(dominator))
    return true;
  bool startsTail = all_of(predecessors(block), [&](BasicBlock *before) {
    return before == dominator || dominators.dominates(block, before);
  });
  return startsTail && loop.ownExit && loop.ownExit != dominator;
}

void Scheduler::place(BasicBlock *block) {
  Item *around = root;
  if (DomTreeNode *node = dominators[block]->getIDom())
    for (around = itemOf[node->getBlock()]->parent;
         !staysIn(*around, node->getBlock(), block);)
      around = around->parent;
  auto attach = [&](Item &item, Item *loop) {
    item.parent = around->runsWithin(loop) ? around : loop;
    item.depth = item.parent->depth + 1;
    item.parent->children.push_back(&item);
  };
  Item *loop = innermostLoop[block];
  if (loop != root && !loop->parent)
    attach(*loop, loop->enclosingLoop);
  Item &item = items.emplace_back();
  item.block = block;
  itemOf[block] = &item;
  attach(item, loop);
}

void Scheduler::addEdge(BasicBlock *from, BasicBlock *to) {
  Item *source = itemOf[from], *target = itemOf[to];
  if (target->parent->headers.contains(to) &&
      source->runsWithin(target->parent))
    return;
  while (source->parent != target->parent)
    if (source->depth > target->depth)
      source = source->parent;
    else
      target = target->parent;
  source->successors.push_back(target);
  ++target->unmetPredecessors;
}

ScheduleNode Scheduler::order(Item &item) {
  ScheduleNode node{item.block, {item.headers.begin(), item.headers.end()}};
  std::vector<Item *> ready;
  copy_if(item.children, std::back_inserter(ready),
          [](Item *child) { return !child->unmetPredecessors; });
  for (size_t index = 0; index < ready.size(); ++index) {
    if (!item.headers.contains(ready[index]->block))
      node.body.push_back(order(*ready[index]));
    for (Item *next : ready[index]->successors)
      if (!--next->unmetPredecessors)
        ready.push_back(next);
  }
  return node;
}

ScheduleNode schedule(Function &function) {
  Scheduler scheduler(function);
  return scheduler.order(*scheduler.root);
}

} // namespace mlir::air::reference
