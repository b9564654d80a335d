// LLVM turns `for (i = 0; i < n; ++i)` into a guard and a loop that tests last.
// This pass proves that the test could come first again:
//
//   air.if (%n > 0) { air.loop(0) { ... air.repeat (%i + 1 != %n) } }
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"

#include "mlir/IR/Matchers.h"

namespace mlir::air {

#define GEN_PASS_DEF_FINDCOUNTEDLOOPS
#include "AirDialect/Transforms/Air/Passes.h.inc"

using Predicate = arith::CmpIPredicate;

/// A guard stands close to its loop.
constexpr unsigned maxDepth = 6;

namespace {
struct Test {
  Test swap() const {
    using enum Predicate;
    static constexpr Predicate swapped[] = {eq,  ne,  sgt, sge, slt,
                                            sle, ugt, uge, ult, ule};
    return {swapped[unsigned(predicate)], rhs, lhs};
  }

  Predicate predicate;
  Value lhs, rhs;
};
} // namespace

static bool isZero(Value value) { return matchInteger(value) == 0; }

static bool implies(Test known, Test wanted) {
  using enum Predicate;
  auto isExtensionOf = [](Value wide, Value narrow) {
    Operation *op = wide.getDefiningOp();
    return isa_and_nonnull<arith::ExtUIOp, arith::ExtSIOp>(op) &&
           op->getOperand(0) == narrow;
  };
  bool differs = llvm::is_contained({ne, slt, sgt, ult, ugt}, known.predicate);
  // A difference is zero only between equals.
  if (auto rest = wanted.rhs.getDefiningOp<arith::SubIOp>();
      rest && isZero(wanted.lhs) && wanted.predicate == ne && differs &&
      rest.getLhs() == known.lhs && rest.getRhs() == known.rhs)
    return true;
  // Extension keeps a number apart from zero.
  if (isZero(known.lhs) && isZero(wanted.lhs) && differs &&
      (wanted.predicate == ne || wanted.predicate == ult))
    return known.rhs == wanted.rhs || isExtensionOf(wanted.rhs, known.rhs);
  if (!isSameValue(known.lhs, wanted.lhs) ||
      !isSameValue(known.rhs, wanted.rhs))
    return false;
  return known.predicate == wanted.predicate ||
         (differs && wanted.predicate == ne);
}

static bool implies(Value condition, bool holds, Test wanted,
                    unsigned depth = 0) {
  Operation *op = condition.getDefiningOp();
  if (!op || depth > maxDepth)
    return false;
  if (auto test = dyn_cast<arith::CmpIOp>(op)) {
    Test known{holds ? test.getPredicate()
                     : arith::invertPredicate(test.getPredicate()),
               test.getLhs(), test.getRhs()};
    return implies(known, wanted) || implies(known.swap(), wanted);
  }
  if (isa<arith::XOrIOp>(op) && matchInteger(op->getOperand(1)) == -1)
    return implies(op->getOperand(0), !holds, wanted, depth + 1);
  return (holds ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op)) &&
         llvm::any_of(op->getOperands(), [&](Value part) {
           return implies(part, holds, wanted, depth + 1);
         });
}

static bool holdsAt(Operation *op, Test wanted) {
  if (APInt lhs, rhs; matchPattern(wanted.lhs, m_ConstantInt(&lhs)) &&
                      matchPattern(wanted.rhs, m_ConstantInt(&rhs)))
    return arith::applyCmpPredicate(wanted.predicate, lhs, rhs);
  for (unsigned depth = 0; depth < maxDepth && !isa<EntryOp, FunctionOp>(op);
       ++depth, op = op->getParentOp())
    if (auto guard = dyn_cast<IfOp>(op->getParentOp());
        guard &&
        implies(guard.getCondition(),
                op->getParentRegion() == &guard.getThenRegion(), wanted))
      return true;
  return false;
}

/// Gives the loop a condition `counter <predicate> bound`, if it is counted.
static bool markIfCounted(LoopOp loop) {
  RepeatOp repeat = loop.getRepeat();
  Value condition = repeat.getCondition();
  auto negation = condition.getDefiningOp<arith::XOrIOp>();
  bool isNegated = negation && matchInteger(negation.getRhs()) == -1;
  auto test = (isNegated ? negation.getLhs() : condition)
                  .getDefiningOp<arith::CmpIOp>();
  if (!test || getBits(test.getLhs().getType()) == 1)
    return false;
  Test given{isNegated ? arith::invertPredicate(test.getPredicate())
                       : test.getPredicate(),
             test.getLhs(), test.getRhs()};
  for (auto [predicate, counter, bound] : {given, given.swap()}) {
    auto found = llvm::find(repeat.getValues(), counter);
    if (found == repeat.getValues().end() ||
        bound.getParentRegion() == &loop.getBody())
      continue;
    Value first = loop.getInitial()[found - repeat.getValues().begin()];
    if (!holdsAt(loop, {predicate, first, bound}))
      continue;
    OpBuilder builder(repeat);
    repeat.getConditionMutable().assign(arith::CmpIOp::create(
        builder, test.getLoc(), predicate, counter, bound));
    loop.setCounted(true);
    return true;
  }
  return false;
}

namespace {
struct FindCountedLoops
    : EntryPass<impl::FindCountedLoopsBase<FindCountedLoops>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (!Options::of(entry).keepsSourceForm())
      return success();
    if (failed(requireStructured(*this, entry)))
      return failure();
    for (Operation *loop : listOpsOf<LoopOp>(entry))
      countStatistic("counted-loops", markIfCounted(cast<LoopOp>(loop)));
    removeDeadCode(entry);
    return success();
  }
};
} // namespace

} // namespace mlir::air
