// What a device may do to the denormals and NaNs of any computation.
#include "Run/Reference/Operation.h"

using namespace llvm;

namespace mlir::air::reference {

/// Metal keeps the denormals of half.
static bool mayFlush(const Register &value) {
  return value.real && value.real != Element::F16;
}

static uint64_t getSignBit(const Register &value) {
  return uint64_t(1) << (value.width - 1);
}

static Step flush(Register result, Register source) {
  return eachScalar(result, [source](unsigned lane, unsigned index) {
    uint64_t bits = source.get(lane, index);
    return std::abs(source.getReal(lane, index)) < 0x1p-126
               ? bits & getSignBit(source)
               : bits;
  });
}

static Step replaceNaNs(Register value, bool isNegative) {
  return eachScalar(value, [=](unsigned lane, unsigned index) {
    return std::isnan(value.getReal(lane, index))
               ? ~(isNegative ? 0 : getSignBit(value))
               : value.get(lane, index);
  });
}

std::optional<Step>
decodeWithLiberties(Operation op,
                    std::optional<Step> (*decode)(const Operation &)) {
  unsigned denormals = op.machine.variant[Liberty::Denormals],
           nans = op.machine.variant[Liberty::NaNs];
  std::vector<Step> steps;
  for (auto [index, operand] : enumerate(op.operands))
    if (denormals % 2 && mayFlush(operand)) {
      Register flushed =
          op.machine.allocate(op.instruction.getOperand(index)->getType());
      steps.push_back(flush(flushed, std::exchange(operand, flushed)));
    }
  std::optional<Step> step = decode(op);
  if (!step || !*step)
    return step;
  steps.push_back(*step);
  if (denormals % 4 == 1 && mayFlush(op.result))
    steps.push_back(flush(op.result, op.result));
  if (nans && op.result.real)
    steps.push_back(replaceNaNs(op.result, nans % 2));
  if (steps.size() == 1)
    return step;
  return [steps](Lanes lanes) {
    for (const Step &step : steps)
      step(lanes);
  };
}

} // namespace mlir::air::reference
