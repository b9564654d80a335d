// What the handles of air-c/AirVulkan.h stand for.
#ifndef AIR_VULKANHELPER_PROGRAM_H
#define AIR_VULKANHELPER_PROGRAM_H

#include "VulkanHelper/Device.h"

#include <array>
#include <deque>
#include <map>
#include <mutex>

namespace air::helper {

using Extent = std::array<uint32_t, 3>;

/// By constant: its bits, and its size in bytes.
using Specialization = std::map<uint32_t, std::pair<uint64_t, uint32_t>>;

struct Stage {
  std::span<const AirResource *const> getResources() const {
    return {reflection->resources, reflection->resourceCount};
  }
  std::span<const AirMember *const> getPushConstants() const {
    return {reflection->pushConstants, reflection->pushConstantCount};
  }

  const AirReflection *reflection;
  VkShaderModule module;
  Specialization constants;
};

/// A VkPipelineShaderStageCreateInfo, and what it points to.
class StageInfo {
public:
  StageInfo(const Device &vk, const Stage &stage,
            const Specialization &constants);
  StageInfo(const StageInfo &) = delete;

  VkPipelineShaderStageCreateInfo info;

private:
  std::vector<VkSpecializationMapEntry> entries;
  std::vector<uint64_t> values;
  VkSpecializationInfo specialization;
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo lanes;
};

/// One binding of a descriptor set.
struct Descriptor {
  const Stage *stage;
  /// Several may be views of one thing; the first speaks for them.
  std::vector<const AirResource *> resources;
  VkDescriptorSetLayoutBinding binding;
  /// Of a constexpr sampler.
  std::vector<VkSampler> samplers;
};

/// Sets the lengths of the threadgroup buffers, and gives their bytes.
uint64_t sizeThreadgroupBuffers(const Stage &stage,
                                const AirVkDispatch &dispatch,
                                Specialization &constants);
/// Fails if the module has another size compiled in.
void sizeGroups(const AirReflection &shader, const Extent &size,
                Specialization &constants);

/// As "buffer 3 (weights)".
std::string describe(const AirResource &resource, uint32_t element = 0);

} // namespace air::helper

struct AirVkProgram {
  explicit AirVkProgram(const AirVkProgramInfo &info);

  bool isKernel() const {
    return stages[0].reflection->stage == AIR_STAGE_KERNEL;
  }

  air::helper::Device vk;
  air::helper::Objects objects{vk};
  VkPipelineCache cache;
  std::deque<air::helper::Stage> stages;
  /// By set and binding.
  std::vector<std::map<uint32_t, air::helper::Descriptor>> sets;
  std::map<const AirResource *, AirVkBinding> constantData;
  std::vector<VkDescriptorSetLayout> setLayouts;
  VkPushConstantRange pushRange = {};
  VkPipelineLayout layout = VK_NULL_HANDLE;

  /// For `objects` and `pipelines`, once the program is made.
  std::mutex lock;
  std::map<air::helper::Specialization, VkPipeline> pipelines;

private:
  void addStage(const AirVkShader &shader);
  void addResource(const air::helper::Stage &stage, const AirResource &resource,
                   const AirVkProgramInfo &info);
  void checkOrder() const;
  void checkMesh() const;
  void checkLimits() const;
  void createLayouts();
};

struct AirVkArguments {
  using PushValues = std::map<std::string_view, air::helper::Extent>;

  AirVkArguments(AirVkProgram &program, const AirVkArgumentsInfo &info);
  void bind(VkCommandBuffer commands, VkPipelineBindPoint point) const;
  void write(const PushValues &values, std::string &bytes) const;
  void push(VkCommandBuffer commands, const PushValues &values) const;

  AirVkProgram &program;
  air::helper::Objects objects{program.vk};
  std::vector<VkDescriptorSet> sets;
  /// The push constants that follow from the resources, and the host's own.
  std::string pushed, hostPushed;
};

#endif // AIR_VULKANHELPER_PROGRAM_H
