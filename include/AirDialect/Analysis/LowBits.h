// The low bits of integers that are known, and with them alignments.
#ifndef AIRDIALECT_ANALYSIS_LOWBITS_H
#define AIRDIALECT_ANALYSIS_LOWBITS_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// A number that is `residue` modulo 2 to the power of `count`.
struct LowBits {
  static constexpr unsigned most = 16;
  LowBits(unsigned count = 0, uint64_t value = 0)
      : count(std::min(count, most)), residue(value & (getModulus() - 1)) {}
  bool operator==(const LowBits &) const = default;

  unsigned getModulus() const { return 1 << count; }
  unsigned getAlignment(unsigned plus = 0) const {
    return llvm::MinAlign(getModulus(), residue + plus);
  }

  unsigned count, residue;
};

class LowBitsAnalysis {
public:
  explicit LowBitsAnalysis(ArrayRef<Operation *> ops);
  LowBits get(Value value) const { return known.lookup(value); }

private:
  /// Nothing while an operand has no value yet.
  std::optional<LowBits> compute(Operation *op) const;
  bool merge(Value value, LowBits bits);

  DenseMap<Value, LowBits> known;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_LOWBITS_H
