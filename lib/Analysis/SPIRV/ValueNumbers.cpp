// Value numbering that leaves the IR as it is. Pure ops of equal operands get
// one number, and so do loads of memory that never changes.
#include "Analysis/SPIRV/ValueNumbers.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

Value ValueNumbers::simplify(Value value) const {
  // Some translators keep integers in registers of floats.
  Value inner = value;
  for (unsigned depth = 0;
       depth < maxDepth && getOpcode(inner) == spv::OpBitcast; ++depth) {
    inner = inner.getDefiningOp()->getOperand(0);
    if (inner.getType().isInteger() && value.getType().isInteger())
      value = inner;
  }
  return equals.lookup_or(value, value);
}

unsigned ValueNumbers::get(ArrayRef<uint64_t> key) {
  if (auto found = keys.find(key); found != keys.end())
    return found->second;
  unsigned number = keys.size();
  return keys[key.copy(keyStorage)] = number;
}

unsigned ValueNumbers::get(Value value, unsigned depth) {
  if (Value simpler = simplify(value))
    value = simpler;
  if (auto found = numbers.find(value); found != numbers.end())
    return found->second;
  auto identity = [](auto handle) {
    return reinterpret_cast<uint64_t>(handle.getAsOpaquePointer());
  };
  SmallVector<uint64_t, 8> key = {identity(value)};
  Operation *op = value.getDefiningOp();
  if (op && depth < maxDepth && op->getNumResults() == 1 &&
      (isPureInstruction(op) || readsConstantMemory(op))) {
    key = {identity(op->getName()), identity(value.getType()),
           identity(op->getAttrDictionary())};
    for (Value operand : op->getOperands())
      key.push_back(get(operand, depth + 1));
  }
  unsigned number = get(key);
  return numbers[value] = number;
}

} // namespace mlir::air
