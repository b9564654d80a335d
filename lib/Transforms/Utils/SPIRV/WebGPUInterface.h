#ifndef AIR_TRANSFORMS_UTILS_SPIRV_WEBGPUINTERFACE_H
#define AIR_TRANSFORMS_UTILS_SPIRV_WEBGPUINTERFACE_H

#include "SPIRV/Queries.h"

namespace mlir::air {

/// Gives execution modes and builtins WebGPU's forms.
LogicalResult fitInterfaceToWebGPU(spirv::ModuleOp module);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_WEBGPUINTERFACE_H
