// What a module that was fitted to WebGPU asks of a device.
#ifndef AIR_SPIRV_WGSL_NEEDS_H
#define AIR_SPIRV_WGSL_NEEDS_H

#include "AirDialect/Options.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

struct WebGPUNeeds {
  static WebGPUNeeds of(spirv::ModuleOp module);

  /// Each with the first op that needs it.
  std::map<WebGPUFeature, Operation *> features;
  std::map<WebGPULimit, uint64_t> limits;
};

/// WebGPU's name of a storage format; empty if it has none.
std::string getWebGPUFormat(spirv::ImageFormat format);
/// "read", "write" or "read_write", of a storage texture or buffer.
StringRef getWGSLAccess(spirv::GlobalVariableOp variable);
/// "2d", "cube-array" and so on.
std::string getViewDimension(spirv::ImageType image);
/// Empty if the entry is no kernel.
SmallVector<uint32_t, 3> getWorkgroupSize(spirv::ModuleOp module);

} // namespace mlir::air

#endif // AIR_SPIRV_WGSL_NEEDS_H
