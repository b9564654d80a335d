#include "AirDialect/Dialect/Convergence.h"

#include "AirDialect/Dialect/Convergence.cpp.inc"

namespace mlir::air {

bool isConvergent(Operation *op) {
  if (op->hasTrait<Convergent>())
    return true;
  auto conditional = dyn_cast<ConditionallyConvergent>(op);
  return conditional && conditional.isConvergent();
}

} // namespace mlir::air
