#ifndef AIR_ANALYSIS_SPIRV_VALUENUMBERS_H
#define AIR_ANALYSIS_SPIRV_VALUENUMBERS_H

#include "mlir/IR/Value.h"

namespace mlir::air {

/// Gives equal numbers to values that are certainly equal.
class ValueNumbers {
public:
  /// A longer chain of ops counts as unknown, which keeps the work linear.
  static constexpr unsigned maxDepth = 48;

  /// Wherever `value` is used it equals `other`, or zero if that is null.
  void noteEqual(Value value, Value other) { equals[value] = other; }
  /// The simplest value that is known to be equal; null for such a zero.
  Value simplify(Value value) const;

  unsigned get(Value value, unsigned depth = 0);
  /// The number for any other description.
  unsigned get(ArrayRef<uint64_t> key);

private:
  DenseMap<Value, unsigned> numbers;
  DenseMap<ArrayRef<uint64_t>, unsigned> keys;
  llvm::BumpPtrAllocator keyStorage;
  DenseMap<Value, Value> equals;
};

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_VALUENUMBERS_H
