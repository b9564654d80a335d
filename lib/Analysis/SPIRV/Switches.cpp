// A case is all that its block dominates. It falls into another case if one of
// those blocks branches there. SPIR-V lets a case fall into at most one other,
// and be fallen into by at most one, so the cases form chains:
//
//   case 2: b(); break;
//   case 3: c(); break;        =>   [2], [1, 3]
//   case 1: a(); goto case 3;
#include "AirDialect/Analysis/SPIRV/Switches.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

using Cases = llvm::MapVector<Block *, SwitchCase>;

static Cases collectCases(spirv::SwitchOp op) {
  Cases cases;
  if (std::optional<DenseIntElementsAttr> literals = op.getLiterals())
    for (auto [literal, target, arguments] :
         llvm::zip(*literals, op.getTargets(), op.getTargetOperands()))
      cases.try_emplace(target, SwitchCase{target, arguments})
          .first->second.literals.push_back(literal);
  Block *otherwise = op.getDefaultTarget();
  cases.try_emplace(otherwise, SwitchCase{otherwise, op.getDefaultOperands()});
  return cases;
}

/// Fills in the fallers, and returns the case that each case falls into.
static DenseMap<Block *, Block *>
findFalls(Cases &cases, Block *header, Block *merge, DominanceInfo &dominance) {
  DenseMap<Block *, Block *> next;
  for (auto &[block, target] : cases) {
    if (block == merge)
      continue;
    for (Block *from : block->getPredecessors()) {
      // A case may be the header of a loop.
      if (from == header || dominance.dominates(block, from))
        continue;
      DominanceInfoNode *node = dominance.getNode(from);
      while (node->getIDom() && node->getIDom()->getBlock() != header)
        node = node->getIDom();
      next[node->getBlock()] = block;
      target.fallers.push_back(from);
    }
  }
  return next;
}

static SmallVector<SwitchCase>
orderByChains(Cases &cases, const DenseMap<Block *, Block *> &next) {
  SmallVector<SwitchCase> ordered;
  for (auto &[first, target] : cases)
    if (target.fallers.empty())
      for (Block *block = first;
           cases.contains(block) && ordered.size() <= cases.size();
           block = next.lookup(block))
        ordered.push_back(cases[block]);
  // Only an invalid module has cases that fall in a circle, or into one case.
  if (ordered.size() != cases.size())
    ordered.clear();
  return ordered;
}

void SwitchAnalysis::analyzeFunction(Operation *function) {
  DenseMap<uint32_t, Block *> labelled;
  uint32_t freeLabel = 0;
  SmallVector<spirv::SwitchOp> ops;
  function->walk([&](Operation *op) {
    if (auto label = dyn_cast<LabelOp>(op)) {
      labelled[label.getNumber()] = op->getBlock();
      freeLabel = std::max(freeLabel, label.getNumber() + 1);
    } else if (auto header = dyn_cast<HeaderOp>(op)) {
      freeLabel = std::max({freeLabel, header.getMerge() + 1,
                            header.getContinueTarget().value_or(0) + 1});
    } else if (auto branch = dyn_cast<spirv::SwitchOp>(op)) {
      ops.push_back(branch);
    }
  });

  DominanceInfo dominance(function);
  for (spirv::SwitchOp op : ops) {
    if (!dominance.isReachableFromEntry(op->getBlock()))
      continue;
    auto headers = op->getBlock()->getOps<HeaderOp>();
    Block *merge = headers.empty()
                       ? &op->getParentRegion()->back()
                       : labelled.lookup((*headers.begin()).getMerge());
    Cases cases = collectCases(op);
    DenseMap<Block *, Block *> next =
        findFalls(cases, op->getBlock(), merge, dominance);
    if (next.empty() && cases.size() == op->getNumSuccessors() &&
        !llvm::is_contained(op.getTargets(), merge))
      continue;
    IrregularSwitch &found = switches[op];
    if (!headers.empty())
      found = {orderByChains(cases, next), freeLabel};
    freeLabel += cases.size();
  }
}

SwitchAnalysis::SwitchAnalysis(Operation *module) {
  for (auto function : cast<spirv::ModuleOp>(module).getOps<spirv::FuncOp>())
    analyzeFunction(function);
}

const IrregularSwitch *SwitchAnalysis::lookup(Operation *op) const {
  auto found = switches.find(op);
  return found == switches.end() ? nullptr : &found->second;
}

} // namespace mlir::air
