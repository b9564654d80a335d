#ifndef AIR_TARGET_MSL_MSLSTANDIN_H
#define AIR_TARGET_MSL_MSLSTANDIN_H

#include "SPIRV/MetalInterface.h"
#include "Target/MSL/MSLCompiler.h"

namespace mlir::air {

/// A compiler whose output can take the place of the Metal function that
/// `module` was lowered from.
std::unique_ptr<MSLCompiler> createStandIn(const SPIRVBinary &binary,
                                           const MSLHints &hints,
                                           spirv::ModuleOp module,
                                           const Reflection &reflection);

cross::MSLConstexprSampler getConstexprSampler(const Resource &resource);

} // namespace mlir::air

#endif // AIR_TARGET_MSL_MSLSTANDIN_H
