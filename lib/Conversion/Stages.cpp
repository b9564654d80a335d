#include "Conversion/Stages.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Dialect/Interface.h"
#include "air-c/AirReflection.h"

namespace mlir::air {

static StringRef findInArgument(Value argument, const Options &options) {
  if (argument.use_empty())
    return "";
  if (isArrayedInput(argument))
    return "per-vertex values";
  if (getRole<ColorInputAttr>(argument) && isHandle(argument.getType()))
    return "imageblocks";
  // Metal has no such slots.
  auto buffer = getRole<BufferAttr>(argument);
  if (!buffer || !options.has(Capability::MetalInterface))
    return "";
  return buffer.getSlot() == AIR_SLOT_IMAGEBLOCK   ? "imageblocks"
         : buffer.getSlot() == AIR_SLOT_CANDIDATES ? "intersection functions"
                                                   : "";
}

/// Empty unless the entry has something that only Vulkan's lowering does.
static StringRef findVulkanFeature(EntryOp entry, const Options &options) {
  if (entry.getStage() == Stage::Object || entry.getStage() == Stage::Mesh)
    return "object and mesh functions";
  if (entry.getPatch() ||
      (entry.getNumResults() && getResultRole<PatchValueAttr>(entry, 0)))
    return "tessellation";
  for (Value argument : entry.getArguments())
    if (StringRef found = findInArgument(argument, options); !found.empty())
      return found;
  if (entry.getRasterOrder())
    return "raster order groups";
  return listOpsOf<RayQueryOp>(entry).empty() ? "" : "ray tracing";
}

LogicalResult checkStage(EntryOp entry, const Options &options) {
  if (options.target == Target::Vulkan11 &&
      (entry.getStage() == Stage::Object || entry.getStage() == Stage::Mesh ||
       (entry.getStage() == Stage::Fragment && !options.perPrimitive.empty())))
    return emitError(entry.getLoc(), "object and mesh functions need "
                                     "VK_EXT_mesh_shader, and Vulkan 1.2");
  if (options.has(Capability::VulkanInterface))
    return success();
  StringRef feature = findVulkanFeature(entry, options);
  if (feature.empty())
    return success();
  return emitError(entry.getLoc(), options.has(Capability::MetalInterface)
                                       ? "MSL is not written for "
                                       : "WebGPU has no ")
         << feature;
}

} // namespace mlir::air
