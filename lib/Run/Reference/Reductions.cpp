// The operations that reductions and atomics name, and LLVM's reductions.
#include "Run/Reference/Operation.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace mlir::air::reference {

Combiner getCombiner(StringRef name, const Register &like,
                     std::optional<bool> isSigned) {
  name = name == "sum" ? "add" : name == "product" ? "mul" : name;
  bool orders = name == "min" || name == "max";
  if (like.real && (orders || is_contained({"add", "sub", "mul"}, name)))
    return getFloatCombiner(("f" + name).str(), *like.real);
  if (like.real)
    return {};
  if (orders && isSigned)
    return getIntegerCombiner(((*isSigned ? "s" : "u") + name).str(),
                              like.width);
  if (is_contained({"add", "sub", "mul", "and", "or", "xor"}, name))
    return getIntegerCombiner(name, like.width);
  return {};
}

std::optional<Step> decodeVectorReduction(const Operation &op) {
  if (op.isAir() || !op.name.starts_with("llvm.vector.reduce."))
    return std::nullopt;
  Register vector = op.operands.back();
  Combiner combine = vector.real
                         ? getFloatCombiner(op.tokens[1], *vector.real)
                         : getIntegerCombiner(op.tokens[1], vector.width);
  if (!combine)
    return op.refuse();
  // Sums and products of floats have a first value, and keep their order.
  bool hasStart = op.operands.size() > 1,
       rounds = hasStart && op.instruction.hasAllowReassoc();
  return eachScalar(op.result, [=, &machine = op.machine,
                                first = op[0]](unsigned lane, unsigned) {
    Bits total = first.getBits(lane);
    for (unsigned index = !hasStart; index < vector.count; ++index) {
      total = combine(total, vector.getBits(lane, index));
      if (rounds)
        total = encodeFloat(
            *vector.real,
            machine.perturb(decodeFloat(*vector.real, total), vector.real));
    }
    return total;
  });
}

} // namespace mlir::air::reference
