#ifndef AIR_TRANSFORMS_UTILS_SPIRV_EXPOSEADDRESSES_H
#define AIR_TRANSFORMS_UTILS_SPIRV_EXPOSEADDRESSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::air {

/// Applies the patterns `short-circuit`, `inline-helper` and `known-load` to
/// what the addresses and bounds tests of a spirv.module are made of.
/// `analyses` are that module's, and stay valid.
void exposeAddresses(const Pass &pass, Operation *module,
                     AnalysisManager analyses);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_EXPOSEADDRESSES_H
