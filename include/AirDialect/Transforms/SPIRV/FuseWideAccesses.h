// The patterns of --fuse-wide-loads and --fuse-wide-stores.
//
// The passes offer their patterns the first access of each lane of a run, from
// the lowest address up. A pattern gets the rest of the run from
// `AccessRuns::getRunFrom`, and may replace any number of its first lanes.
#ifndef AIRDIALECT_TRANSFORMS_SPIRV_FUSEWIDEACCESSES_H
#define AIRDIALECT_TRANSFORMS_SPIRV_FUSEWIDEACCESSES_H

#include "AirDialect/Analysis/SPIRV/KnownLoads.h"
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/SPIRV/InlineHelpers.h"
#include "AirDialect/Transforms/SPIRV/WideAccess.h"

namespace mlir::air {

/// These add `short-circuit` and `known-load`. Both passes first apply them,
/// and `inline-helper`, to the parts of addresses and bounds tests.
void populateShortCircuitPatterns(RewritePatternSet &patterns);
void populateKnownLoadPatterns(RewritePatternSet &patterns,
                               const KnownLoads &loads);

/// Adds those of `guarded-loads`, `tested-loads`, `aligned-loads` and
/// `packed-loads` that `options` call for. The patterns refer to each argument.
void populateFuseWideLoadsPatterns(RewritePatternSet &patterns,
                                   const LoadRunAnalysis &runs,
                                   WideAccessBuilder &builder,
                                   const Options &options);

/// The same, for stores.
void populateFuseWideStoresPatterns(RewritePatternSet &patterns,
                                    const StoreRunAnalysis &runs,
                                    WideAccessBuilder &builder,
                                    const Options &options);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_SPIRV_FUSEWIDEACCESSES_H
