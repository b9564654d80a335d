#include "Run/Vulkan/Submission.h"
#include "Run/Numbers.h"

using namespace llvm;

namespace mlir::air::vulkan {

Residents::~Residents() {
  for (auto &destroy : reverse(destructors))
    destroy();
}

Submission::~Submission() {
  if (!vk.isStuck)
    for (auto &destroy : reverse(destructors))
      destroy();
}

Expected<VkDeviceMemory>
Submission::allocate(const VkMemoryRequirements &requirements, bool onHost) {
  constexpr VkMemoryPropertyFlags mappable =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkMemoryPropertyFlags preferred = onHost
                                        ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                        : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  VkMemoryAllocateFlagsInfo flags{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO};
  if (!onHost && vk.enabled.contains("bufferDeviceAddress"))
    flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  for (VkMemoryPropertyFlags wanted : {preferred, 0u})
    for (uint32_t type = 0; type < vk.memory.memoryTypeCount; ++type) {
      if (!(requirements.memoryTypeBits >> type & 1) ||
          (wanted | (onHost ? mappable : 0)) &
              ~vk.memory.memoryTypes[type].propertyFlags)
        continue;
      VkDeviceMemory memory;
      AIR_TRY(
          create(vk.vkAllocateMemory, vk.vkFreeMemory,
                 VkMemoryAllocateInfo{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                      &flags, requirements.size, type},
                 memory));
      return memory;
    }
  return makeError("the device has no suitable memory");
}

Error Submission::createBuffer(uint64_t size, bool onHost, Buffer &buffer) {
  bool hasAddress = !onHost && vk.enabled.contains("bufferDeviceAddress");
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = size,
                          .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                   VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (!onHost)
    info.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                  VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                  VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
                  VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                  VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                  VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
  if (hasAddress)
    info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  if (hasAddress && vk.enabled.contains("accelerationStructure"))
    info.usage |=
        VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR |
        VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;
  VkBuffer &handle = onHost ? buffer.staging : buffer.handle;
  AIR_TRY(create(vk.vkCreateBuffer, vk.vkDestroyBuffer, info, handle));
  VkMemoryRequirements requirements;
  vk.vkGetBufferMemoryRequirements(vk.device, handle, &requirements);
  VkDeviceMemory memory = onHost ? VK_NULL_HANDLE : arenaMemory;
  uint64_t start = 0;
  if (memory) {
    start = buffer.start =
        alignTo(arenaEnd, std::max<uint64_t>(requirements.alignment, 16));
    arenaEnd = start + requirements.size;
    if (arenaEnd > arena.size)
      return makeRefusal("the device cannot put the buffers side by side");
  } else {
    AIR_TRY(allocate(requirements, onHost).moveInto(memory));
  }
  if (&buffer == &arena)
    arenaMemory = memory;
  AIR_TRY(checked(vk.vkBindBufferMemory(vk.device, handle, memory, start)));
  if (onHost)
    return checked(vk.vkMapMemory(vk.device, memory, 0, size, 0,
                                  reinterpret_cast<void **>(&buffer.bytes)));
  VkBufferDeviceAddressInfo query{
      .sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = handle};
  buffer.address = buffer.deviceAddress =
      hasAddress ? vk.vkGetBufferDeviceAddress(vk.device, &query) : 0;
  if (hasAddress && hasGuestAddresses) {
    buffer.address = nextGuestAddress;
    nextGuestAddress += alignTo(size + 1, 1 << 20);
  }
  return Error::success();
}

Error Submission::createArena() {
  constexpr uint64_t page = 4096;
  arena.size = arenaEnd = page;
  for (const Array &array : make_second_range(job.storage.buffers))
    arena.size += alignTo(array.bytes.size() + 1, page) + page;
  if (arena.size > vk.properties.limits.maxStorageBufferRange)
    return makeRefusal("the buffers that share a binding exceed the device's "
                       "maxStorageBufferRange");
  return createBuffer(arena.size, false, arena);
}

Expected<Buffer> Submission::makeBuffer(StringRef contents) {
  Buffer buffer{.size = contents.size()};
  // A descriptor's range is padded, and is never empty.
  VkBufferCopy all{.size = alignTo(contents.size() + 1, 16)};
  AIR_TRY(createBuffer(all.size, false, buffer));
  AIR_TRY(createBuffer(all.size, true, buffer));
  std::fill(copy(contents, buffer.bytes), buffer.bytes + all.size, 0);
  uploads.push_back([=, this](VkCommandBuffer commands) {
    vk.vkCmdCopyBuffer(commands, buffer.staging, buffer.handle, 1, &all);
  });
  downloads.push_back([=, this](VkCommandBuffer commands) {
    vk.vkCmdCopyBuffer(commands, buffer.handle, buffer.staging, 1, &all);
  });
  return buffer;
}

/// A handle is its place among the job's textures or samplers, in every heap.
uint64_t Submission::getEmbedded(const Embedding &embedding) const {
  if (embedding.kind == Embedding::Kind::Texture)
    return std::distance(job.storage.textures.begin(),
                         job.storage.textures.find(embedding.target));
  if (embedding.kind == Embedding::Kind::Sampler)
    return std::distance(job.samplers.begin(),
                         job.samplers.find(embedding.target));
  if (embedding.kind == Embedding::Kind::Structure)
    return structures.at(embedding.target);
  Place target = *job.findBuffer(embedding.target);
  return buffers.at(target.buffer).address + target.offset +
         embedding.targetOffset;
}

Error Submission::upload() {
  for (const auto &[key, array] : job.storage.buffers)
    if (!buffers.contains(key))
      AIR_TRY(makeBuffer(array.bytes).moveInto(buffers[key]));
  arenaMemory = VK_NULL_HANDLE;
  AIR_TRY(buildScene());
  for (const Embedding &embedding : job.embeddings) {
    Place owner = *job.findBuffer(embedding.owner);
    writeBits(buffers[owner.buffer].bytes + owner.offset + embedding.offset, 8,
              getEmbedded(embedding));
  }
  // "stencil" comes before "depth", which then shares its image.
  for (const auto &[key, texture] : reverse(job.storage.textures)) {
    bool shares = key == "depth" && images.contains("stencil");
    AIR_TRY(makeImage(texture, shares ? &images["stencil"] : nullptr, key)
                .moveInto(images[key]));
  }
  return Error::success();
}

void Submission::recordUploads(VkCommandBuffer commands) const {
  for (const Recorder &record : uploads)
    record(commands);
  recordBarrier(commands);
}

void Submission::recordDownloads(VkCommandBuffer commands) const {
  for (const Recorder &record : downloads)
    record(commands);
  recordBarrier(commands);
}

void Submission::recordBarrier(VkCommandBuffer commands) const {
  VkMemoryBarrier barrier{
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT |
                              VK_PIPELINE_STAGE_HOST_BIT,
                          0, 1, &barrier, 0, nullptr, 0, nullptr);
}

Error Submission::submit(const Recorder &record, uint64_t nanoseconds) {
  VkCommandPool pool;
  AIR_TRY(create(vk.vkCreateCommandPool, vk.vkDestroyCommandPool,
                 VkCommandPoolCreateInfo{
                     .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                     .queueFamilyIndex = vk.queueFamily},
                 pool));
  VkCommandBufferAllocateInfo request{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .commandBufferCount = 1};
  VkCommandBuffer commands;
  AIR_TRY(checked(vk.vkAllocateCommandBuffers(vk.device, &request, &commands)));
  VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  AIR_TRY(checked(vk.vkBeginCommandBuffer(commands, &begin)));
  record(commands);
  AIR_TRY(checked(vk.vkEndCommandBuffer(commands)));
  AIR_TRY(vk.takeMessages());

  VkFence fence;
  AIR_TRY(create(vk.vkCreateFence, vk.vkDestroyFence,
                 VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                 fence));
  VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
  if (vk.isStuck)
    return makeError("the job was given up");
  VkResult result = vk.vkQueueSubmit(vk.queue, 1, &submission, fence);
  if (result == VK_SUCCESS)
    result = vk.vkWaitForFences(vk.device, 1, &fence, true, nanoseconds);
  if (result != VK_SUCCESS)
    vk.isStuck = true;
  if (result == VK_TIMEOUT)
    return makeError("the device timed out");
  AIR_TRY(checked(result));
  return vk.takeMessages();
}

Error Submission::time(const Recorder &work, std::vector<double> &milliseconds,
                       uint64_t nanoseconds) {
  if (!vk.properties.limits.timestampComputeAndGraphics)
    return makeRefusal("the device has no timestamps");
  std::vector<uint64_t> ticks(2 * job.repeats);
  VkQueryPool pool;
  AIR_TRY(create(
      vk.vkCreateQueryPool, vk.vkDestroyQueryPool,
      VkQueryPoolCreateInfo{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                            .queryType = VK_QUERY_TYPE_TIMESTAMP,
                            .queryCount = uint32_t(ticks.size())},
      pool));
  AIR_TRY(submit(
      [&](VkCommandBuffer commands) {
        vk.vkCmdResetQueryPool(commands, pool, 0, ticks.size());
        for (unsigned run = 0; run < job.repeats; ++run) {
          recordBarrier(commands);
          vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                 pool, 2 * run);
          work(commands);
          vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                 pool, 2 * run + 1);
        }
        recordBarrier(commands);
      },
      nanoseconds));
  AIR_TRY(checked(vk.vkGetQueryPoolResults(
      vk.device, pool, 0, ticks.size(), 8 * ticks.size(), ticks.data(), 8,
      VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT)));
  for (unsigned run = 0; run < job.repeats; ++run)
    milliseconds.push_back((ticks[2 * run + 1] - ticks[2 * run]) * 1e-6 *
                           vk.properties.limits.timestampPeriod);
  return Error::success();
}

Expected<Execution> Submission::run(const Recorder &work) {
  AIR_TRY(submit([&](VkCommandBuffer commands) {
    recordUploads(commands);
    for (ArrayRef<Recorder> phase : std::initializer_list<ArrayRef<Recorder>>{
             builds, imageUploads, work, imageDownloads}) {
      for (const Recorder &record : phase)
        record(commands);
      recordBarrier(commands);
    }
    recordDownloads(commands);
  }));
  Execution execution{job.storage};
  for (auto &[key, array] : execution.storage.buffers) {
    std::copy_n(buffers[key].bytes, array.bytes.size(), array.bytes.data());
    if (buffers[key].address)
      execution.addresses[key] = buffers[key].address;
  }
  for (const Embedding &embedding : job.embeddings)
    restoreEmbedded(job, embedding, getEmbedded(embedding), execution.storage);
  for (auto &[key, texture] : execution.storage.textures) {
    const char *bytes = images[key].texels.bytes;
    for (std::string &level : texture.levels) {
      std::copy_n(bytes, level.size(), level.data());
      bytes += alignTo(level.size(), 16);
    }
  }
  if (job.repeats)
    AIR_TRY(time(work, execution.milliseconds));
  return execution;
}

} // namespace mlir::air::vulkan
