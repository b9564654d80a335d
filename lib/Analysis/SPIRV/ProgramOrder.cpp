// SPIR-V lists a block after those that dominate it, so the order of the text
// is one in which the ops may run. An edge that leads back makes a loop of all
// that it spans, and blocks with only forward edges between them make a trace:
//
//   ^a: BranchConditional ^b, ^c     trace 0
//   ^b: Branch ^c                    trace 1, guarded by the branch in ^a
//   ^c: Branch ^d                    trace 0
//   ^d: BranchConditional ^d, ^e     trace 2, and a loop
#include "AirDialect/Analysis/SPIRV/ProgramOrder.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

/// A trace ends at an if with more blocks, which keeps the work linear.
constexpr unsigned maxBlocksBetween = 32;

Guard Guard::of(Block *arm) {
  Block *header = arm->getSinglePredecessor();
  auto branch =
      header ? dyn_cast<spirv::BranchConditionalOp>(header->back()) : nullptr;
  if (!branch)
    return {};
  Operation *start = branch;
  if (isa<spirv::SelectionOp>(header->getParentOp()) &&
      header->isEntryBlock()) {
    if (start->getPrevNode())
      return {};
    start = header->getParentOp();
  } else if (isa_and_nonnull<HeaderOp>(start->getPrevNode())) {
    start = start->getPrevNode();
  }
  return {&branch->getOpOperand(0), arm == branch.getFalseBlock(), start};
}

/// The first block that all paths from `from` reach, if none of them loops or
/// leaves and no other path joins them.
static Block *findJoin(Block *from) {
  SmallPtrSet<Block *, 8> passed, awaited;
  for (Block *block = from; passed.size() < maxBlocksBetween;) {
    passed.insert(block);
    if (block->hasNoSuccessors())
      return nullptr;
    awaited.insert_range(block->getSuccessors());
    block = block->getNextNode();
    auto isPassed = [&](Block *other) { return passed.contains(other); };
    if (!block || !awaited.erase(block) ||
        !llvm::all_of(block->getPredecessors(), isPassed))
      return nullptr;
    if (awaited.empty())
      return block;
  }
  return nullptr;
}

void ProgramOrder::visit(Region &region) {
  DenseMap<Block *, unsigned> continued;
  for (Block &block : region) {
    unsigned trace = continued.lookup(&block);
    if (!trace)
      trace = ++traces;
    if (Block *join = findJoin(&block))
      continued[join] = trace;
    blocks[&block] = {.begin = unsigned(ops.size()), .trace = trace};
    for (Operation &op : block) {
      ops.push_back(&op);
      for (Region &inner : op.getRegions())
        visit(inner);
    }
    blocks[&block].end = ops.size();
  }
}

void ProgramOrder::findLoops() {
  SmallVector<unsigned> open;
  for (auto &[block, info] : blocks) {
    while (!open.empty() && loops[open.back()].end <= info.begin)
      open.pop_back();
    unsigned end = 0;
    for (Block *source : block->getPredecessors())
      end = std::max(end, blocks.lookup(source).end);
    if (end > info.begin) {
      // Loops must nest, even if their blocks are mixed in the text.
      for (unsigned outer : llvm::reverse(open)) {
        if (loops[outer].end >= end)
          break;
        loops[outer].end = end;
      }
      loops.push_back({block, info.begin, end});
      if (!open.empty())
        loops.back().parent = open.back();
      open.push_back(loops.size() - 1);
    }
    if (!open.empty())
      info.loop = open.back();
  }
}

ProgramOrder::ProgramOrder(Operation *module) {
  for (auto function : cast<spirv::ModuleOp>(module).getOps<spirv::FuncOp>()) {
    ops.push_back(function);
    visit(function.getBody());
  }
  positions.reserve(ops.size());
  for (auto [position, op] : llvm::enumerate(ops))
    positions.try_emplace(op, position);
  findLoops();
}

std::optional<unsigned> ProgramOrder::getPosition(Operation *op) const {
  auto found = positions.find(op);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

bool ProgramOrder::isBefore(Value value, unsigned position) const {
  if (Operation *op = value.getDefiningOp())
    return getPosition(op).value_or(position) < position;
  const auto *found = blocks.find(value.getParentBlock());
  return found != blocks.end() && found->second.begin <= position;
}

const ProgramOrder::Loop *ProgramOrder::getLoop(Block *block) const {
  std::optional<unsigned> loop = blocks.lookup(block).loop;
  return loop ? &loops[*loop] : nullptr;
}

} // namespace mlir::air
