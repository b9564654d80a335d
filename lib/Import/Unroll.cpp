// Full unrolling, so that arrays become values. Trip counts come from running
// the counter, which is far quicker than LLVM's analyses and assumes nothing.
#include "Import/Prepare.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace mlir::air {

namespace {
struct Budget {
  unsigned trips, size;
};

struct Graph {
  Graph(Function &function, bool joinsProducts)
      : function(function), tree(function), joinsProducts(joinsProducts) {}

  /// Unlike `LoopInfo`, this sees irreducible loops. Few functions need it.
  const CycleInfo &getCycles() {
    if (!cycles)
      cycles.emplace().compute(function);
    return *cycles;
  }

  Function &function;
  DominatorTree tree;
  bool joinsProducts;
  std::optional<CycleInfo> cycles;
};
} // namespace
// Unrolling pays where it keeps an array in registers. Drivers unroll the rest
// as they see fit.
constexpr Budget markedArrays{1024, 50'000}, marked{1024, 1'000},
    forArrays{64, 8'000}, forFusion{8, 200};
// A tile is deeper than one product, so its steps must lie in one block.
constexpr Budget forTiles{16, 20'000};
constexpr unsigned maxFunctionSize = 200'000;

using Counters = SmallDenseMap<llvm::Value *, Constant *>;

/// A pointer into a variable is computed as an address, since constructors of
/// arrays count with pointers.
static Constant *compute(llvm::Value *value, const Counters &counters,
                         unsigned depth = 0) {
  if (auto *constant = dyn_cast<Constant>(value))
    return value->getType()->isPointerTy() ? nullptr : constant;
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || isa<PHINode>(value) || depth > 8)
    return counters.lookup(value);
  llvm::Type *address = llvm::Type::getInt64Ty(value->getContext());
  if (isa<AllocaInst>(value))
    return ConstantInt::get(address, reinterpret_cast<uintptr_t>(value) << 16);
  if (auto *gep = dyn_cast<GEPOperator>(value)) {
    const llvm::DataLayout &layout = instruction->getDataLayout();
    APInt offset(layout.getIndexTypeSizeInBits(gep->getType()), 0);
    auto *base = dyn_cast_or_null<ConstantInt>(
        compute(gep->getPointerOperand(), counters, depth + 1));
    return base && gep->accumulateConstantOffset(layout, offset)
               ? ConstantInt::get(address,
                                  base->getValue() + offset.sextOrTrunc(64))
               : nullptr;
  }
  SmallVector<Constant *, 3> operands;
  for (llvm::Value *operand : instruction->operands()) {
    // Addresses are only compared.
    bool isPointer = operand->getType()->isPointerTy();
    if (isPointer &&
        !(isa<ICmpInst>(value) && cast<ICmpInst>(value)->isEquality()))
      return nullptr;
    if (!operands.emplace_back(compute(operand, counters, depth + 1)))
      return nullptr;
  }
  return operands.empty() ? nullptr : evaluate(*instruction, operands);
}

/// How often the header runs until `exiting` leaves, or 0 if that is not known.
static unsigned countTrips(Loop &loop, BasicBlock *exiting, unsigned limit) {
  auto *branch = dyn_cast<BranchInst>(exiting->getTerminator());
  if (!branch)
    return 0;
  BasicBlock *from = loop.getLoopPredecessor(), *latch = loop.getLoopLatch();
  Counters counters;
  for (unsigned trips = 1; trips <= limit; ++trips, from = latch) {
    Counters next;
    for (PHINode &phi : loop.getHeader()->phis())
      if (phi.getType()->isIntOrPtrTy())
        next[&phi] = compute(phi.getIncomingValueForBlock(from), counters);
    counters = std::move(next);
    auto *condition = dyn_cast_or_null<ConstantInt>(
        compute(branch->getCondition(), counters));
    if (!condition)
      return 0;
    if (!loop.contains(branch->getSuccessor(condition->isZero())))
      return trips;
  }
  return 0;
}

/// Code before a `break` belongs to the iteration, but its copies would merge.
static bool hasConvergentTail(Loop &loop, BasicBlock *ownExit,
                              DominatorTree &tree) {
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (auto [from, to] : exits) {
    if (from == ownExit || !tree.dominates(BasicBlockEdge(from, to), to))
      continue;
    SmallVector<BasicBlock *> tail;
    tree.getDescendants(to, tail);
    for (BasicBlock *block : tail)
      for (Instruction &instruction : *block)
        if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction))
          return true;
  }
  return false;
}

/// The last copy could then drop out of the outer loop, and lanes from
/// different iterations would meet in it.
static bool mayLeaveOuterLoop(Loop &loop, Graph &graph) {
  SmallVector<BasicBlock *> exits;
  loop.getUniqueExitBlocks(exits);
  if (exits.size() < 2)
    return false;
  for (Cycle *outer = graph.getCycles().getCycle(loop.getLoopPredecessor());
       outer; outer = outer->getParentCycle())
    if (outer->contains(loop.getHeader()) &&
        (!outer->isReducible() || any_of(exits, [&](BasicBlock *exit) {
          return !outer->contains(exit);
        })))
      return true;
  return false;
}

/// How many copies of the loop to make, or 0 to leave it.
static unsigned chooseTrips(Loop &loop, Graph &graph, unsigned &room) {
  BasicBlock *latch = loop.getLoopLatch();
  if (!latch || !loop.getLoopPredecessor() ||
      findOptionMDForLoop(&loop, "llvm.loop.unroll.disable"))
    return 0;
  bool isMarked = findOptionMDForLoop(&loop, "llvm.loop.unroll.full") ||
                  findOptionMDForLoop(&loop, "llvm.loop.unroll.enable");
  unsigned size = 0;
  bool indexesArray = false, multiplies = false, waits = false;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      ++size;
      if (auto *call = dyn_cast<CallInst>(&instruction)) {
        StringRef name = call->getCalledOperand()->getName();
        multiplies |= name.starts_with("air.simdgroup_matrix_8x8_multiply");
        waits |= name.starts_with("air.wg.barrier");
      }
      if (auto *gep = dyn_cast<GetElementPtrInst>(&instruction))
        indexesArray |= gep->getAddressSpace() == 0 &&
                        (!gep->hasAllConstantIndices() ||
                         isa<PHINode>(gep->getPointerOperand()));
    }
  Budget budget = isMarked ? (indexesArray ? markedArrays : marked)
                           : (indexesArray ? forArrays : forFusion);
  if (graph.joinsProducts && multiplies && !waits &&
      !(isMarked && indexesArray))
    budget = forTiles;
  unsigned limit = std::min(budget.trips, std::min(room, budget.size) / size);

  BasicBlock *ownExit = nullptr;
  unsigned trips = 0;
  for (DomTreeNode *node = graph.tree[latch];
       node && loop.contains(node->getBlock()); node = node->getIDom()) {
    if (!loop.isLoopExiting(node->getBlock()))
      continue;
    if (ownExit != latch)
      ownExit = node->getBlock();
    if (unsigned count = countTrips(loop, node->getBlock(), limit))
      limit = trips = count;
  }
  if (!trips || hasConvergentTail(loop, ownExit, graph.tree) ||
      mayLeaveOuterLoop(loop, graph))
    return 0;
  room -= trips * size;
  return trips;
}

/// Chains `trips` copies before the loop, which is left unreachable.
static void unroll(Loop &loop, unsigned trips) {
  BasicBlock *header = loop.getHeader(), *latch = loop.getLoopLatch();
  BasicBlock *from = loop.getLoopPreheader(), *target = header;
  Function *function = header->getParent();
  DenseMap<llvm::Value *, llvm::Value *> copies;
  auto copyOf = [&](llvm::Value *value) {
    return copies.lookup_or(value, value);
  };
  for (unsigned trip : seq(trips)) {
    SmallVector<std::pair<llvm::Value *, llvm::Value *>> carried;
    for (PHINode &phi : header->phis())
      carried.emplace_back(
          &phi, copyOf(phi.getIncomingValueForBlock(trip ? latch : from)));
    for (auto [phi, value] : carried)
      copies[phi] = value;

    for (BasicBlock *block : loop.blocks()) {
      auto *copy =
          BasicBlock::Create(header->getContext(), "", function, header);
      copies[block] = copy;
      for (Instruction &instruction : *block)
        if (block != header || !isa<PHINode>(instruction)) {
          Instruction *clone = instruction.clone();
          clone->insertInto(copy, copy->end());
          copies[&instruction] = clone;
        }
    }
    for (BasicBlock *block : loop.blocks()) {
      auto *copy = cast<BasicBlock>(copies[block]);
      for (Instruction &instruction : *copy) {
        for (Use &use : instruction.operands())
          if (llvm::Value *value = copies.lookup(use))
            use.set(value);
        if (auto *phi = dyn_cast<PHINode>(&instruction))
          for (unsigned index : seq(phi->getNumIncomingValues()))
            phi->setIncomingBlock(
                index, cast<BasicBlock>(copyOf(phi->getIncomingBlock(index))));
      }
      for (BasicBlock *successor : successors(block))
        if (!loop.contains(successor))
          for (PHINode &phi : successor->phis())
            phi.addIncoming(copyOf(phi.getIncomingValueForBlock(block)), copy);
    }
    auto *first = cast<BasicBlock>(copies[header]);
    from->getTerminator()->replaceSuccessorWith(target, first);
    if (trip == 0)
      header->removePredecessor(from, /*KeepOneInputPHIs=*/true);
    from = cast<BasicBlock>(copies[latch]);
    from->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    target = first;
  }
  auto *never = BasicBlock::Create(header->getContext(), "", function, header);
  new UnreachableInst(header->getContext(), never);
  from->getTerminator()->replaceSuccessorWith(target, never);
}

/// Returns whether it chose any loop in this nest.
static bool chooseLoops(Loop &loop, Graph &graph, unsigned &room,
                        SmallVectorImpl<std::pair<Loop *, unsigned>> &chosen,
                        unsigned depth) {
  constexpr unsigned maxDepth = 16;
  if (depth > maxDepth)
    return false;
  bool choseInner = false;
  for (Loop *inner : loop)
    choseInner |= chooseLoops(*inner, graph, room, chosen, depth + 1);
  unsigned trips = choseInner ? 0 : chooseTrips(loop, graph, room);
  if (trips)
    chosen.emplace_back(&loop, trips);
  return choseInner || trips;
}

bool unrollLoops(Function &function, bool joinsProducts) {
  if (function.size() == 1)
    return false;
  Graph graph(function, joinsProducts);
  DominatorTree &tree = graph.tree;
  LoopInfo loops(tree);
  unsigned room = maxFunctionSize -
                  std::min(maxFunctionSize, function.getInstructionCount());
  SmallVector<std::pair<Loop *, unsigned>> chosen;
  for (Loop *loop : loops)
    chooseLoops(*loop, graph, room, chosen, 0);
  erase_if(chosen, [&](auto row) {
    return !row.first->getLoopPreheader() &&
           !InsertPreheaderForLoop(row.first, &tree, &loops, nullptr, false);
  });
  for (Loop *loop : make_first_range(chosen))
    formLCSSARecursively(*loop, tree, &loops, nullptr);
  for (auto [loop, trips] : chosen)
    unroll(*loop, trips);
  return !chosen.empty();
}

} // namespace mlir::air
