#include "Device/Query.h"
#include "AirDialect/Error.h"
#include "AirDialect/Toolchain.h"

using namespace llvm;

namespace mlir::air {

// clang-format off
#define FORMAT(name) {VK_FORMAT_##name, "VK_FORMAT_" #name},
#define INTEGERS(layout, end)                                                  \
  FORMAT(layout##_UNORM##end) FORMAT(layout##_SNORM##end)                      \
  FORMAT(layout##_USCALED##end) FORMAT(layout##_SSCALED##end)                  \
  FORMAT(layout##_UINT##end) FORMAT(layout##_SINT##end)
#define HALVES(layout) INTEGERS(layout, ) FORMAT(layout##_SFLOAT)
#define WORDS(layout)                                                          \
  FORMAT(layout##_UINT) FORMAT(layout##_SINT) FORMAT(layout##_SFLOAT)
/// Those that an attribute or a storage texture can have.
constexpr std::pair<VkFormat, const char *> formats[] = {
    INTEGERS(R8, ) INTEGERS(R8G8, ) INTEGERS(R8G8B8, ) INTEGERS(R8G8B8A8, )
    INTEGERS(B8G8R8A8, ) INTEGERS(A2B10G10R10, _PACK32)
    INTEGERS(A2R10G10B10, _PACK32)
    HALVES(R16) HALVES(R16G16) HALVES(R16G16B16) HALVES(R16G16B16A16)
    WORDS(R32) WORDS(R32G32) WORDS(R32G32B32) WORDS(R32G32B32A32) WORDS(R64)
    FORMAT(B10G11R11_UFLOAT_PACK32) FORMAT(E5B9G9R9_UFLOAT_PACK32)};
// clang-format on

/// Of a structure that only an extension brings.
constexpr unsigned never = ~0u;

static void addFeatures(PFN_vkGetPhysicalDeviceFeatures2 query,
                        VkPhysicalDevice device, DeviceProfile &profile) {
  auto add = [&](std::initializer_list<std::pair<const char *, VkBool32>> all) {
    for (auto [name, isThere] : all)
      if (isThere)
        profile.features.emplace(name);
  };
  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  auto ask = [&](void *structure, unsigned core, StringRef extension) {
    head.pNext = structure;
    if (profile.minorVersion >= core || profile.has(extension))
      query(device, &head);
  };
#define FLAG(name) {#name, flags.name},
#define CORE_FEATURES(members)                                                 \
  {                                                                            \
    ask(nullptr, 1, "");                                                       \
    const VkPhysicalDeviceFeatures &flags = head.features;                     \
    add({members});                                                            \
  }
#define STRUCTURE(name, type, core, extension, members)                        \
  {                                                                            \
    VkPhysicalDevice##name flags{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type};    \
    ask(&flags, core, extension);                                              \
    add({members});                                                            \
  }
#include "Device/Features.def"
}

static void addProperties(PFN_vkGetPhysicalDeviceProperties2 query,
                          VkPhysicalDevice device, DeviceProfile &profile) {
  VkPhysicalDeviceProperties2 head{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  auto chain = [&](auto &structure, unsigned core, StringRef extension) {
    if (profile.minorVersion >= core || profile.has(extension))
      structure.pNext = std::exchange(head.pNext, &structure);
  };
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties sizeControl{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceVertexAttributeDivisorPropertiesEXT divisor{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_PROPERTIES_EXT,
      nullptr, 1};
  VkPhysicalDeviceFloatControlsProperties flags{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES, nullptr,
      VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE,
      VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE};
  VkPhysicalDeviceMeshShaderPropertiesEXT meshes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT};
  chain(meshes, never, "VK_EXT_mesh_shader");
  chain(subgroups, 1, "");
  chain(sizeControl, 3, "VK_EXT_subgroup_size_control");
  chain(divisor, never, "VK_EXT_vertex_attribute_divisor");
  chain(flags, 2, "VK_KHR_shader_float_controls");
  query(device, &head);

  const VkPhysicalDeviceLimits &limits = head.properties.limits;
  const struct {
    uint32_t maxComputeWorkGroupSizeX, maxComputeWorkGroupSizeY,
        maxComputeWorkGroupSizeZ;
  } axes{limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupSize[1],
         limits.maxComputeWorkGroupSize[2]};
#define AIR_DEVICE_LIMIT(structure, name, least)                               \
  profile.name = (structure).name;
#include "AirDialect/DeviceLimits.def"

#define WIDTHS(mode)                                                           \
  FLAG(shader##mode##Float16)                                                  \
  FLAG(shader##mode##Float32) FLAG(shader##mode##Float64)
  constexpr auto none = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
  // clang-format off
  const std::pair<const char *, VkBool32> modes[] = {
      WIDTHS(SignedZeroInfNanPreserve) WIDTHS(DenormPreserve)
      WIDTHS(DenormFlushToZero) WIDTHS(RoundingModeRTE) WIDTHS(RoundingModeRTZ)
      {"roundingModeIndependence", flags.roundingModeIndependence != none},
      {"denormBehaviorIndependence", flags.denormBehaviorIndependence != none}};
  // clang-format on
  for (auto [name, isThere] : modes)
    if (isThere)
      profile.features.emplace(name);
}

static void addFormats(PFN_vkGetPhysicalDeviceFormatProperties query,
                       VkPhysicalDevice device, DeviceProfile &profile) {
  for (auto [format, name] : formats) {
    VkFormatProperties uses;
    query(device, format, &uses);
    if (uses.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT)
      profile.vertexFormats.emplace(name);
    if ((uses.bufferFeatures & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT) ||
        (uses.optimalTilingFeatures & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT))
      profile.storageFormats.emplace(name);
  }
}

#if AIR_HAS_COOPERATIVE_MATRICES
static void
addMatrixShapes(PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR query,
                VkPhysicalDevice device, DeviceProfile &profile) {
  uint32_t count = 0;
  if (!query || !profile.has("cooperativeMatrix") ||
      query(device, &count, nullptr) < 0)
    return;
  std::vector<VkCooperativeMatrixPropertiesKHR> rows(
      count, {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  if (query(device, &count, rows.data()) < 0)
    return;
  for (const auto &row : ArrayRef(rows).take_front(count))
    for (auto [type, element] :
         {std::pair{VK_COMPONENT_TYPE_FLOAT16_KHR, MatrixShape::Half},
          {VK_COMPONENT_TYPE_BFLOAT16_KHR, MatrixShape::Bfloat},
          {VK_COMPONENT_TYPE_FLOAT32_KHR, MatrixShape::Float}})
      if (row.AType == type && row.BType == type &&
          row.CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
          row.ResultType == row.CType && row.scope == VK_SCOPE_SUBGROUP_KHR)
        profile.matrixShapes.insert({row.MSize, row.NSize, row.KSize, element});
}
#endif

Expected<DeviceProfile> queryDevice(PFN_vkGetInstanceProcAddr find,
                                    VkInstance instance,
                                    VkPhysicalDevice device,
                                    uint32_t apiVersion) {
  if (!find || !instance || !device)
    return makeError("vkGetInstanceProcAddr, the instance and the device must "
                     "not be null");
#define FIND(name) reinterpret_cast<PFN_vk##name>(find(instance, "vk" #name))
  auto getVersion = FIND(GetPhysicalDeviceProperties);
  auto getFeatures = FIND(GetPhysicalDeviceFeatures2);
  auto getProperties = FIND(GetPhysicalDeviceProperties2);
  auto getFormat = FIND(GetPhysicalDeviceFormatProperties);
  auto getExtensions = FIND(EnumerateDeviceExtensionProperties);
  VkPhysicalDeviceProperties properties{};
  if (getVersion && getFeatures && getProperties && getFormat && getExtensions)
    getVersion(device, &properties);
  DeviceProfile profile;
  profile.minorVersion = std::min(VK_API_VERSION_MINOR(apiVersion),
                                  VK_API_VERSION_MINOR(properties.apiVersion));
  if (!profile.minorVersion)
    return makeError("the instance and the device need Vulkan 1.1 or later");

  uint32_t count = 0;
  VkResult result = getExtensions(device, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  if (result < 0 ||
      getExtensions(device, nullptr, &count, extensions.data()) < 0)
    return makeError("the device does not list its extensions");
  for (const auto &extension : ArrayRef(extensions).take_front(count))
    profile.features.emplace(extension.extensionName);
  addFeatures(getFeatures, device, profile);
  addProperties(getProperties, device, profile);
  addFormats(getFormat, device, profile);
#if AIR_HAS_COOPERATIVE_MATRICES
  addMatrixShapes(FIND(GetPhysicalDeviceCooperativeMatrixPropertiesKHR), device,
                  profile);
#endif
  return profile;
}

} // namespace mlir::air
