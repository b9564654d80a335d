// Finds the accesses of buffers that may be fused: the legality, not the
// profit.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_ACCESSRUNS_H
#define AIRDIALECT_ANALYSIS_SPIRV_ACCESSRUNS_H

#include "AirDialect/Analysis/SPIRV/Alignment.h"

#include "mlir/Pass/AnalysisManager.h"

#include <deque>

namespace mlir::air {

/// Loads, or stores, of one trace at neighbouring addresses. Nothing comes
/// between them that keeps any from moving to where another is.
struct AccessRun {
  /// The accesses of one address, in order. Only loads can be several.
  struct Lane {
    /// Where the first stands in the trace: itself, or its guard.
    Operation *getStart() const {
      return guard ? guard.start : accesses.front();
    }

    SmallVector<Operation *, 1> accesses;
    /// The position of that start.
    unsigned order;
    /// Null unless each access is in the arm of a branch of the trace.
    Guard guard;
    /// Those of the guard and of the address.
    SmallVector<Proviso, 0> provisos;
  };

  /// The first access of the lowest address.
  Operation *front() const { return lanes.front().accesses.front(); }
  unsigned getBytes() const { return laneBytes * lanes.size(); }
  /// At most `count` lanes.
  AccessRun takeFront(unsigned count) const {
    AccessRun front = *this;
    front.lanes = lanes.take_front(count);
    return front;
  }
  AccessRun dropFront(unsigned count) const {
    return {lanes.drop_front(count),
            laneBytes,
            alignment + count * laneBytes,
            likelyAlignment + count * laneBytes,
            trace,
            lastObstacle};
  }
  bool isOfStores() const;
  /// The lane whose place a wide access takes: the first load or the last
  /// store.
  const Lane &getAnchor() const;
  /// The most lanes at the front that have no guard, and are surely neighbours.
  AccessRun takeCertain() const;

  /// From the lowest address up, without a gap.
  ArrayRef<Lane> lanes;
  unsigned laneBytes;
  /// That of the lowest address, from all that is known of its neighbours.
  KnownAlignment alignment, likelyAlignment;
  unsigned trace;
  /// The position of the last op that its loads cannot move above.
  unsigned lastObstacle;
};

/// What `LoadRunAnalysis` and `StoreRunAnalysis` find in a spirv.module. It
/// stays true of the other lanes while the first lanes of runs are replaced.
class AccessRuns {
public:
  /// An access that would continue a run, if not for an op between them, or
  /// for control flow if that is null.
  struct Interruption {
    Operation *access, *obstacle;
  };

  AccessRuns(const AccessRuns &) = delete;

  /// In the order of their anchors. Each has two lanes or more, and no access
  /// is in two.
  ArrayRef<AccessRun> getRuns() const { return runs; }
  /// Those whose anchors come after a position.
  ArrayRef<AccessRun> getRunsAfter(unsigned position) const {
    return ArrayRef(runs).drop_front(llvm::upper_bound(anchors, position) -
                                     anchors.begin());
  }
  /// The rest of a run, if `access` is the first of a lane before its last.
  std::optional<AccessRun> getRunFrom(Operation *access) const;
  ArrayRef<Interruption> getInterruptions() const { return interruptions; }

protected:
  AccessRuns(Operation *module, AnalysisManager &analyses, bool ofStores);

private:
  std::deque<SmallVector<AccessRun::Lane>> storage;
  SmallVector<AccessRun> runs;
  SmallVector<unsigned> anchors;
  DenseMap<Operation *, AccessRun> rests;
  SmallVector<Interruption> interruptions;
};

struct LoadRunAnalysis : AccessRuns {
  LoadRunAnalysis(Operation *module, AnalysisManager &analyses)
      : AccessRuns(module, analyses, /*ofStores=*/false) {}
};

struct StoreRunAnalysis : AccessRuns {
  StoreRunAnalysis(Operation *module, AnalysisManager &analyses)
      : AccessRuns(module, analyses, /*ofStores=*/true) {}
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_SPIRV_ACCESSRUNS_H
