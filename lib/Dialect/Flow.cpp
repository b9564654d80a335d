#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Dialect/Emitter.h"

#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"

namespace mlir::air {

void forEachDestination(OpOperand &use, function_ref<void(Value)> visit) {
  Operation *user = use.getOwner();
  unsigned index = use.getOperandNumber();
  if (isa<YieldOp>(user)) {
    visit(user->getParentOp()->getResult(index));
  } else if (auto loop = dyn_cast<LoopOp>(user)) {
    visit(loop.getBody().getArgument(index));
  } else if (isa<RepeatOp>(user) && index > 0) {
    visit(user->getBlock()->getArgument(index - 1));
    visit(user->getParentOp()->getResult(index - 1));
  } else if (isa<arith::SelectOp>(user) && index > 0) {
    visit(user->getResult(0));
  } else if (user->getNumSuccessors()) {
    if (auto argument =
            cast<BranchOpInterface>(user).getSuccessorBlockArgument(index))
      visit(*argument);
  }
}

void forEachSource(Value value, function_ref<void(OpOperand &)> visit) {
  if (auto result = dyn_cast<OpResult>(value)) {
    Operation *op = result.getOwner();
    if (isa<arith::SelectOp>(op)) {
      visit(op->getOpOperand(1));
      visit(op->getOpOperand(2));
    }
    for (Region &region : op->getRegions())
      visit(region.front().back().getOpOperand(result.getResultNumber() +
                                               isa<LoopOp>(op)));
    return;
  }
  auto argument = cast<BlockArgument>(value);
  Block *block = argument.getOwner();
  unsigned index = argument.getArgNumber();
  if (auto loop = dyn_cast<LoopOp>(block->getParentOp())) {
    visit(loop->getOpOperand(index));
    visit(block->back().getOpOperand(index + 1));
    return;
  }
  for (BlockOperand &edge : block->getUses()) {
    auto branch = cast<BranchOpInterface>(edge.getOwner());
    visit(branch->getOpOperand(
        branch.getSuccessorOperands(edge.getOperandNumber())
            .getOperandIndex(index)));
  }
}

bool isMerge(Value value) {
  if (Operation *op = value.getDefiningOp())
    return isa<arith::SelectOp, IfOp, LoopOp>(op);
  Block *block = value.getParentBlock();
  return !block->isEntryBlock() || !isa<EntryOp>(block->getParentOp());
}

llvm::SetVector<Value> findConnected(Value start) {
  llvm::SetVector<Value> connected;
  connected.insert(start);
  for (size_t next = 0; next < connected.size(); ++next) {
    Value value = connected[next];
    forEachSource(value, [&](OpOperand &use) { connected.insert(use.get()); });
    if (auto element = value.getDefiningOp<OffsetOp>())
      connected.insert(element.getBase());
    for (OpOperand &use : value.getUses()) {
      forEachDestination(use, [&](Value to) { connected.insert(to); });
      if (isa<CompareOp>(use.getOwner()))
        connected.insert_range(use.getOwner()->getOperands());
      else if (auto element = dyn_cast<OffsetOp>(use.getOwner()))
        connected.insert(element);
    }
  }
  return connected;
}

static void listOps(Block &block, SmallVectorImpl<Operation *> &ops) {
  for (Operation &op : block) {
    ops.push_back(&op);
    for (Region &region : op.getRegions())
      listOps(region.front(), ops);
  }
}

SmallVector<Operation *> listOps(EntryOp entry) {
  SmallVector<Operation *> ops;
  for (Block *block : llvm::ReversePostOrderTraversal(&entry.front()))
    listOps(*block, ops);
  return ops;
}

bool isPlain(Operation *op) {
  return isa<arith::ArithDialect>(op->getDialect()) ||
         (!op->getNumRegions() && op->getNumResults() &&
          isMemoryEffectFree(op));
}

void replaceOp(Operation *op, ValueRange results) {
  op->replaceAllUsesWith(results);
  op->erase();
}

Operation *moveRegions(Operation *op, TypeRange results) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), results,
                       op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  return OpBuilder(op).create(state);
}

/// An if or a loop, with its terminators, is needed only for what is in it.
static bool isNeededForItself(Operation *op) {
  if (isa<IfOp, YieldOp, LoopOp, RepeatOp>(op))
    return false;
  return !wouldOpBeTriviallyDead(op);
}

namespace {
class Liveness {
public:
  explicit Liveness(ArrayRef<Operation *> ops) {
    liveOps.reserve(ops.size());
    for (Operation *op : ops)
      if (isNeededForItself(op))
        keep(op);
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      Operation *op = value.getDefiningOp();
      if (op && !op->getNumRegions()) {
        keep(op);
      } else if (liveMerges.insert(value).second) {
        keep(op ? op : value.getParentBlock()->getParentOp());
        forEachSource(value,
                      [&](OpOperand &use) { pending.push_back(use.get()); });
      }
    }
  }

  DenseSet<Operation *> liveOps;
  DenseSet<Value> liveMerges;

private:
  void keep(Operation *op) {
    for (; !isa<EntryOp>(op) && liveOps.insert(op).second;
         op = op->getParentOp()) {
      if (auto loop = dyn_cast<LoopOp>(op))
        pending.push_back(loop.getBody().front().back().getOperand(0));
      else
        llvm::append_range(pending, op->getOperands());
    }
  }
  SmallVector<Value> pending;
};
} // namespace

/// Rebuilds an if or a loop without its dead results. Dead ops are gone.
static void shrink(Operation *op, const DenseSet<Value> &live) {
  auto loop = dyn_cast<LoopOp>(op);
  BitVector dead(op->getNumResults());
  SmallVector<Type> types;
  for (OpResult result : op->getResults()) {
    unsigned index = result.getResultNumber();
    if (live.contains(result) ||
        (loop && live.contains(loop.getBody().getArgument(index))))
      types.push_back(result.getType());
    else
      dead.set(index);
  }
  if (dead.none())
    return;
  for (Region &region : op->getRegions()) {
    BitVector operands(dead.size() + bool(loop));
    for (unsigned index : dead.set_bits())
      operands.set(index + bool(loop));
    region.front().back().eraseOperands(operands);
  }
  if (loop) {
    op->eraseOperands(dead);
    loop.getBody().front().eraseArguments(dead);
  }
  Operation *smaller = moveRegions(op, types);
  unsigned next = 0;
  for (OpResult result : op->getResults())
    if (dead.test(result.getResultNumber()))
      result.dropAllUses();
    else
      result.replaceAllUsesWith(smaller->getResult(next++));
  op->erase();
}

static void mergeConstants(EntryOp entry) {
  DenseMap<Attribute, Value> firsts;
  for (auto constant : entry.front().getOps<arith::ConstantOp>())
    if (auto [first, isNew] = firsts.try_emplace(constant.getValue(), constant);
        !isNew)
      constant.replaceAllUsesWith(first->second);
}

void removeDeadCode(EntryOp entry) {
  mergeConstants(entry);
  SmallVector<Operation *> ops = listOps(entry);
  Liveness liveness(ops);
  Emitter e(entry);
  for (Operation *op : ops) {
    // A loop keeps one list for its arguments and its results.
    auto loop = dyn_cast<LoopOp>(op);
    if (!loop || !liveness.liveOps.contains(op))
      continue;
    for (auto [initial, argument, result] :
         llvm::zip(op->getOpOperands(), loop.getBody().getArguments(),
                   op->getResults()))
      if (liveness.liveMerges.contains(result) &&
          !liveness.liveMerges.contains(argument)) {
        initial.set(e.undef(result.getType()));
        liveness.liveOps.insert(initial.get().getDefiningOp());
      }
  }
  SmallVector<Operation *> structured;
  for (Operation *op : llvm::reverse(ops)) {
    if (liveness.liveOps.contains(op)) {
      if (op->getNumRegions())
        structured.push_back(op);
    } else if (!op->hasTrait<OpTrait::IsTerminator>()) {
      op->dropAllUses();
      op->dropAllReferences();
      op->erase();
    }
  }
  for (Operation *op : structured)
    shrink(op, liveness.liveMerges);
}

} // namespace mlir::air
