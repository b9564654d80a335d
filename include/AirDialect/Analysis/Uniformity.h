// Which values are the same for all threads of a threadgroup, or of a
// SIMD-group.
#ifndef AIRDIALECT_ANALYSIS_UNIFORMITY_H
#define AIRDIALECT_ANALYSIS_UNIFORMITY_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// An analysis of a structured entry; `--print-uniformity` shows its answers.
/// Before `--resolve-pointers` it finds fewer loads to be uniform.
class UniformityAnalysis {
public:
  explicit UniformityAnalysis(EntryOp entry)
      : UniformityAnalysis(entry, Scope::Threadgroup) {}
  UniformityAnalysis(EntryOp entry, Scope among);

  /// Whether all threads have one value here. That stays true if threads that
  /// skip its block are made to run it, with their effects masked.
  bool isUniform(Value value) const { return !divergent.contains(value); }

  /// Whether all threads that reach an if or a loop take one way through it.
  bool hasUniformControl(Operation *op) const;

private:
  DenseSet<Value> divergent;
};

/// Whether a thread may run the op where it would not have.
bool mayRunUnmasked(Operation *op);

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_UNIFORMITY_H
