// What the passes on the air dialect share.
#ifndef AIRDIALECT_TRANSFORMS_ENTRYPASS_H
#define AIRDIALECT_TRANSFORMS_ENTRYPASS_H

#include "AirDialect/Dialect.h"

#include "mlir/Pass/Pass.h"

namespace mlir::air {

/// A pass that works on each entry of the module by itself. An analysis of one
/// is `getChildAnalysis<Analysis, EntryOp>(entry)`.
template <typename Base>
struct EntryPass : Base {
  using Base::Base;
  virtual LogicalResult runOnEntry(EntryOp entry) = 0;

  void runOnOperation() override {
    for (EntryOp entry : llvm::make_early_inc_range(
             this->getOperation().template getOps<EntryOp>()))
      if (failed(runOnEntry(entry)))
        return this->signalPassFailure();
  }
};

/// The error of a pass whose input `earlier`, a pass's flag, has not prepared.
InFlightDiagnostic emitNeedsPass(const Pass &pass, Operation *culprit,
                                 StringRef earlier);

/// Whether `--structurize`, `--limit-loops` or `--resolve-pointers` has nothing
/// left to do.
bool isStructured(EntryOp entry);
bool isLimited(EntryOp entry);
bool isResolved(EntryOp entry);

/// The same of `--gather-mesh-outputs` and `--interlock-accesses`.
inline bool hasGatheredOutputs(EntryOp entry) {
  return (entry.getStage() != Stage::Mesh &&
          entry.getStage() != Stage::Object) ||
         entry.has(Guarantee::GatheredOutputs);
}
inline bool isInterlocked(EntryOp entry) {
  return !entry.getRasterOrder() || entry.has(Guarantee::Interlocked);
}

/// Each of these fails with that error unless its pass has nothing left to do.
LogicalResult requireStructured(const Pass &pass, EntryOp entry);
LogicalResult requireLimited(const Pass &pass, EntryOp entry);
LogicalResult requireResolved(const Pass &pass, EntryOp entry);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_ENTRYPASS_H
