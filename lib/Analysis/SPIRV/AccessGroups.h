#ifndef AIR_ANALYSIS_SPIRV_ACCESSGROUPS_H
#define AIR_ANALYSIS_SPIRV_ACCESSGROUPS_H

#include "AirDialect/Analysis/SPIRV/AccessRuns.h"

namespace mlir::air {

/// Accesses of one size, base and epoch.
struct AccessGroup {
  struct Member {
    Operation *op;
    int64_t offset;
    unsigned pointer, order, trace;
    SmallVector<Proviso, 0> provisos;
    /// Null unless the access may move out of its arm.
    Guard guard;
  };

  unsigned laneBytes, lastObstacle;
  /// Whether it takes a stride to be 1. Its members are in another group too.
  bool isDense;
  SmallVector<Member> members;
  /// Of the base. What an access declares holds only in its own trace.
  KnownAlignment proved;
  llvm::SmallMapVector<unsigned, KnownAlignment, 2> baseAlignments;
};

/// Splits the loads, or the stores, of a spirv.module into groups, and notes
/// the obstacles between neighbours.
SmallVector<AccessGroup, 0>
findGroups(Operation *module, AnalysisManager &analyses, bool ofStores,
           SmallVectorImpl<AccessRuns::Interruption> &interruptions);

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_ACCESSGROUPS_H
