// Metal's dispatchThreads: one Vulkan dispatch for each size of group.
#include "VulkanHelper/Program.h"

using namespace air::helper;

namespace {
struct Region {
  Extent firstGroup, firstThread, groups, groupSize;
  VkPipeline pipeline = VK_NULL_HANDLE;
};
} // namespace

static std::vector<Region> splitGrid(const AirVkDispatch &grid) {
  std::vector<Region> regions;
  for (unsigned edges = 0; edges < 8; ++edges) {
    Region region;
    for (unsigned axis = 0; axis < 3; ++axis) {
      bool isEdge = edges >> axis & 1;
      uint32_t size = grid.groupSize[axis];
      if (!size)
        fail(AIR_VK_INVALID, "groupSize: expected three numbers above 0");
      uint32_t whole = grid.threads[axis] / size,
               rest = grid.threads[axis] % size;
      region.firstGroup[axis] = isEdge ? whole : 0;
      region.firstThread[axis] = region.firstGroup[axis] * size;
      region.groups[axis] = isEdge ? rest != 0 : whole;
      region.groupSize[axis] = isEdge ? rest : size;
    }
    if (!std::count(region.groups.begin(), region.groups.end(), 0))
      regions.push_back(region);
  }
  return regions;
}

uint64_t air::helper::sizeThreadgroupBuffers(const Stage &stage,
                                             const AirVkDispatch &dispatch,
                                             Specialization &constants) {
  auto given = readList(dispatch.threadgroupBuffers,
                        dispatch.threadgroupBufferCount, "threadgroupBuffers");
  uint64_t total = 0;
  for (const AirResource *resource : stage.getResources()) {
    if (resource->kind != AIR_RESOURCE_THREADGROUP_BUFFER || !resource->used)
      continue;
    if (resource->specId == AIR_NONE) {
      total += resource->size;
      continue;
    }
    auto found =
        std::find_if(given.begin(), given.end(), [&](const auto &each) {
          return each.slot == resource->slot;
        });
    if (found == given.end() && !*resource->gate)
      fail(AIR_VK_INVALID, "threadgroup ", describe(*resource),
           " needs a length");
    uint64_t bytes =
        alignUp(found == given.end() ? 1 : std::max(found->length, 1u),
                resource->elementSize);
    constants[resource->specId] = {bytes / resource->elementSize, 4};
    total += bytes;
  }
  return total;
}

void air::helper::sizeGroups(const AirReflection &shader, const Extent &size,
                             Specialization &constants) {
  if (const uint32_t *fixed = shader.fixedGroupSize;
      fixed[0] && !std::equal(size.begin(), size.end(), fixed))
    fail(AIR_VK_INVALID, "the module runs only whole groups of ", fixed[0], ",",
         fixed[1], ",", fixed[2], " threads");
  for (unsigned axis = 0; axis < 3; ++axis)
    if (shader.groupSizeSpecIds[axis] != AIR_NONE)
      constants[shader.groupSizeSpecIds[axis]] = {size[axis], 4};
}

static bool needsFullSubgroups(const AirReflection &kernel) {
  return needsFeature(kernel, "computeFullSubgroups");
}

static void checkLimits(const VkPhysicalDeviceLimits &limits,
                        const AirReflection &kernel, const Region &region,
                        uint64_t bufferBytes) {
  const Extent &size = region.groupSize;
  if (needsFullSubgroups(kernel) && size[0] % 32)
    fail(AIR_VK_UNSUPPORTED,
         "with cooperative matrices a group's width must be a "
         "multiple of 32, not ",
         size[0], "; compile with --cooperative-matrices=false");
  double threads = double(size[0]) * size[1] * size[2];
  if (uint32_t most =
          std::min(kernel.maxThreads, limits.maxComputeWorkGroupInvocations);
      threads > most)
    fail(AIR_VK_UNSUPPORTED, "a group of this kernel has at most ", most,
         " threads");
  for (unsigned axis = 0; axis < 3; ++axis)
    if (size[axis] > limits.maxComputeWorkGroupSize[axis] ||
        region.groups[axis] > limits.maxComputeWorkGroupCount[axis])
      fail(AIR_VK_UNSUPPORTED, "along ", std::string(1, "xyz"[axis]),
           ", the device has at most ", limits.maxComputeWorkGroupCount[axis],
           " groups of ", limits.maxComputeWorkGroupSize[axis], " threads");
  uint64_t bytes = bufferBytes + kernel.threadgroupStaticBytes +
                   kernel.threadgroupBytesPerThread * uint64_t(threads);
  if (bytes > limits.maxComputeSharedMemorySize)
    fail(AIR_VK_UNSUPPORTED, "the kernel needs ", bytes,
         " bytes of threadgroup memory, and the device has ",
         limits.maxComputeSharedMemorySize);
}

static VkPipeline getPipeline(AirVkProgram &program, Specialization constants,
                              const Extent &groupSize) {
  const Device &vk = program.vk;
  const AirReflection &kernel = *program.stages[0].reflection;
  sizeGroups(kernel, groupSize, constants);
  if (std::lock_guard held(program.lock); program.pipelines.contains(constants))
    return program.pipelines[constants];

  StageInfo stage(vk, program.stages[0], constants);
  if (needsFullSubgroups(kernel) ||
      (vk.requiresSubgroupSize(kernel) && vk.has("computeFullSubgroups") &&
       groupSize[0] % kernel.subgroupSize == 0))
    stage.info.flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = stage.info,
      .layout = program.layout};
  // Without the lock, so that no dispatch waits for another's compiler.
  VkPipeline pipeline;
  check(vk.vkCreateComputePipelines(vk.handle, program.cache, 1, &info, nullptr,
                                    &pipeline));
  std::lock_guard held(program.lock);
  program.objects.own(vk.vkDestroyPipeline, pipeline);
  return program.pipelines[constants] = pipeline;
}

static std::vector<Region> prepare(AirVkProgram *program,
                                   const AirVkDispatch &dispatch) {
  if (!program || !program->isKernel())
    fail(AIR_VK_INVALID, "a dispatch needs the program of a kernel");
  const Stage &kernel = program->stages[0];
  Specialization constants = kernel.constants;
  uint64_t bufferBytes = sizeThreadgroupBuffers(kernel, dispatch, constants);
  std::vector<Region> regions = splitGrid(dispatch);
  for (const Region &region : regions)
    checkLimits(program->vk.limits, *kernel.reflection, region, bufferBytes);
  for (Region &region : regions)
    region.pipeline = getPipeline(*program, constants, region.groupSize);
  return regions;
}

AirVkStatus airVkProgramPrepareDispatch(AirVkProgram *program,
                                        const AirVkDispatch *dispatch) {
  return guard([&] { prepare(program, readInfo(dispatch, "AirVkDispatch")); });
}

AirVkStatus airVkCmdDispatchThreads(VkCommandBuffer commands,
                                    const AirVkArguments *arguments,
                                    const AirVkDispatch *given) {
  return guard([&] {
    if (!commands || !arguments)
      fail(AIR_VK_INVALID, "a dispatch needs commands and arguments");
    AirVkDispatch dispatch = readInfo(given, "AirVkDispatch");
    std::vector<Region> regions = prepare(&arguments->program, dispatch);
    Extent threads = std::to_array(dispatch.threads),
           groupSize = std::to_array(dispatch.groupSize), groups;
    for (unsigned axis = 0; axis < 3; ++axis)
      groups[axis] = alignUp(threads[axis], groupSize[axis]) / groupSize[axis];
    const Device &vk = arguments->program.vk;
    arguments->bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE);
    for (const Region &region : regions) {
      vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                           region.pipeline);
      arguments->push(commands, {{"base_thread", region.firstThread},
                                 {"base_group", region.firstGroup},
                                 {"grid_threads", threads},
                                 {"grid_groups", groups},
                                 {"group_size", groupSize},
                                 {"stage_in_size", threads}});
      vk.vkCmdDispatch(commands, region.groups[0], region.groups[1],
                       region.groups[2]);
    }
  });
}
