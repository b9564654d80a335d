// How an op says that it depends on which threads run it together.
#ifndef AIRDIALECT_DIALECT_CONVERGENCE_H
#define AIRDIALECT_DIALECT_CONVERGENCE_H

#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "AirDialect/Dialect/Convergence.h.inc"

namespace mlir::air {

/// The trait of ops that are convergent whatever their operands.
template <typename ConcreteOp>
struct Convergent : OpTrait::TraitBase<ConcreteOp, Convergent> {};

/// The threads that run an op together. Convergent ops read it, so that a pass
/// which knows only effects keeps them in their blocks.
struct ActiveThreads : SideEffects::Resource::Base<ActiveThreads> {
  StringRef getName() final { return "ActiveThreads"; }
};

/// Whether what the op itself does depends on which threads run it together.
bool isConvergent(Operation *op);

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_CONVERGENCE_H
