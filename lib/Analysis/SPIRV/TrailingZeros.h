#ifndef AIR_ANALYSIS_SPIRV_TRAILINGZEROS_H
#define AIR_ANALYSIS_SPIRV_TRAILINGZEROS_H

#include "mlir/IR/Value.h"

namespace mlir::air {

/// Whether the value comes from a buffer or a specialization constant, and not
/// from a thread's position.
bool isFromHost(Value value);

/// How many low bits of a value are zero, through loops and function variables.
class TrailingZeros {
public:
  /// If it `hopes`, the sizes and offsets that the host gives count as round.
  explicit TrailingZeros(bool hopes = false) : hopes(hopes) {}

  unsigned get(Value value);

private:
  unsigned evaluate(Value value, ArrayRef<Value> sources) const;

  bool hopes;
  DenseMap<Value, unsigned> known;
};

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_TRAILINGZEROS_H
