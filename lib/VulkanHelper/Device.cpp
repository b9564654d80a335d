#include "VulkanHelper/Device.h"

#include <utility>

namespace air::helper {

static thread_local std::string lastError;

void check(VkResult result) {
  if (result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_OUT_OF_DEVICE_MEMORY)
    fail(AIR_VK_FAILED, "Vulkan is out of memory");
  if (result != VK_SUCCESS)
    fail(AIR_VK_FAILED, "a Vulkan call failed with VkResult ",
         std::to_string(result));
}

AirVkStatus guard(const std::function<void()> &body) try {
  body();
  return AIR_VK_OK;
} catch (Failure &failure) {
  lastError = std::move(failure.message);
  return failure.status;
} catch (const std::exception &) {
  // Short enough to need no memory of its own.
  lastError = "out of memory";
  return AIR_VK_FAILED;
}

VkShaderStageFlagBits getStageFlag(const AirReflection &shader) {
  // In the order of AirStage.
  constexpr VkShaderStageFlagBits flags[] = {
      VK_SHADER_STAGE_COMPUTE_BIT,
      VK_SHADER_STAGE_COMPUTE_BIT,
      VK_SHADER_STAGE_VERTEX_BIT,
      VK_SHADER_STAGE_FRAGMENT_BIT,
      VK_SHADER_STAGE_TASK_BIT_EXT,
      VK_SHADER_STAGE_MESH_BIT_EXT,
      VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
      VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT};
  return flags[size_t(shader.stage) < std::size(flags) ? shader.stage : 0];
}

Device::Device(const AirVkDevice &info) : handle(info.device) {
  if (!info.getInstanceProcAddr || !info.instance || !info.physicalDevice ||
      !info.device)
    fail(AIR_VK_INVALID, "an AirVkDevice needs getInstanceProcAddr, instance, "
                         "physicalDevice and device");
  auto load = [&](const char *name) {
    PFN_vkVoidFunction function = info.getInstanceProcAddr(info.instance, name);
    if (!function)
      fail(AIR_VK_UNSUPPORTED, "the instance lacks ", name);
    return function;
  };
#define AIR_LOAD(name)                                                         \
  vk##name = reinterpret_cast<PFN_vk##name>(load("vk" #name));
  AIR_HELPER_FUNCTIONS(AIR_LOAD)
#undef AIR_LOAD
  for (const char *name : readList(info.enabled, info.enabledCount, "enabled"))
    enabled.emplace(name ? name : "");

  vkGetPhysicalDeviceMemoryProperties(info.physicalDevice, &memory);
  VkPhysicalDeviceProperties2 query{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  vkGetPhysicalDeviceProperties2(info.physicalDevice, &query);
  limits = query.properties.limits;
  apiVersion = query.properties.apiVersion;
  if (has("subgroupSizeControl"))
    sizes.pNext = std::exchange(query.pNext, &sizes);
  if (has("meshShader"))
    meshes.pNext = std::exchange(query.pNext, &meshes);
  if (apiVersion >= VK_API_VERSION_1_2 || has("VK_KHR_shader_float_controls"))
    floats.pNext = std::exchange(query.pNext, &floats);
  vkGetPhysicalDeviceProperties2(info.physicalDevice, &query);
}

bool Device::requiresSubgroupSize(const AirReflection &shader) const {
  return shader.subgroupSize &&
         sizes.requiredSubgroupSizeStages & getStageFlag(shader);
}

/// For the capabilities that follow from a property, and not from a feature.
void Device::checkCapability(const AirReflection &shader,
                             std::string_view name) const {
  auto offers = [&](VkSubgroupFeatureFlags operations) {
    return subgroups.supportedOperations & operations &&
           subgroups.supportedStages & getStageFlag(shader);
  };
  const std::pair<std::string_view, bool> rows[] = {
      {"GroupNonUniform", offers(VK_SUBGROUP_FEATURE_BASIC_BIT)},
      {"GroupNonUniformVote", offers(VK_SUBGROUP_FEATURE_VOTE_BIT)},
      {"GroupNonUniformArithmetic", offers(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)},
      {"GroupNonUniformBallot", offers(VK_SUBGROUP_FEATURE_BALLOT_BIT)},
      {"GroupNonUniformShuffle", offers(VK_SUBGROUP_FEATURE_SHUFFLE_BIT)},
      {"GroupNonUniformShuffleRelative",
       offers(VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT)},
      {"GroupNonUniformClustered", offers(VK_SUBGROUP_FEATURE_CLUSTERED_BIT)},
      {"GroupNonUniformQuad", offers(VK_SUBGROUP_FEATURE_QUAD_BIT)},
      // The compiler sets these modes for halves alone.
      {"RoundingModeRTE", floats.shaderRoundingModeRTEFloat16},
      {"DenormPreserve", floats.shaderDenormPreserveFloat16}};
  for (auto [capability, isOffered] : rows)
    if (name == capability && !isOffered)
      fail(AIR_VK_UNSUPPORTED, "the device lacks ", std::string(name), " for '",
           shader.name, "'");
}

void Device::checkNeeds(const AirReflection &shader,
                        uint32_t spirvVersion) const {
  auto require = [&](const std::string &name) {
    if (!has(name))
      fail(AIR_VK_UNSUPPORTED, "'", shader.name, "' needs ", name,
           ", which the device lacks or has not enabled");
  };
  uint32_t minor = spirvVersion >> 8 & 0xFF;
  if (minor > (apiVersion >= VK_API_VERSION_1_3   ? 6
               : apiVersion >= VK_API_VERSION_1_2 ? 5
                                                  : 3))
    fail(AIR_VK_UNSUPPORTED, "the device takes no SPIR-V 1.", minor,
         "; compile for an earlier --target");
  for (const char *feature : std::span(shader.features, shader.featureCount))
    require(feature);
  // Every other extension comes with a feature, or with Vulkan itself.
  constexpr std::pair<std::string_view, const char *> extensions[] = {
      {"SPV_KHR_post_depth_coverage", "VK_EXT_post_depth_coverage"},
      {"SPV_EXT_shader_stencil_export", "VK_EXT_shader_stencil_export"},
      {"SPV_EXT_shader_viewport_index_layer",
       "VK_EXT_shader_viewport_index_layer"}};
  for (const char *name : std::span(shader.extensions, shader.extensionCount))
    for (auto [inSPIRV, inVulkan] : extensions)
      if (name == inSPIRV)
        require(inVulkan);
  for (const AirResource *resource :
       std::span(shader.resources, shader.resourceCount))
    if (const AirSamplerState *state = resource->state;
        state && resource->used &&
        (state->magFilter == VK_FILTER_CUBIC_EXT ||
         state->minFilter == VK_FILTER_CUBIC_EXT))
      require("VK_EXT_filter_cubic");
  for (const char *name :
       std::span(shader.capabilities, shader.capabilityCount))
    checkCapability(shader, name);
  if (uint32_t lanes = shader.subgroupSize;
      requiresSubgroupSize(shader)
          ? lanes < sizes.minSubgroupSize || lanes > sizes.maxSubgroupSize
          : lanes && lanes != subgroups.subgroupSize)
    fail(AIR_VK_UNSUPPORTED, "the device has no subgroups of ", lanes,
         " lanes; compile with --subgroup-size=", subgroups.subgroupSize);
}

Objects::~Objects() {
  std::for_each(destructors.rbegin(), destructors.rend(),
                [](const auto &destroy) { destroy(); });
}

AirVkBinding Objects::createBuffer(const void *bytes, size_t size) {
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = alignUp(size + 1, 16),
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                   VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT};
  VkBuffer buffer = create(vk.vkCreateBuffer, vk.vkDestroyBuffer, info);
  VkMemoryRequirements needs;
  vk.vkGetBufferMemoryRequirements(vk.handle, buffer, &needs);
  constexpr VkMemoryPropertyFlags mappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // What a host can map of a device's own memory is faster, but may be full.
  for (VkMemoryPropertyFlags wanted :
       {mappable | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, mappable})
    for (uint32_t type = 0; type < vk.memory.memoryTypeCount; ++type) {
      VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   nullptr, needs.size, type};
      VkDeviceMemory memory;
      if (!(needs.memoryTypeBits >> type & 1) ||
          wanted & ~vk.memory.memoryTypes[type].propertyFlags ||
          vk.vkAllocateMemory(vk.handle, &request, nullptr, &memory))
        continue;
      own(vk.vkFreeMemory, memory);
      check(vk.vkBindBufferMemory(vk.handle, buffer, memory, 0));
      void *mapped;
      check(vk.vkMapMemory(vk.handle, memory, 0, info.size, 0, &mapped));
      std::memset(mapped, 0, info.size);
      std::copy_n(static_cast<const char *>(bytes), size,
                  static_cast<char *>(mapped));
      return {.buffer = buffer, .length = size};
    }
  fail(AIR_VK_FAILED, "Vulkan is out of memory");
}

} // namespace air::helper

const char *airVkGetError() { return air::helper::lastError.c_str(); }
