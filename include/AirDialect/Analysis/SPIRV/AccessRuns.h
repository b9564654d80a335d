// Finds the accesses of buffers that may be fused: the legality, not the
// profit.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_ACCESSRUNS_H
#define AIRDIALECT_ANALYSIS_SPIRV_ACCESSRUNS_H

#include "AirDialect/Analysis/SPIRV/Alignment.h"

#include "mlir/Pass/AnalysisManager.h"

#include <deque>

namespace mlir::air {

/// Loads, or stores, of one block at neighbouring addresses. Nothing comes
/// between them that keeps any from moving to where another is.
struct AccessRun {
  /// The accesses of one address, in order. Only loads can be several.
  struct Lane {
    SmallVector<Operation *, 1> accesses;
    /// The position of the first in its block.
    unsigned order;
  };

  /// The first access of the lowest address.
  Operation *front() const { return lanes.front().accesses.front(); }
  unsigned getBytes() const { return laneBytes * lanes.size(); }
  /// At most `count` lanes.
  AccessRun takeFront(unsigned count) const {
    return {lanes.take_front(count), laneBytes, alignment};
  }
  AccessRun dropFront(unsigned count) const {
    return {lanes.drop_front(count), laneBytes, alignment + count * laneBytes};
  }

  /// From the lowest address up, without a gap.
  ArrayRef<Lane> lanes;
  unsigned laneBytes;
  /// That of the lowest address, from all that is known of its neighbours.
  KnownAlignment alignment;
};

/// What `LoadRunAnalysis` and `StoreRunAnalysis` find in a spirv.module. It
/// stays true of the other lanes while the first lanes of runs are replaced.
class AccessRuns {
public:
  /// An access that would continue a run, if not for an op between them.
  struct Interruption {
    Operation *access, *obstacle;
  };

  AccessRuns(const AccessRuns &) = delete;

  /// Each has two lanes or more, and no access is in two.
  ArrayRef<AccessRun> getRuns() const { return runs; }
  /// The rest of a run, if `access` is the first of a lane before its last.
  std::optional<AccessRun> getRunFrom(Operation *access) const;
  ArrayRef<Interruption> getInterruptions() const { return interruptions; }

protected:
  AccessRuns(Operation *module, AnalysisManager &analyses, bool ofStores);

private:
  void addRun(SmallVector<AccessRun::Lane> lanes, unsigned laneBytes,
              KnownAlignment alignment);

  std::deque<SmallVector<AccessRun::Lane>> storage;
  SmallVector<AccessRun> runs;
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
