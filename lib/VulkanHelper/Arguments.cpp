// Descriptor sets, the buffer table, the address ranges and push constants.
#include "VulkanHelper/Program.h"

#include <bit>
#include <optional>

using namespace air::helper;

/// A descriptor's offset is a multiple of this, and the table holds the rest.
constexpr uint64_t offsetUnit = 16;

namespace {

struct TableRecord {
  uint64_t address, length;
  uint32_t offset, unused;
  uint64_t guestAddress;
};

/// What one VkWriteDescriptorSet points to.
struct Contents {
  std::vector<VkDescriptorBufferInfo> buffers;
  std::vector<VkDescriptorImageInfo> images;
  std::vector<VkBufferView> texelViews;
};

struct Binder {
  AirVkBinding ask(const Stage &stage, const AirResource &resource,
                   uint32_t index);
  AirVkBinding makeTable(const Stage &stage);
  AirVkBinding makeRanges();
  VkDescriptorBufferInfo getRange(const Descriptor &descriptor, uint32_t index);
  std::optional<VkDescriptorBufferInfo>
  getSharedRange(const Stage &stage, const AirResource &buffer);
  void setBit(const Stage &stage, std::string_view name, uint64_t slot);
  Contents getContents(const Descriptor &descriptor);

  AirVkArguments &arguments;
  const AirVkArgumentsInfo &info;
  /// The host is asked once for what both a descriptor and the table hold.
  std::map<std::pair<const AirResource *, uint32_t>, AirVkBinding> answers;
};

} // namespace

AirVkBinding Binder::ask(const Stage &stage, const AirResource &resource,
                         uint32_t index) {
  auto [found, isNew] = answers.try_emplace(
      {&resource, index}, AirVkBinding{.layout = VK_IMAGE_LAYOUT_GENERAL});
  AirVkBinding &binding = found->second;
  if (!isNew)
    return binding;
  AirVkRequest request{stage.reflection, &resource, index / resource.levels,
                       index % resource.levels};
  if (resource.data)
    binding = arguments.program.constantData.at(&resource);
  else if (resource.kind == AIR_RESOURCE_BUFFER_TABLE)
    binding = makeTable(stage);
  else if (resource.kind == AIR_RESOURCE_ADDRESS_RANGES)
    binding = makeRanges();
  else if (info.bind)
    info.bind(info.user, &request, &binding);
  return binding;
}

static void require(bool isGiven, const char *field,
                    const AirResource &resource, uint32_t index) {
  if (!isGiven)
    fail(AIR_VK_INVALID, "the shader uses ",
         describe(resource, index / resource.levels),
         ", whose binding has no `", field, "`");
}

/// The range of all buffers on this one's binding, if it has others.
std::optional<VkDescriptorBufferInfo>
Binder::getSharedRange(const Stage &stage, const AirResource &buffer) {
  const AirVkProgram &program = arguments.program;
  if (buffer.tableIndex == AIR_NONE || buffer.set >= program.sets.size())
    return std::nullopt;
  auto found = program.sets[buffer.set].find(buffer.binding);
  if (found == program.sets[buffer.set].end() ||
      std::ranges::all_of(
          found->second.resources,
          [&](const AirResource *other) { return other->slot == buffer.slot; }))
    return std::nullopt;
  VkBuffer shared = ask(stage, buffer, 0).buffer;
  uint64_t start = UINT64_MAX, end = 0;
  for (const AirResource *other : found->second.resources) {
    AirVkBinding binding = ask(stage, *other, 0);
    require(binding.buffer, "buffer", *other, 0);
    if (binding.buffer != shared)
      fail(AIR_VK_INVALID, describe(buffer, 0), " and ", describe(*other, 0),
           " share a binding, and must lie in one VkBuffer");
    start = std::min(start, binding.offset);
    end = std::max(end, binding.offset + std::max<uint64_t>(binding.length, 1));
  }
  const VkPhysicalDeviceLimits &limits = program.vk.limits;
  start -= start % std::max(offsetUnit, limits.minStorageBufferOffsetAlignment);
  if (alignUp(end - start, 4) > limits.maxStorageBufferRange)
    fail(AIR_VK_UNSUPPORTED, "the buffers that share a binding with ",
         describe(buffer, 0), " exceed the device's maxStorageBufferRange");
  return {{shared, start, alignUp(end - start, 4)}};
}

AirVkBinding Binder::makeTable(const Stage &stage) {
  bool hasAddresses = needsFeature(*stage.reflection, "bufferDeviceAddress");
  std::vector<TableRecord> table;
  for (const AirResource *resource : stage.getResources()) {
    if (resource->tableIndex == AIR_NONE)
      continue;
    uint32_t count = std::max(resource->count, 1u);
    table.resize(std::max<size_t>(table.size(), resource->tableIndex + count));
    for (uint32_t index = 0; resource->used && index < count; ++index) {
      AirVkBinding binding = ask(stage, *resource, index);
      require(binding.address || !hasAddresses || resource->data, "address",
              *resource, index);
      auto shared = getSharedRange(stage, *resource);
      table[resource->tableIndex + index] = {
          .address = binding.address,
          .length = binding.length,
          .offset = uint32_t(shared ? binding.offset - shared->offset
                                    : binding.offset % offsetUnit),
          .guestAddress = binding.guestAddress};
    }
  }
  return arguments.objects.createBuffer(table.data(),
                                        table.size() * sizeof(TableRecord));
}

AirVkBinding Binder::makeRanges() {
  std::vector<uint64_t> words = {info.rangeCount, 0};
  auto ranges = readList(info.ranges, info.rangeCount, "ranges");
  for (const AirVkAddressRange &range : ranges)
    words.insert(words.end(), {range.address, range.address + range.length});
  for (const AirVkAddressRange &range : ranges)
    words.push_back(range.deviceAddress);
  return arguments.objects.createBuffer(words.data(), 8 * words.size());
}

VkDescriptorBufferInfo Binder::getRange(const Descriptor &descriptor,
                                        uint32_t index) {
  const AirResource &resource = *descriptor.resources[0];
  if (auto shared = getSharedRange(*descriptor.stage, resource))
    return *shared;
  AirVkBinding binding = ask(*descriptor.stage, resource, index);
  require(binding.buffer, "buffer", resource, index);
  uint64_t rest = binding.offset % offsetUnit;
  if (rest && resource.tableIndex == AIR_NONE)
    fail(AIR_VK_INVALID, "the module needs the offset of ",
         describe(resource, index), " to be a multiple of 16");
  const VkPhysicalDeviceLimits &limits = arguments.program.vk.limits;
  bool isUniform = resource.descriptor == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  uint64_t offset = binding.offset - rest,
           range = alignUp(std::max<uint64_t>(binding.length + rest, 1),
                           isUniform ? 16 : 4);
  if (isUniform)
    range = std::min<uint64_t>(range, limits.maxUniformBufferRange);
  if (offset % (isUniform ? limits.minUniformBufferOffsetAlignment
                          : limits.minStorageBufferOffsetAlignment) ||
      std::max(range, isUniform ? 0 : binding.length) >
          limits.maxStorageBufferRange)
    fail(AIR_VK_UNSUPPORTED, "the device cannot bind ",
         describe(resource, index), " at this offset or with this size");
  return {binding.buffer, offset, range};
}

void Binder::setBit(const Stage &stage, std::string_view name, uint64_t slot) {
  for (const AirMember *constant : stage.getPushConstants())
    if (constant->name == name && slot / 8 < constant->size)
      arguments.pushed[constant->offset + slot / 8] |= char(1 << slot % 8);
}

Contents Binder::getContents(const Descriptor &descriptor) {
  const AirResource &resource = *descriptor.resources[0];
  VkDescriptorType type = descriptor.binding.descriptorType;
  Contents contents;
  uint32_t first = resource.element == AIR_NONE ? 0 : resource.element;
  for (uint32_t index = first;
       index - first < descriptor.binding.descriptorCount; ++index) {
    if (type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
        type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER) {
      contents.buffers.push_back(getRange(descriptor, index));
      continue;
    }
    AirVkBinding binding = ask(*descriptor.stage, resource, index);
    if (binding.lacksAlpha && resource.kind == AIR_RESOURCE_TEXTURE &&
        resource.slot != AIR_NONE)
      setBit(*descriptor.stage, "textures_without_alpha",
             uint64_t(resource.slot) + index / resource.levels);
    if (binding.takesPixels && resource.slot != AIR_NONE)
      setBit(*descriptor.stage, "pixel_samplers",
             uint64_t(resource.slot) + index);
    if (type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
        type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
      require(binding.texelView, "texelView", resource, index);
      contents.texelViews.push_back(binding.texelView);
      continue;
    }
    if (type != VK_DESCRIPTOR_TYPE_SAMPLER)
      require(binding.view, "view", resource, index);
    if (type == VK_DESCRIPTOR_TYPE_SAMPLER ||
        type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)
      require(binding.sampler || resource.state, "sampler", resource, index);
    contents.images.push_back({binding.sampler, binding.view, binding.layout});
  }
  return contents;
}

static std::vector<VkDescriptorSet> allocateSets(const AirVkProgram &program,
                                                 Objects &objects) {
  const Device &vk = program.vk;
  std::vector<VkDescriptorPoolSize> sizes;
  for (const auto &set : program.sets)
    for (const auto &[number, descriptor] : set)
      sizes.push_back({descriptor.binding.descriptorType,
                       descriptor.binding.descriptorCount});
  std::vector<VkDescriptorSet> sets(program.sets.size());
  if (sets.empty())
    return sets;
  VkDescriptorSetAllocateInfo request{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
      objects.create(vk.vkCreateDescriptorPool, vk.vkDestroyDescriptorPool,
                     VkDescriptorPoolCreateInfo{
                         .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                         .maxSets = uint32_t(sets.size()),
                         .poolSizeCount = uint32_t(sizes.size()),
                         .pPoolSizes = sizes.data()}),
      uint32_t(sets.size()), program.setLayouts.data()};
  check(vk.vkAllocateDescriptorSets(vk.handle, &request, sets.data()));
  return sets;
}

AirVkArguments::AirVkArguments(AirVkProgram &program,
                               const AirVkArgumentsInfo &info)
    : program(program), sets(allocateSets(program, objects)),
      pushed(program.pushRange.size, 0) {
  auto given = readList(static_cast<const char *>(info.pushConstants),
                        info.pushConstantBytes, "pushConstants");
  hostPushed.assign(given.begin(), given.end());
  for (const Stage &stage : program.stages)
    for (const AirMember *constant : stage.getPushConstants())
      if (constant->name == std::string_view("imageblock_width") &&
          !info.imageblockWidth)
        fail(AIR_VK_INVALID, "'", stage.reflection->name,
             "' needs an imageblockWidth");
  write({{"imageblock_width", {info.imageblockWidth}},
         {"factor_stride", {info.factorStride}},
         {"factor_scale",
          {std::bit_cast<uint32_t>(info.factorScale ? *info.factorScale
                                                    : 1.0f)}}},
        pushed);
  Binder binder{*this, info};
  for (size_t set = 0; set < sets.size(); ++set)
    for (const auto &[number, descriptor] : program.sets[set]) {
      const VkDescriptorSetLayoutBinding &binding = descriptor.binding;
      if (binding.pImmutableSamplers &&
          binding.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER)
        continue;
      Contents contents = binder.getContents(descriptor);
      VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                 nullptr,
                                 sets[set],
                                 number,
                                 0,
                                 binding.descriptorCount,
                                 binding.descriptorType,
                                 contents.images.data(),
                                 contents.buffers.data(),
                                 contents.texelViews.data()};
      program.vk.vkUpdateDescriptorSets(program.vk.handle, 1, &write, 0,
                                        nullptr);
    }
}

void AirVkArguments::bind(VkCommandBuffer commands,
                          VkPipelineBindPoint point) const {
  if (!sets.empty())
    program.vk.vkCmdBindDescriptorSets(commands, point, program.layout, 0,
                                       sets.size(), sets.data(), 0, nullptr);
}

void AirVkArguments::write(const PushValues &values, std::string &bytes) const {
  for (const Stage &stage : program.stages)
    for (const AirMember *constant : stage.getPushConstants())
      if (auto found = values.find(constant->name); found != values.end())
        std::memcpy(&bytes[constant->offset], found->second.data(),
                    std::min<size_t>(constant->size, sizeof(Extent)));
}

void AirVkArguments::push(VkCommandBuffer commands,
                          const PushValues &values) const {
  std::string bytes = pushed;
  write(values, bytes);
  hostPushed.copy(bytes.data(), bytes.size());
  if (!bytes.empty())
    program.vk.vkCmdPushConstants(commands, program.layout,
                                  program.pushRange.stageFlags, 0, bytes.size(),
                                  bytes.data());
}

AirVkStatus airVkArgumentsCreate(AirVkProgram *program,
                                 const AirVkArgumentsInfo *info,
                                 AirVkArguments **arguments) {
  return guard([&] {
    if (arguments)
      *arguments = nullptr;
    if (!program || !arguments)
      fail(
          AIR_VK_INVALID,
          "airVkArgumentsCreate needs a program and a place for the arguments");
    *arguments =
        new AirVkArguments(*program, readInfo(info, "AirVkArgumentsInfo"));
  });
}

void airVkArgumentsDestroy(AirVkArguments *arguments) { delete arguments; }

AirVkStatus airVkCmdBindForDraw(VkCommandBuffer commands,
                                const AirVkArguments *arguments,
                                uint32_t sampleCount, uint32_t viewCount) {
  return guard([&] {
    if (!commands || !arguments || arguments->program.isKernel() ||
        !sampleCount || !viewCount)
      fail(AIR_VK_INVALID, "a draw needs commands, the arguments of a program "
                           "with a vertex function, and counts of 1 or more");
    arguments->bind(commands, VK_PIPELINE_BIND_POINT_GRAPHICS);
    arguments->push(commands, {{"sample_count", {sampleCount}},
                               {"view_count", {viewCount}}});
  });
}
