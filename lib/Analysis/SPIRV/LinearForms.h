#ifndef AIR_ANALYSIS_SPIRV_LINEARFORMS_H
#define AIR_ANALYSIS_SPIRV_LINEARFORMS_H

#include "AirDialect/Analysis/SPIRV/Alignment.h"
#include "AirDialect/SPIRV/Instructions.h"
#include "Analysis/SPIRV/TrailingZeros.h"
#include "Analysis/SPIRV/ValueNumbers.h"

namespace mlir::air {

/// A sum of multiples of unknown numbers and a constant, modulo a power of two.
struct LinearForm {
  /// Pairs of an unknown's value number and its factor, sorted.
  SmallVector<std::pair<unsigned, uint64_t>, 4> terms;
  uint64_t constant = 0;
  /// The sums that the form takes not to have wrapped.
  SmallVector<Proviso, 0> provisos;

  /// Adds `other * factor`, and keeps the low `bits`.
  void add(const LinearForm &other, uint64_t factor, unsigned bits);
  void appendTerms(SmallVectorImpl<uint64_t> &key) const;
};

class LinearForms {
public:
  /// With `hasProvisos`, a constant is taken out of an extension even where the
  /// sum inside may wrap.
  LinearForms(ValueNumbers &numbers, TrailingZeros &trailingZeros,
              bool hasProvisos)
      : numbers(numbers), trailingZeros(trailingZeros),
        hasProvisos(hasProvisos) {}

  /// Has the forms that are made from now on take the value to be 1.
  void assumeOne(Value value) { ones.insert(value); }

  /// A form that has the same low `bits` as `value`. The fewer bits matter, the
  /// more shifts and casts it can see through.
  LinearForm get(Value value, unsigned bits, unsigned depth = 0);
  /// The trailing zeros of a form without its constant.
  unsigned getTermZeros(const LinearForm &form) const;

private:
  std::optional<LinearForm> expand(Operation *op, unsigned bits,
                                   unsigned depth);
  std::optional<LinearForm> expandWithConstant(spv::Op opcode,
                                               OpOperand &operand,
                                               uint64_t constant, unsigned bits,
                                               unsigned depth);
  LinearForm scale(Value value, uint64_t factor, unsigned bits, unsigned depth);
  LinearForm shiftRight(OpOperand &operand, unsigned amount, bool isSigned,
                        unsigned bits, unsigned depth);

  ValueNumbers &numbers;
  TrailingZeros &trailingZeros;
  bool hasProvisos;
  DenseSet<Value> ones;
  DenseMap<std::pair<Value, unsigned>, LinearForm> forms;
  DenseMap<unsigned, unsigned> unknownZeros;
};

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_LINEARFORMS_H
