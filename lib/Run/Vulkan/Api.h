// Vulkan's functions, loaded at run time so that the reference and the compiler
// work where there is no Vulkan.
#ifndef AIR_RUN_VULKAN_API_H
#define AIR_RUN_VULKAN_API_H

#include "Run/Execution.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// clang-format off
#define AIR_VULKAN_OBJECT(X, name) X(Create##name) X(Destroy##name)
#define AIR_VULKAN_FUNCTIONS(X)                                                \
  AIR_VULKAN_OBJECT(X, Buffer) AIR_VULKAN_OBJECT(X, BufferView)                \
  AIR_VULKAN_OBJECT(X, CommandPool) AIR_VULKAN_OBJECT(X, Fence)                \
  AIR_VULKAN_OBJECT(X, DebugUtilsMessengerEXT) AIR_VULKAN_OBJECT(X, Device)    \
  AIR_VULKAN_OBJECT(X, Framebuffer) AIR_VULKAN_OBJECT(X, Image)                \
  AIR_VULKAN_OBJECT(X, ImageView) AIR_VULKAN_OBJECT(X, Sampler)                \
  AIR_VULKAN_OBJECT(X, QueryPool) AIR_VULKAN_OBJECT(X, RenderPass)             \
  X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer)            \
  X(BindBufferMemory) X(BindImageMemory) X(CmdBeginRenderPass)                 \
  X(CmdBindIndexBuffer) X(CmdBindPipeline) X(CmdBindVertexBuffers)             \
  X(CmdClearColorImage) X(CmdClearDepthStencilImage) X(CmdCopyBuffer)          \
  X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) X(CmdDraw) X(CmdDrawIndexed) \
  X(CmdEndRenderPass) X(CmdPipelineBarrier) X(CmdResetQueryPool)               \
  X(CmdResolveImage) X(CmdWriteTimestamp) X(DestroyInstance)                   \
  X(EndCommandBuffer) X(EnumerateDeviceExtensionProperties)                    \
  X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferDeviceAddress)          \
  X(GetBufferMemoryRequirements) X(GetDeviceQueue)                             \
  X(GetImageMemoryRequirements) X(GetPhysicalDeviceFeatures2)                  \
  X(GetPhysicalDeviceFormatProperties) X(GetPhysicalDeviceProperties2)         \
  X(GetPhysicalDeviceImageFormatProperties)                                    \
  X(GetPhysicalDeviceMemoryProperties) X(GetQueryPoolResults) X(MapMemory)     \
  X(GetPhysicalDeviceQueueFamilyProperties) X(QueueSubmit) X(WaitForFences)    \
  AIR_VULKAN_OBJECT(X, AccelerationStructureKHR) X(CmdDrawMeshTasksEXT)        \
  X(CmdBuildAccelerationStructuresKHR)                                         \
  X(GetAccelerationStructureBuildSizesKHR)                                     \
  X(GetAccelerationStructureDeviceAddressKHR)
// clang-format on

namespace mlir::air::vulkan {

struct Api {
#define AIR_DECLARE(name) PFN_vk##name vk##name = nullptr;
  AIR_VULKAN_FUNCTIONS(AIR_DECLARE)
#undef AIR_DECLARE
};

inline llvm::Error checked(VkResult result) {
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
    return makeError("Vulkan is out of memory");
  if (result == VK_ERROR_DEVICE_LOST)
    return makeError("the Vulkan device was lost");
  return result < 0
             ? makeError("a Vulkan call failed with VkResult {0}", int(result))
             : llvm::Error(llvm::Error::success());
}

} // namespace mlir::air::vulkan

#endif // AIR_RUN_VULKAN_API_H
