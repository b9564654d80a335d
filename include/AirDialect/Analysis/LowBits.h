// The low bits of integers that are known, and with them the alignment of
// offsets. `--print-offset-alignment` shows them.
#ifndef AIRDIALECT_ANALYSIS_LOWBITS_H
#define AIRDIALECT_ANALYSIS_LOWBITS_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// A number that is `residue` modulo 2 to the power of `count`.
struct LowBits {
  /// No alignment that matters needs more bits.
  static constexpr unsigned most = 16;

  LowBits(unsigned count = 0, uint64_t value = 0)
      : count(std::min(count, most)), residue(value & (getModulus() - 1)) {}
  static LowBits ofConstant(uint64_t value) { return {most, value}; }
  bool operator==(const LowBits &) const = default;

  unsigned getModulus() const { return 1 << count; }
  /// The greatest power of two that is known to divide the number plus `plus`.
  unsigned getAlignment(unsigned plus = 0) const {
    return llvm::MinAlign(getModulus(), residue + plus);
  }
  /// The same, with at most this many bits known.
  LowBits truncate(unsigned bits) const {
    return {std::min(count, bits), residue};
  }
  /// The bits on which both agree.
  LowBits join(LowBits other) const {
    return truncate(other.count)
        .truncate(llvm::countr_zero(residue ^ other.residue));
  }

  unsigned count, residue;
};

/// An MLIR analysis of the scalar integers of an entry.
class LowBitsAnalysis {
public:
  explicit LowBitsAnalysis(EntryOp entry);

  LowBits get(Value value) const { return known.lookup(value); }

private:
  /// Nothing while an operand has no fact yet.
  std::optional<LowBits> compute(Operation *op) const;
  /// Each of these returns whether a fact has changed.
  bool join(Value value, LowBits bits);
  bool passOn(Operation *op);

  DenseMap<Value, LowBits> known;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_LOWBITS_H
