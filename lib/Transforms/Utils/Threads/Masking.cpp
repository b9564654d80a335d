#include "Transforms/Utils/Threads/Masking.h"

namespace mlir::air {

namespace {
class Masker {
public:
  Masker(Emitter &e, ArrayRef<Operation *> collective, uint64_t reservedBytes,
         function_ref<void(Operation *, Term)> lower)
      : e(e), reservedBytes(reservedBytes), lower(lower) {
    for (Operation *op : collective)
      while (op != e.entry && shared.insert(op).second)
        op = op->getParentOp();
    if (shared.size() > collective.size())
      uniform = findUniformOps(e.entry);
  }

  void visit(Block &block, Term mask) {
    bool isMasked = matchInteger(mask) != -1;
    SmallVector<Operation *> run;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
      if (!shared.contains(op) && op != &block.back()) {
        // Uniform values stay where every thread computes them.
        if (isMasked && (op->getNumRegions() || !uniform.contains(op)))
          run.push_back(op);
        continue;
      }
      e.before(op);
      runUnder(mask, std::exchange(run, {}));
      if (auto choice = dyn_cast<IfOp>(op))
        visit(choice, mask);
      else if (auto loop = dyn_cast<LoopOp>(op))
        visit(loop, mask);
      else if (op != &block.back())
        lower(op, mask);
    }
  }

private:
  void runUnder(Term mask, ArrayRef<Operation *> run) {
    if (llvm::all_of(run, isPlain))
      return;
    Values used;
    Values results = e.branch(mask, [&] {
      Block *arm = e.getBlock();
      for (Operation *op : run)
        op->moveBefore(arm, arm->end());
      for (Operation *op : run)
        for (Value result : op->getResults())
          if (llvm::any_of(result.getUsers(), [&](Operation *user) {
                return !arm->findAncestorOpInBlock(*user);
              }))
            used.push_back(result);
      return used;
    });
    for (auto [inner, outer] : llvm::zip(used, results))
      inner.replaceUsesWithIf(outer, [&](OpOperand &use) {
        return !outer.getDefiningOp()->isProperAncestor(use.getOwner());
      });
  }

  void visit(IfOp op, Term mask) {
    if (uniform.contains(op)) {
      for (Region &region : op->getRegions())
        visit(region.front(), mask);
      return;
    }
    Term condition = e(op.getCondition());
    Values yields[2];
    for (auto [region, values] : llvm::zip(op->getRegions(), yields)) {
      Block &arm = region.front();
      if (arm.getOperations().size() > 1) {
        e.before(op);
        visit(arm, mask & (region.getRegionNumber() ? ~condition : condition));
      }
      values = arm.back().getOperands();
      op->getBlock()->getOperations().splice(op->getIterator(),
                                             arm.getOperations(), arm.begin(),
                                             arm.back().getIterator());
    }
    e.before(op);
    for (auto [result, a, b] : llvm::zip(op.getResults(), yields[0], yields[1]))
      result.replaceAllUsesWith(condition.select(a, b));
    op.erase();
  }

  void visit(LoopOp op, Term mask) {
    Block &body = op.getBody().front();
    if (uniform.contains(op)) {
      visit(body, mask);
      // If no thread would have entered, nothing says that it ends.
      e.before(op);
      if (matchInteger(mask) == -1)
        return;
      Term isEntered = vote(mask);
      e.setInsertionPointAfter(op);
      return runUnder(isEntered, op.getOperation());
    }
    // The loop's own values run on, so that uniform ones stay uniform. A
    // thread's results are copies that stop changing when it leaves.
    auto repeat = cast<RepeatOp>(body.back());
    unsigned count = op.getNumResults();
    Values added{mask};
    for (Type type : op.getResultTypes())
      added.push_back(e.undef(type));
    op->insertOperands(count, added);
    for (Value value : added)
      body.addArgument(value.getType(), op.getLoc());
    Term active = e(body.getArgument(count));
    visit(body, active);

    e.before(repeat);
    added = {active & repeat.getCondition()};
    for (auto [next, kept] :
         llvm::zip(repeat.getValues(), body.getArguments().take_back(count)))
      added.push_back(active.select(next, kept));
    repeat.getConditionMutable().assign(vote(e(added[0])));
    repeat.getValuesMutable().append(added);
    replaceOp(op, moveRegions(op, body.getArgumentTypes())
                      ->getResults()
                      .take_back(count));
  }

  /// Whether any thread of the group says yes.
  Term vote(Term yes) {
    if (!ballotBox) {
      if (getStaticThreadgroupBytes(e.entry) + reservedBytes + 4 >
          Options::of(e.entry).maxThreadgroupMemory)
        for (VariableOp variable : e.entry.getBody().getOps<VariableOp>())
          if (getSpace(variable) == Space::Threadgroup &&
              variable.getSize() >= 4 && !variable.getPerThread())
            ballotBox = variable;
      isBorrowed = bool(ballotBox);
      if (!isBorrowed)
        ballotBox = e.variable(Space::Threadgroup, 4);
    }
    auto barrier = [&] {
      e.make<BarrierOp>(Scope::Threadgroup, Memories::None);
    };
    auto read = [&] { return e.load(e.getI32Type(), ballotBox, 4); };
    Value saved;
    barrier();
    if (isBorrowed) {
      saved = read();
      barrier();
    }
    e.store(e.i32(0), ballotBox, 4);
    barrier();
    e.when(yes, [&] { e.store(e.i32(1), ballotBox, 4); });
    barrier();
    Term result = read().ne(0);
    if (isBorrowed) {
      barrier();
      e.store(saved, ballotBox, 4);
      barrier();
    }
    return result;
  }

  Emitter &e;
  uint64_t reservedBytes;
  function_ref<void(Operation *, Term)> lower;
  /// The collective ops and the ifs and loops around them.
  DenseSet<Operation *> shared, uniform;
  Value ballotBox;
  bool isBorrowed = false;
};
} // namespace

void runCollectively(Emitter &e, ArrayRef<Operation *> collective,
                     uint64_t reservedBytes,
                     function_ref<void(Operation *, Term)> lower) {
  Masker(e, collective, reservedBytes, lower)
      .visit(e.entry.front(), e.boolean(true));
}

} // namespace mlir::air
