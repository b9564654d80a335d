// The host's device: its functions, what it offers, and objects made on it.
#ifndef AIR_VULKANHELPER_DEVICE_H
#define AIR_VULKANHELPER_DEVICE_H

#include "air-c/AirVulkan.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

// clang-format off
#define AIR_HELPER_OBJECT(X, name) X(Create##name) X(Destroy##name)
#define AIR_HELPER_FUNCTIONS(X)                                                \
  AIR_HELPER_OBJECT(X, Buffer) AIR_HELPER_OBJECT(X, DescriptorPool)            \
  AIR_HELPER_OBJECT(X, DescriptorSetLayout) AIR_HELPER_OBJECT(X, Sampler)      \
  AIR_HELPER_OBJECT(X, PipelineLayout) AIR_HELPER_OBJECT(X, ShaderModule)      \
  X(AllocateDescriptorSets) X(AllocateMemory) X(BindBufferMemory)              \
  X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdDispatch)                   \
  X(CmdPushConstants) X(CreateComputePipelines) X(CreateGraphicsPipelines)     \
  X(DestroyPipeline) X(FreeMemory) X(GetBufferMemoryRequirements)              \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties2)         \
  X(MapMemory) X(UpdateDescriptorSets)
// clang-format on

namespace air::helper {

/// Thrown inside the library; `guard` turns it into a status.
struct Failure {
  AirVkStatus status;
  std::string message;
};

inline std::string toText(std::string text) { return text; }
inline std::string toText(uint64_t number) { return std::to_string(number); }

template <typename... Parts>
[[noreturn]] void fail(AirVkStatus status, const Parts &...parts) {
  throw Failure{status, (toText(parts) + ...)};
}

void check(VkResult result);
AirVkStatus guard(const std::function<void()> &body);

/// A caller built against another release has a shorter or a longer struct.
template <typename Info>
Info readInfo(const Info *given, const char *name) {
  if (!given || !given->size)
    fail(AIR_VK_INVALID, "expected an ", name, " with its size");
  Info info = {};
  std::memcpy(&info, given, std::min(given->size, sizeof(Info)));
  return info;
}

template <typename Item>
std::span<const Item> readList(const Item *items, size_t count,
                               const char *name) {
  if (count && !items)
    fail(AIR_VK_INVALID, name, " is null, though its count is ", count);
  return {items, count};
}

VkShaderStageFlagBits getStageFlag(const AirReflection &shader);

inline bool needsFeature(const AirReflection &shader, std::string_view name) {
  return std::count(shader.features, shader.features + shader.featureCount,
                    name);
}

struct Device {
  explicit Device(const AirVkDevice &info);

  bool has(std::string_view name) const { return enabled.contains(name); }
  /// Fails if the shader needs a feature, an extension or subgroups that the
  /// device lacks.
  void checkNeeds(const AirReflection &shader, uint32_t spirvVersion) const;
  /// Whether the pipeline must ask for the shader's subgroup size.
  bool requiresSubgroupSize(const AirReflection &shader) const;

#define AIR_DECLARE(name) PFN_vk##name vk##name = nullptr;
  AIR_HELPER_FUNCTIONS(AIR_DECLARE)
#undef AIR_DECLARE
  VkDevice handle;
  VkPhysicalDeviceLimits limits;
  VkPhysicalDeviceMemoryProperties memory;
  VkPhysicalDeviceMeshShaderPropertiesEXT meshes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT};

private:
  void checkCapability(const AirReflection &shader,
                       std::string_view name) const;

  std::set<std::string, std::less<>> enabled;
  uint32_t apiVersion;
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceFloatControlsProperties floats{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
};

/// Vulkan objects that are destroyed together.
class Objects {
public:
  explicit Objects(const Device &device) : vk(device) {}
  Objects(const Objects &) = delete;
  ~Objects();

  template <typename Handle, typename Info>
  Handle create(VkResult (*create)(VkDevice, const Info *,
                                   const VkAllocationCallbacks *, Handle *),
                void (*destroy)(VkDevice, Handle,
                                const VkAllocationCallbacks *),
                const Info &info) {
    Handle handle;
    check(create(vk.handle, &info, nullptr, &handle));
    own(destroy, handle);
    return handle;
  }
  template <typename Destroy, typename Handle>
  void own(Destroy destroy, Handle handle) {
    destructors.push_back(
        [=, device = vk.handle] { destroy(device, handle, nullptr); });
  }
  /// A buffer with these contents, which shaders only read.
  AirVkBinding createBuffer(const void *bytes, size_t size);

private:
  const Device &vk;
  std::vector<std::function<void()>> destructors;
};

inline uint64_t alignUp(uint64_t size, uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

} // namespace air::helper

#endif // AIR_VULKANHELPER_DEVICE_H
