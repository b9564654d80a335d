#ifndef AIR_TRANSFORMS_UTILS_SPIRV_HOISTER_H
#define AIR_TRANSFORMS_UTILS_SPIRV_HOISTER_H

#include "AirDialect/Analysis/SPIRV/ProgramOrder.h"
#include "Analysis/SPIRV/TrailingZeros.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::air {

/// Computes values before `point`, an op that dominates their uses, by copying
/// the ops that they are made of. A copy of a hoister serves a nested block.
class Hoister {
public:
  /// With `readsVariables`, no variable is written between `point` and the
  /// values.
  Hoister(const ProgramOrder &order, Operation *point,
          bool readsVariables = false)
      : order(order), position(*order.getPosition(point)),
        trace(order.getTrace(point->getBlock())),
        readsVariables(readsVariables) {}

  bool canHoist(Value value, unsigned depth = 0);
  Value hoist(OpBuilder &builder, Value value);

  /// With `point` just before `loop`: a value that has the same low bits in
  /// every iteration, or null.
  Value hoistLowBits(OpBuilder &builder, Value value, unsigned bits,
                     const ProgramOrder::Loop &loop, TrailingZeros &zeros,
                     unsigned depth = 0);

private:
  bool canCopy(Operation *op) const;

  const ProgramOrder &order;
  unsigned position, trace;
  bool readsVariables;
  DenseMap<Value, bool> answers;
  IRMapping copies;
};

/// Whether the op may as well run before the branch that leads to it, if
/// nothing is written in between.
bool canLeaveArm(Operation *op);

/// The op before which values are computed once for a loop around `inside`, or
/// null.
Operation *findLoopStart(const ProgramOrder &order,
                         const ProgramOrder::Loop &loop, Operation *inside);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_HOISTER_H
