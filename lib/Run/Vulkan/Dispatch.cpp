// The job's grid and threadgroup buffers, for the helper library to dispatch.
#include "Run/Vulkan/Pipeline.h"

using namespace llvm;

namespace mlir::air::vulkan {

Expected<std::vector<AirVkThreadgroupBuffer>>
getThreadgroupBuffers(const SlotNumbers &lengths,
                      const Reflection &reflection) {
  std::vector<AirVkThreadgroupBuffer> buffers;
  for (const Resource &resource : reflection.resources) {
    if (resource.kind != "threadgroup_buffer" || !resource.used ||
        !resource.specId)
      continue;
    unsigned slot = resource.slot.value_or(0);
    if (lengths.contains(slot))
      buffers.push_back({resource.slot.value_or(AIR_NONE), lengths.at(slot)});
    else if (!resource.isGated)
      return makeError(
          "threadgroup buffer {0} ({1}) needs --threadgroup-memory={0}=BYTES",
          slot, resource.name);
  }
  return buffers;
}

/// Without --group-size, a module that has a size of its own runs with that.
static Expected<Grid> getGrid(const Job &job, const Reflection &reflection) {
  Job shape{
      .threads = job.threads, .groups = job.groups, .groupSize = job.groupSize};
  if (job.groupSize == Extent{1, 1, 1})
    copy(reflection.fixedGroupSize, shape.groupSize.begin());
  AIR_TRY(shape.verify());
  return Grid::of(shape);
}

Expected<Recorder> prepareDispatch(Submission &submission,
                                   const Bindings &bindings,
                                   const Module &kernel) {
  const Reflection &reflection = kernel.reflection;
  Grid grid;
  AIR_TRY(getGrid(submission.job, reflection).moveInto(grid));
  if (const Resource *block = kernel.findSlot("buffer", AIR_SLOT_IMAGEBLOCK)) {
    Extent tile = kernel.tileSize.value_or(grid.groupSize);
    AIR_TRY(
        checkImageblock(submission.job, getVolume(grid.groups),
                        block->typeSize * tile[0] * tile[1] * kernel.samples));
  }
  std::vector<AirVkThreadgroupBuffer> buffers;
  AIR_TRY(getThreadgroupBuffers(submission.job.threadgroupMemory, reflection)
              .moveInto(buffers));
  auto describe = [grid, buffers] {
    AirVkDispatch dispatch{.size = sizeof dispatch,
                           .threadgroupBuffers = buffers.data(),
                           .threadgroupBufferCount = buffers.size()};
    copy(grid.threads, dispatch.threads);
    copy(grid.groupSize, dispatch.groupSize);
    return dispatch;
  };
  AirVkDispatch dispatch = describe();
  AIR_TRY(checked(airVkProgramPrepareDispatch(bindings.program, &dispatch)));
  return [&bindings, describe](VkCommandBuffer commands) {
    AirVkDispatch prepared = describe();
    cantFail(checked(
        airVkCmdDispatchThreads(commands, bindings.arguments, &prepared)));
  };
}

} // namespace mlir::air::vulkan
