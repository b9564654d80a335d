// How the cases of switches fall into one another.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_SWITCHES_H
#define AIRDIALECT_ANALYSIS_SPIRV_SWITCHES_H

#include "mlir/IR/Operation.h"

namespace mlir::air {

/// A block that a switch goes to.
struct SwitchCase {
  Block *block;
  SmallVector<Value> arguments;
  SmallVector<APInt> literals;
  /// The blocks of another case that fall into this one.
  SmallVector<Block *> fallers;
};

/// A switch with a case that falls into another, has several labels, or is the
/// merge block without being the default.
struct IrregularSwitch {
  /// Each comes after the one that falls into it. There are none if no order
  /// does that, or if the switch is not in a flat graph of blocks.
  SmallVector<SwitchCase> cases;
  /// The first of one `spirv.mlir.label` number for each case, which neither
  /// the function nor another switch has.
  uint32_t firstFreeLabel = 0;
};

/// An analysis of a spirv.module.
class SwitchAnalysis {
public:
  explicit SwitchAnalysis(Operation *module);
  /// Null for a switch that is regular or unreachable, and for any other op.
  const IrregularSwitch *lookup(Operation *op) const;

private:
  void analyzeFunction(Operation *function);

  DenseMap<Operation *, IrregularSwitch> switches;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_SPIRV_SWITCHES_H
