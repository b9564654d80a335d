#include "Dialect/TileSupport.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Toolchain.h"

namespace mlir::air {

llvm::StringRef findLackForTiles(const Options &options) {
  const DeviceProfile *device = options.getDevice();
  if (!AIR_HAS_COOPERATIVE_MATRICES)
    return "a build with later Khronos headers";
  if (!device || device->matrixShapes.empty())
    return "a --device-profile that lists a shape";
  for (llvm::StringRef name : {"VK_KHR_cooperative_matrix", "cooperativeMatrix",
                               "computeFullSubgroups", "vulkanMemoryModel",
                               "vulkanMemoryModelDeviceScope"})
    if (!device->has(name))
      return name;
  if (device->minorVersion < 2 && !device->has("VK_KHR_vulkan_memory_model"))
    return "VK_KHR_vulkan_memory_model";
  // Emulated SIMD-groups are rows of whole subgroups, and cannot be less.
  if ((options.emulatesSimdGroups() ? device->subgroupSize
                                    : options.subgroupSize) > 32)
    return "subgroups of at most 32 lanes";
  if (options.groupSize && (*options.groupSize)[0] % 32)
    return "groups whose width is a multiple of 32";
  return {};
}

bool Options::multipliesTiles() const {
  return cooperativeMatrices != false && findLackForTiles(*this).empty();
}

} // namespace mlir::air
