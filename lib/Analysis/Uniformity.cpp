#include "Dialect/Info.h"
#include "Transforms/Utils/Threads/Masking.h"

namespace mlir::air {

static bool variesByThread(StringRef builtin) {
  return builtin.starts_with("thread_position") ||
         builtin.contains("_index_in_");
}

/// Whether a thread may run the op where it would not have.
static bool mayRunUnmasked(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  if (!load)
    return isPlain(op);
  // A reference is bound, and nothing writes it.
  auto [root, offset] = splitResolved(load.getPointer());
  std::optional<int64_t> start = offset ? matchInteger(offset) : 0;
  if (!root || load.getWord() || getSpace(root) != Space::Constant ||
      !(start >= 0))
    return false;
  Info info = Info::of(root);
  return !info.has("gate") && !load.getIsVolatile() &&
         !op->getParentOfType<EntryOp>().has(Guarantee::GuardedMemory) &&
         *start + getBytes(load.getType()) <= info.number("size");
}

/// Threads that load from one address without a race get one value.
static bool isSource(Operation *op) {
  if (auto builtin = dyn_cast<BuiltinOp>(op))
    return variesByThread(stringifyBuiltin(builtin.getBuiltin()));
  if (auto load = dyn_cast<LoadOp>(op)) {
    Value root = splitResolved(load.getPointer()).first;
    auto variable = root ? root.getDefiningOp<VariableOp>() : nullptr;
    Space space = getSpace(load.getPointer());
    bool isPrivate = space == Space::Thread ||
                     (space == Space::Constant &&
                      (!root || (variable && !variable.getData())));
    return isPrivate || load.getIsVolatile() || load.getCoherent();
  }
  auto texture = dyn_cast<TextureOp>(op);
  return isa<AtomicOp>(op) || isSimd(op) ||
         (texture && texture.getVerb() == TextureVerb::Atomic);
}

namespace {
class Divergence {
public:
  explicit Divergence(EntryOp entry) {
    for (Value argument : entry.getArguments())
      if (variesByThread(Info::of(argument).text("builtin")))
        mark(argument);
    entry.walk([&](Operation *op) {
      if (isSource(op))
        markResults(op);
    });
    while (!pending.empty())
      for (OpOperand &use : pending.pop_back_val().getUses())
        visit(use);
  }

  bool isUniform(Operation *op) const {
    if (op->getNumRegions())
      return !divergentControl.contains(op);
    return op->getNumResults() && !values.contains(op->getResult(0)) &&
           mayRunUnmasked(op);
  }

private:
  void mark(Value value) {
    if (values.insert(value).second)
      pending.push_back(value);
  }

  void markResults(Operation *op) {
    for (Value result : op->getResults())
      mark(result);
  }

  /// What runs under a mask gives nothing to the other threads.
  void markMasked(Operation *op) {
    if (!masked.insert(op).second)
      return;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.front())
        if (!mayRunUnmasked(&inner)) {
          markResults(&inner);
          if (inner.getNumRegions())
            markMasked(&inner);
        }
  }

  void visit(OpOperand &use) {
    Operation *user = use.getOwner();
    if (isa<IfOp, RepeatOp>(user) && use.getOperandNumber() == 0) {
      Operation *control = isa<IfOp>(user) ? user : user->getParentOp();
      divergentControl.insert(control);
      markResults(control);
      markMasked(control);
    } else if (isa<YieldOp, RepeatOp, LoopOp>(user)) {
      forEachDestination(use, [&](Value to) { mark(to); });
    } else {
      markResults(user);
    }
  }

  DenseSet<Value> values;
  DenseSet<Operation *> divergentControl, masked;
  SmallVector<Value> pending;
};
} // namespace

DenseSet<Operation *> findUniformOps(EntryOp entry) {
  Divergence divergence(entry);
  DenseSet<Operation *> uniform;
  entry.getBody().walk([&](Operation *op) {
    if (divergence.isUniform(op))
      uniform.insert(op);
  });
  return uniform;
}

} // namespace mlir::air
