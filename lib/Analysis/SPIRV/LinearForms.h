#ifndef AIR_ANALYSIS_SPIRV_LINEARFORMS_H
#define AIR_ANALYSIS_SPIRV_LINEARFORMS_H

#include "AirDialect/SPIRV/Instructions.h"
#include "Analysis/SPIRV/TrailingZeros.h"
#include "Analysis/SPIRV/ValueNumbers.h"

namespace mlir::air {

/// A sum of multiples of unknown numbers and a constant, modulo a power of two.
struct LinearForm {
  /// Pairs of an unknown's value number and its factor, sorted.
  SmallVector<std::pair<unsigned, uint64_t>, 4> terms;
  uint64_t constant = 0;

  /// Adds `other * factor`, and keeps the low `bits`.
  void add(const LinearForm &other, uint64_t factor, unsigned bits);
  void appendTerms(SmallVectorImpl<uint64_t> &key) const;
};

class LinearForms {
public:
  explicit LinearForms(ValueNumbers &numbers) : numbers(numbers) {}

  /// A form that has the same low `bits` as `value`. The fewer bits matter, the
  /// more shifts and casts it can see through.
  LinearForm get(Value value, unsigned bits, unsigned depth = 0);
  /// The trailing zeros of a form without its constant.
  unsigned getTermZeros(const LinearForm &form) const;

private:
  std::optional<LinearForm> expand(Operation *op, unsigned bits,
                                   unsigned depth);
  std::optional<LinearForm> expandWithConstant(spv::Op opcode, Value value,
                                               uint64_t constant, unsigned bits,
                                               unsigned depth);
  LinearForm scale(Value value, uint64_t factor, unsigned bits, unsigned depth);
  LinearForm shiftRight(Value value, unsigned amount, bool isSigned,
                        unsigned bits, unsigned depth);

  ValueNumbers &numbers;
  TrailingZeros trailingZeros;
  DenseMap<std::pair<Value, unsigned>, LinearForm> forms;
  DenseMap<unsigned, unsigned> unknownZeros;
};

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_LINEARFORMS_H
