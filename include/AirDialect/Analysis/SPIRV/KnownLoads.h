// Which loads give a value that the function has already.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_KNOWNLOADS_H
#define AIRDIALECT_ANALYSIS_SPIRV_KNOWNLOADS_H

#include "mlir/Pass/AnalysisManager.h"

namespace mlir::air {

/// An analysis of a spirv.module. It follows numbers and addresses at fixed
/// places of a thread's variables, and of buffers that are not coherent.
class KnownLoads {
public:
  KnownLoads(Operation *module, AnalysisManager &analyses);

  /// What the last store or load of that place has, or null. It stays true
  /// while such loads are replaced.
  Value getValue(Operation *load) const;

private:
  DenseMap<Operation *, Operation *> sources;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_SPIRV_KNOWNLOADS_H
