#include "AirDialect/Dialect/Flow.h"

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

} // namespace mlir::air
