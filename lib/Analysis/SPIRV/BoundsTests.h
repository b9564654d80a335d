#ifndef AIR_ANALYSIS_SPIRV_BOUNDSTESTS_H
#define AIR_ANALYSIS_SPIRV_BOUNDSTESTS_H

#include "Analysis/SPIRV/LinearForms.h"

namespace mlir::air {

/// Provisos that all hold exactly if the guard's arm runs.
SmallVector<Proviso, 0>
splitCondition(const Guard &guard, ValueNumbers &numbers, LinearForms &forms);

/// Tells `numbers` of the positions that are clamped for a guarded block alone,
/// and that its guard says to need no clamping.
void noteConfinedValues(Block *arm, ValueNumbers &numbers);

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_BOUNDSTESTS_H
