// What can be known of the integers that addresses are made of.
#ifndef AIR_ANALYSIS_SPIRV_INTEGERS_H
#define AIR_ANALYSIS_SPIRV_INTEGERS_H

#include "SPIRV/Queries.h"

namespace mlir::air {

/// The variable, parameter or other value that a pointer is derived from.
Value getRootPointer(Value pointer);

/// How many low bits of a value are zero, through loops and function variables.
class TrailingZeros {
public:
  unsigned get(Value value);

private:
  SmallVector<Value> getSources(Value value);
  unsigned evaluate(Value value, ArrayRef<Value> sources) const;

  DenseMap<Value, unsigned> known;
};

/// Gives equal numbers to values that are certainly equal.
class ValueNumbers {
public:
  /// Call these for a block and its ops in order, to see through its loads.
  void enterBlock();
  void visit(Operation *op);

  /// The stored or earlier value that a load gives; otherwise `value`.
  Value forward(Value value) const;
  unsigned get(Value value, unsigned depth = 0);
  /// The number for any other description.
  unsigned get(ArrayRef<uint64_t> key);

private:
  uint64_t &getVersion(Value pointer);

  DenseMap<Value, unsigned> numbers;
  DenseMap<ArrayRef<uint64_t>, unsigned> keys;
  llvm::BumpPtrAllocator keyStorage;
  DenseMap<Value, Value> forwarded;
  /// What a pointer held in a version of its memory. Each function variable has
  /// versions of its own; all other memory shares those of the null value.
  DenseMap<std::pair<unsigned, uint64_t>, Value> contents;
  DenseMap<Value, uint64_t> versions;
  uint64_t lastVersion = 0;
};

/// A sum of multiples of unknown numbers and a constant, modulo a power of two.
struct Linear {
  /// Pairs of an unknown and its factor, sorted.
  SmallVector<std::pair<unsigned, uint64_t>, 4> terms;
  uint64_t constant = 0;

  /// Adds `other * factor`, and keeps the low `bits`.
  void add(const Linear &other, uint64_t factor, unsigned bits);
  void appendTerms(SmallVectorImpl<uint64_t> &key) const;
};

class LinearForms {
public:
  explicit LinearForms(ValueNumbers &numbers) : numbers(numbers) {}

  /// A form that has the same low `bits` as `value`. The fewer bits matter, the
  /// more shifts and casts it can see through.
  Linear get(Value value, unsigned bits, unsigned depth = 0);
  /// The trailing zeros of a form without its constant.
  unsigned getTermZeros(const Linear &form) const;

private:
  std::optional<Linear> expand(Operation *op, unsigned bits, unsigned depth);
  Linear shiftRight(Value value, unsigned amount, bool isSigned, unsigned bits,
                    unsigned depth);

  ValueNumbers &numbers;
  TrailingZeros trailingZeros;
  DenseMap<std::pair<Value, unsigned>, Linear> forms;
  DenseMap<unsigned, unsigned> unknownZeros;
};

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_INTEGERS_H
