// An op is collective if the whole group must reach it together. A divergent if
// around one is taken apart: every thread runs both arms, with each run of
// effects under a mask that says whether it would have.
//
//   air.if %c {                 air.if %c { air.store ... }
//     air.store ...       ==>   air.barrier
//     air.barrier               air.if %c { air.load ... }
//     air.load ...
//   }
//
// A divergent loop carries its mask, and repeats while a vote finds a thread
// that goes on. Uniform ifs and loops stay, and so does all that holds no
// collective op. A function that holds one takes its caller's mask.
#include "Transforms/Utils/Threads/Masking.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Transforms/Statistics.h"
#include "Transforms/Utils/Threads/BallotBox.h"
#include "Transforms/Utils/Threads/Enclosing.h"

namespace mlir::air {

/// Whether the op needs no mask, and gives all threads the same result.
static bool isUniform(Operation *op, const UniformityAnalysis &uniformity) {
  if (isa<IfOp, LoopOp>(op))
    return uniformity.hasUniformControl(op);
  return op->getNumResults() && uniformity.isUniform(op->getResult(0)) &&
         mayRunUnmasked(op);
}

static bool isAlwaysTrue(Term mask) { return matchInteger(mask) == -1; }

/// An access must name its root, which the result of an if would hide. So a
/// pointer that is used after the arm is built again there, from its index.
static void keepPointersResolved(Block &arm) {
  for (Operation &op : llvm::reverse(arm))
    if (isa<OffsetOp, AddressZeroOp>(op))
      for (OpOperand &use : llvm::make_early_inc_range(op.getUses()))
        if (!arm.findAncestorOpInBlock(*use.getOwner()))
          use.set(OpBuilder(use.getOwner()).clone(op)->getResult(0));
}

namespace {
class Masker {
public:
  Masker(EntryOp entry, const MaskingRequest &request)
      : e(entry), applyMask(request.applyMask),
        ballotBox(request.reservedBytes) {
    for (Operation *op : request.collective)
      addWithEnclosing(op, shared);
    if (shared.size() == request.collective.size())
      return;
    // The analysis knows nothing of the values that masking makes.
    const UniformityAnalysis &uniformity = request.getUniformity();
    entry.getBody().walk([&](Operation *op) {
      if (isUniform(op, uniformity))
        uniform.insert(op);
    });
  }

  void run() {
    visit(e.entry.front(), e.boolean(true));
    SmallVector<FunctionOp> functions = listFunctions(e.entry);
    for (FunctionOp function : llvm::reverse(functions))
      if (shared.contains(function))
        visit(function);
  }

private:
  void visit(FunctionOp function) {
    Block &body = function.getBody().front();
    SmallVector<CallOp> calls = function.getCalls();
    if (llvm::all_of(calls, [&](CallOp call) {
          return isAlwaysTrue(e(callMasks[call]));
        }))
      return visit(body, e.boolean(true));
    countStatistic("masked-functions");
    for (CallOp call : calls)
      call.getArgumentsMutable().append(callMasks[call]);
    visit(body, e(body.addArgument(e.getI1Type(), function.getLoc())));
  }

  void visit(Block &block, Term mask) {
    bool isMasked = !isAlwaysTrue(mask);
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
      else if (isa<CallOp>(op))
        callMasks[op] = mask;
      else if (applyMask && op != &block.back() && !isa<FunctionOp>(op))
        applyMask(op, mask);
    }
  }

  /// Moves the ops into an if, which gives the results that are used later.
  void runUnder(Term mask, ArrayRef<Operation *> run) {
    if (llvm::all_of(run, isPlain))
      return;
    Values used;
    Values results = e.branch(mask, [&] {
      Block *arm = e.getBlock();
      for (Operation *op : run)
        op->moveBefore(arm, arm->end());
      keepPointersResolved(*arm);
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
    countStatistic("masked-ifs");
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
      if (isAlwaysTrue(mask))
        return;
      Term isEntered = ballotBox.vote(mask);
      e.setInsertionPointAfter(op);
      return runUnder(isEntered, op.getOperation());
    }
    // The loop's own values run on, so that uniform ones stay uniform. A
    // thread's results are copies that stop changing when it leaves.
    countStatistic("masked-loops");
    RepeatOp repeat = op.getRepeat();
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
    repeat.getConditionMutable().assign(ballotBox.vote(e(added[0])));
    repeat.getValuesMutable().append(added);
    replaceOp(op, moveRegions(op, body.getArgumentTypes())
                      ->getResults()
                      .take_back(count));
  }

  Emitter e;
  function_ref<void(Operation *, Term)> applyMask;
  BallotBox ballotBox;
  /// The collective ops and the ifs, loops, functions and calls around them.
  DenseSet<Operation *> shared;
  DenseMap<Operation *, Value> callMasks;
  DenseSet<Operation *> uniform;
};
} // namespace

void runCollectively(EntryOp entry, const MaskingRequest &request) {
  Masker(entry, request).run();
}

} // namespace mlir::air
