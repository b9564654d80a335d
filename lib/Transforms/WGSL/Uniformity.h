// WGSL's uniformity analysis, as far as barriers need it.
#ifndef AIR_TRANSFORMS_WGSL_UNIFORMITY_H
#define AIR_TRANSFORMS_WGSL_UNIFORMITY_H

#include "SPIRV/Queries.h"

namespace mlir::air {

/// The branches that a barrier depends on, and that WGSL would object to.
struct DoubtfulBranches {
  /// Their conditions depend on which thread asks.
  SmallVector<Operation *> varying;
  /// Only WGSL takes theirs to, since they come from memory that is written.
  SmallVector<Operation *> suspect;
};

/// Fails, after an error, if WGSL cannot say the control flow.
FailureOr<DoubtfulBranches> findDoubtfulBranches(spirv::ModuleOp module);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_WGSL_UNIFORMITY_H
