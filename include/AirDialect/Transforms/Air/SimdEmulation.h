// The patterns of `--emulate-simd-groups`.
#ifndef AIRDIALECT_TRANSFORMS_AIR_SIMDEMULATION_H
#define AIRDIALECT_TRANSFORMS_AIR_SIMDEMULATION_H

#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

/// A word of threadgroup memory for each thread, through which the lanes of a
/// SIMD-group exchange values.
struct SimdScratch {
  /// Adds the memory, and the values below, to the top of the entry.
  static SimdScratch create(EntryOp entry);

  /// Puts `value` in this thread's word. The whole group must get here.
  void publish(Term value) const;
  /// What a lane of this SIMD-group has published.
  Term read(Term lane, Type type) const;

  Value memory;
  /// The indices in the threadgroup of this thread and of its lane zero.
  Value thread, first;
  /// The lanes of this SIMD-group: the last one may have fewer than 32.
  Value lanes;
};

/// Lowers SIMD-group operations that the whole threadgroup reaches, and to
/// which inactive lanes give a value that changes nothing.
void populateEmulateSimdGroupsPatterns(RewritePatternSet &patterns,
                                       const SimdScratch &scratch);

/// Merges barriers that have only arithmetic between them.
void populateMergeBarriersPatterns(RewritePatternSet &patterns);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_AIR_SIMDEMULATION_H
