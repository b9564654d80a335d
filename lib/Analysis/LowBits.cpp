#include "AirDialect/Analysis/LowBits.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"

namespace mlir::air {

static unsigned countZeros(LowBits bits) {
  return llvm::Log2_32(bits.getAlignment());
}

static LowBits multiply(LowBits a, LowBits b) {
  return {std::min(a.count + countZeros(b), b.count + countZeros(a)),
          uint64_t(a.residue) * b.residue};
}

std::optional<LowBits> LowBitsAnalysis::compute(Operation *op) const {
  using namespace arith;
  if (std::optional<int64_t> constant = matchInteger(op->getResult(0)))
    return LowBits(LowBits::most, *constant);
  if (!isa<AddIOp, SubIOp, MulIOp, ShLIOp, AndIOp, OrIOp, ExtUIOp, ExtSIOp,
           TruncIOp, MinSIOp, MinUIOp, MaxSIOp, MaxUIOp>(op))
    return LowBits();
  auto first = known.find(op->getOperand(0));
  auto last = known.find(op->getOperands().back());
  if (first == known.end() || last == known.end())
    return std::nullopt;
  LowBits a = first->second, b = last->second;
  unsigned common = std::min(a.count, b.count);
  if (isa<AddIOp, SubIOp>(op))
    return LowBits(common, isa<AddIOp>(op) ? a.residue + b.residue
                                           : a.residue - b.residue);
  if (isa<MulIOp>(op))
    return multiply(a, b);
  if (isa<ShLIOp>(op)) {
    std::optional<int64_t> shift = matchInteger(op->getOperand(1));
    return shift ? multiply(a, {LowBits::most, uint64_t(1) << (*shift & 63)})
                 : LowBits(countZeros(a));
  }
  if (isa<AndIOp>(op))
    return LowBits(std::max({common, countZeros(a), countZeros(b)}),
                   a.residue & b.residue);
  if (isa<OrIOp>(op))
    return LowBits(common, a.residue | b.residue);
  return LowBits(
      std::min<unsigned>(common, llvm::countr_zero(a.residue ^ b.residue)),
      a.residue);
}

bool LowBitsAnalysis::merge(Value value, LowBits bits) {
  bits = {std::min(bits.count, getBits(value.getType())), bits.residue};
  auto [old, isNew] = known.try_emplace(value, bits);
  LowBits before = old->second;
  old->second = {
      std::min({before.count, bits.count,
                unsigned(llvm::countr_zero(before.residue ^ bits.residue))}),
      bits.residue};
  return isNew || old->second != before;
}

LowBitsAnalysis::LowBitsAnalysis(ArrayRef<Operation *> ops) {
  for (Value argument : ops[0]->getBlock()->getArguments())
    known[argument];
  // Optimistic, so that a counter keeps the alignment of its start and its
  // step.
  for (bool changed = true; changed;) {
    changed = false;
    for (Operation *op : ops) {
      if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() ||
          isa<arith::SelectOp>(op)) {
        bool looksBack = isa<RepeatOp>(op) || op->getNumSuccessors();
        for (OpOperand &use : op->getOpOperands())
          if (auto source = known.find(use.get()); source != known.end())
            forEachDestination(use, [&, bits = source->second](Value to) {
              changed |= merge(to, bits) && looksBack;
            });
      } else if (op->getNumResults() && !isa<UndefOp>(op)) {
        for (Value result : op->getResults())
          if (isa<IntegerType>(result.getType()))
            if (std::optional<LowBits> bits = compute(op))
              merge(result, *bits);
      }
    }
  }
}

} // namespace mlir::air
