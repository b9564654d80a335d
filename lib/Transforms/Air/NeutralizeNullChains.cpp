#include "AirDialect/Analysis/PointerAnalysis.h"

namespace mlir::air {

#define GEN_PASS_DEF_NEUTRALIZENULLCHAINS
#include "AirDialect/Transforms/Air/Passes.h.inc"

void nullUnboundBuffers(EntryOp entry) {
  Emitter e(entry);
  Options options = Options::of(entry);
  for (BlockArgument argument : entry.getArguments())
    if (Info info = Info::of(argument);
        info.is("buffer") && !argument.use_empty() &&
        options.unboundBuffers.contains(*info.number("slot")))
      argument.replaceAllUsesWith(
          e.inPrologue([&] { return e.zero(argument.getType()); }));
}

static LogicalResult neutralizeNullChains(EntryOp entry) {
  nullUnboundBuffers(entry);
  Emitter e(entry);
  SmallVector<Operation *> ops = listOps(entry);
  // A pointer in thread memory may have been cleared with zeros.
  if (llvm::none_of(ops, [](Operation *op) {
        return isa<NullOp, FromIntegerOp>(op) ||
               (isa<LoadOp>(op) && isReference(op->getResult(0).getType()));
      }))
    return success();
  PointerAnalysis analysis(entry, ops);
  SmallVector<std::pair<Operation *, bool>> affected;
  for (Operation *op : ops)
    if (isa<OffsetOp, LoadOp, StoreOp, AtomicOp>(op))
      if (const Targets &targets = analysis.get(op->getOperand(0));
          targets.has(NullRoot))
        affected.emplace_back(op, targets.nonNull().empty());

  for (auto [op, isAlwaysNull] : affected) {
    e.before(op);
    Value pointer = op->getOperand(0);
    if (isAlwaysNull)
      replaceOp(op, op->getNumResults()
                        ? Values{e.zero(op->getResult(0).getType())}
                        : Values());
    else if (!isa<OffsetOp>(op))
      e.guard(op, e.term<CompareOp>(e.getI1Type(), arith::CmpIPredicate::ne,
                                    pointer, Value(e.zero(pointer.getType()))));
  }
  if (!affected.empty())
    removeDeadCode(entry);
  return success();
}

namespace {
struct NeutralizeNullChains
    : EntryPass<impl::NeutralizeNullChainsBase<NeutralizeNullChains>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    return neutralizeNullChains(entry);
  }
};
} // namespace

} // namespace mlir::air
