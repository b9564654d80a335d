// What an op of the SPIR-V dialect may do to memory, through calls too.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_EFFECTS_H
#define AIRDIALECT_ANALYSIS_SPIRV_EFFECTS_H

#include "mlir/IR/SymbolTable.h"

namespace mlir::air {

/// Whether `op` has no region, and only computes its results from its operands.
bool isPureInstruction(Operation *op);
/// Whether `op` is a plain load of an input, a uniform or a push constant.
bool readsConstantMemory(Operation *op);
/// Whether the pointer leads into memory that no other thread sees.
bool isOwnMemory(Value pointer);
/// Whether a load or store is volatile, or synchronizes in some other way.
bool isOrdered(Operation *access, const SymbolTable &symbols);

struct Effects {
  bool readsBuffers = false;
  /// Also if it lets the stores of other threads be seen, or ends the thread.
  bool writesBuffers = false;
  /// The thread's own memory: through its operands, or by a variable's name.
  bool writesOperands = false, writesPrivate = false;
};

/// An analysis of a spirv.module.
class EffectAnalysis {
public:
  explicit EffectAnalysis(Operation *module) : symbols(module) {}

  /// Those of the op itself, and not of the ops in its regions.
  Effects get(Operation *op, unsigned depth = 0);
  const SymbolTable &getSymbols() const { return symbols; }

private:
  Effects getOfCall(Operation *function, unsigned depth);

  SymbolTable symbols;
  DenseMap<Operation *, Effects> functions;
  DenseSet<const void *> pureClasses;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_SPIRV_EFFECTS_H
