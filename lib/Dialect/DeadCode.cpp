// Marks what effects depend on, and removes the rest. An if or a loop is live
// result by result, so values that only feed each other around a loop go too:
//
//   air.loop (%i, %sum) {                      air.loop (%i) {
//     air.store %i, ...                  ==>     air.store %i, ...
//     air.repeat with %i + 1, %sum + %i          air.repeat with %i + 1
//   }                                          }
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"

namespace mlir::air {

/// An if or a loop, with its terminators, is needed only for what is in it.
static bool isNeededForItself(Operation *op) {
  return !isa<IfOp, YieldOp, LoopOp, RepeatOp>(op) &&
         !wouldOpBeTriviallyDead(op);
}

namespace {
class Liveness {
public:
  explicit Liveness(ArrayRef<Operation *> ops) {
    liveOps.reserve(ops.size());
    // Users come first, so the effects of most ops need not be asked for.
    for (Operation *op : llvm::reverse(ops))
      if (!liveOps.contains(op) && isNeededForItself(op)) {
        keep(op);
        keepSources();
      }
  }

  DenseSet<Operation *> liveOps;
  DenseSet<Value> liveMerges;

private:
  void keepSources() {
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

  void keep(Operation *op) {
    for (; !isa<EntryOp>(op) && liveOps.insert(op).second;
         op = op->getParentOp()) {
      if (auto loop = dyn_cast<LoopOp>(op))
        pending.push_back(loop.getRepeat().getCondition());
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
