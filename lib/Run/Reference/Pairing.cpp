// SIMD-groups that take different sides of a branch, each with barriers of its
// own, meet at those barriers in turn; see docs/convergence.md.
#include "Run/Reference/Machine.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace mlir::air::reference {

static bool mayWait(Instruction &instruction,
                    SmallPtrSetImpl<Function *> &seen) {
  auto *call = dyn_cast<CallInst>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && (callee->getName() == "air.wg.barrier" ||
                    (seen.insert(callee).second &&
                     any_of(instructions(*callee), [&](Instruction &inner) {
                       return mayWait(inner, seen);
                     })));
}

const Machine::Sides &Machine::getSides(BasicBlock *branch) {
  auto [known, isNew] = sidesOf.try_emplace(branch);
  Sides &sides = known->second;
  if (!isNew || !module.getFunction("air.wg.barrier"))
    return sides;
  DominatorTree tree(*branch->getParent());
  LoopInfo loops(tree);
  for (BasicBlock *side : successors(branch)) {
    SmallVector<BasicBlock *> inside;
    // The code after a loop is no side: it waits until all have left.
    if (Loop *loop = loops.getLoopFor(branch);
        (!loop || loop->contains(side)) &&
        tree.dominates(BasicBlockEdge(branch, side), side))
      tree.getDescendants(side, inside);
    SmallPtrSet<Function *, 8> seen;
    if (none_of(inside, [&](BasicBlock *block) {
          return any_of(*block,
                        [&](Instruction &each) { return mayWait(each, seen); });
        }))
      return sides = Sides();
    sides.insert_range(inside);
  }
  return sides;
}

void Machine::beginPairing(BasicBlock *branch, Lanes lanes,
                           Register condition) {
  bool parts = false;
  for (auto [before, lane] : zip(lanes, lanes.drop_front()))
    if (condition.get(before) != condition.get(lane)) {
      if (before / simdWidth == lane / simdWidth)
        return;
      parts = true;
    }
  if (!parts || getSides(branch).empty())
    return;
  pairing = {branch->getParent(), &getSides(branch),
             std::vector<bool>(laneCount)};
  for (unsigned lane : lanes)
    pairing->isInside[lane] = true;
}

void Machine::holdForPairing(Decoded &decoded, std::vector<uint16_t> &lanes) {
  setAside(lanes, decoded.held, /*isLate=*/false,
           [&](unsigned lane) { return !pairing->isInside[lane]; });
  if (decoded.meeting != Meeting::Threadgroup)
    return;
  std::vector<uint16_t> released;
  if (std::exchange(decoded.pairedTurn, turn) < turn)
    takeBack(released, decoded.paired);
  setAside(lanes, decoded.paired, /*isLate=*/false,
           [](unsigned) { return true; });
  lanes = std::move(released);
}

} // namespace mlir::air::reference
