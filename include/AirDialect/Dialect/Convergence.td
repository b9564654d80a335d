// How an op says that it depends on which threads run it together.
#ifndef AIRDIALECT_DIALECT_CONVERGENCE_TD
#define AIRDIALECT_DIALECT_CONVERGENCE_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

// The op may not be moved to, or merged with one at, a place that other threads reach.
def Air_Convergent : NativeOpTrait<"Convergent"> {
  let cppNamespace = "::mlir::air";
}

def Air_ConditionallyConvergent : OpInterface<"ConditionallyConvergent"> {
  let cppNamespace = "::mlir::air";
  let description = "An op whose operands and attributes say whether it is convergent.";
  let methods = [InterfaceMethod<"Whether this op is convergent.", "bool", "isConvergent">];
}

def Air_ActiveThreads : Resource<"::mlir::air::ActiveThreads">;

// An exchange of values between threads. It touches no memory, so it is dead if unused.
def Air_Exchange : TraitList<[Air_Convergent, MemoryEffects<[MemRead<Air_ActiveThreads>]>]>;

#endif // AIRDIALECT_DIALECT_CONVERGENCE_TD
