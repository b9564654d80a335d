// The submission's acceleration structures.
#include "Run/Vulkan/Submission.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace mlir::air::vulkan {

/// The greatest that Vulkan allows, of structures and of scratch memory.
constexpr uint64_t structureAlignment = 256;

template <typename T>
static StringRef asBytes(const std::vector<T> &items) {
  return {reinterpret_cast<const char *>(items.data()),
          items.size() * sizeof(T)};
}

Expected<uint64_t> Submission::buildStructure(
    VkAccelerationStructureTypeKHR type,
    std::vector<VkAccelerationStructureGeometryKHR> geometries,
    const std::vector<uint32_t> &counts) {
  VkAccelerationStructureBuildGeometryInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = type,
      .geometryCount = uint32_t(geometries.size()),
      .pGeometries = geometries.data()};
  VkAccelerationStructureBuildSizesInfoKHR sizes{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  vk.vkGetAccelerationStructureBuildSizesKHR(
      vk.device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info,
      counts.data(), &sizes);
  Buffer storage, scratch;
  AIR_TRY(createBuffer(sizes.accelerationStructureSize, false, storage));
  AIR_TRY(createBuffer(sizes.buildScratchSize + structureAlignment, false,
                       scratch));
  info.scratchData.deviceAddress =
      alignTo(scratch.deviceAddress, structureAlignment);
  AIR_TRY(create(
      vk.vkCreateAccelerationStructureKHR, vk.vkDestroyAccelerationStructureKHR,
      VkAccelerationStructureCreateInfoKHR{
          .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
          .buffer = storage.handle,
          .size = sizes.accelerationStructureSize,
          .type = type},
      info.dstAccelerationStructure));
  builds.emplace_back(
      [=, this, geometries = std::move(geometries)](VkCommandBuffer commands) {
        VkAccelerationStructureBuildGeometryInfoKHR kept = info;
        kept.pGeometries = geometries.data();
        auto ranges = map_to_vector(counts, [](uint32_t count) {
          return VkAccelerationStructureBuildRangeInfoKHR{count};
        });
        const auto *first = ranges.data();
        vk.vkCmdBuildAccelerationStructuresKHR(commands, 1, &kept, &first);
        recordBarrier(commands);
      });
  VkAccelerationStructureDeviceAddressInfoKHR query{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr,
      info.dstAccelerationStructure};
  return vk.vkGetAccelerationStructureDeviceAddressKHR(vk.device, &query);
}

static VkAccelerationStructureGeometryKHR describe(const Geometry &geometry,
                                                   uint64_t corners) {
  constexpr uint64_t stride = sizeof geometry.corners[0];
  VkAccelerationStructureGeometryKHR described{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
      .geometryType = geometry.isBoxes ? VK_GEOMETRY_TYPE_AABBS_KHR
                                       : VK_GEOMETRY_TYPE_TRIANGLES_KHR,
      .flags = VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR |
               (geometry.isOpaque ? VK_GEOMETRY_OPAQUE_BIT_KHR : 0u)};
  if (geometry.isBoxes)
    described.geometry.aabbs = {
        .sType =
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
        .data = {corners},
        .stride = 2 * stride};
  else
    described.geometry.triangles = {
        .sType =
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
        .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
        .vertexData = {corners},
        .vertexStride = stride,
        .maxVertex = uint32_t(std::max<size_t>(geometry.corners.size(), 1) - 1),
        .indexType = VK_INDEX_TYPE_NONE_KHR};
  return described;
}

static VkAccelerationStructureInstanceKHR describe(const Instance &instance,
                                                   uint64_t structure) {
  // Metal's options are Vulkan's flags.
  VkAccelerationStructureInstanceKHR described{.mask = instance.mask & 0xFF,
                                               .flags = instance.options,
                                               .accelerationStructureReference =
                                                   structure};
  for (auto [column, numbers] : enumerate(instance.transform))
    for (auto [row, number] : enumerate(numbers))
      described.transform.matrix[row][column] = number;
  return described;
}

Error Submission::buildScene() {
  std::map<std::string, uint64_t> primitives;
  Buffer input;
  for (const auto &[key, geometries] : job.scene.primitives) {
    std::vector<VkAccelerationStructureGeometryKHR> described;
    std::vector<uint32_t> counts;
    for (const Geometry &geometry : geometries) {
      AIR_TRY(makeBuffer(asBytes(geometry.corners)).moveInto(input));
      described.push_back(describe(geometry, input.deviceAddress));
      counts.push_back(geometry.getPrimitiveCount());
    }
    AIR_TRY(buildStructure(VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
                           described, counts)
                .moveInto(primitives[key]));
  }
  for (const auto &[key, structure] : job.scene.instances) {
    std::vector<VkAccelerationStructureInstanceKHR> records;
    records.reserve(structure.instances.size());
    for (const Instance &instance : structure.instances)
      records.push_back(describe(
          instance, primitives[structure.structures[instance.structure]]));
    AIR_TRY(makeBuffer(asBytes(records)).moveInto(input));
    VkAccelerationStructureGeometryKHR all{
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
        .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR};
    all.geometry.instances = {
        .sType =
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
        .data = {input.deviceAddress}};
    AIR_TRY(buildStructure(VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, {all},
                           {uint32_t(records.size())})
                .moveInto(structures[key]));
  }
  return Error::success();
}

} // namespace mlir::air::vulkan
