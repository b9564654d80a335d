// Graphics pipelines: of vertices, of patches and of meshes.
#include "VulkanHelper/Program.h"

using namespace air::helper;

static Specialization specializeGroups(const Device &vk, const Stage &stage,
                                       const AirVkDispatch &groups) {
  const AirReflection &shader = *stage.reflection;
  const VkPhysicalDeviceMeshShaderPropertiesEXT &limits = vk.meshes;
  bool isMesh = shader.stage == AIR_STAGE_MESH;
  Extent size = std::to_array(groups.groupSize);
  if (std::count(size.begin(), size.end(), 0))
    fail(AIR_VK_INVALID, "groupSize: expected three numbers above 0");
  auto fit = [&](uint64_t count, uint32_t most, const char *what) {
    if (count > most)
      fail(AIR_VK_UNSUPPORTED, "'", shader.name, "' needs ", count, " ", what,
           ", and may have ", most, " on this device");
  };
  for (unsigned axis = 0; axis < 3; ++axis)
    fit(size[axis],
        (isMesh ? limits.maxMeshWorkGroupSize
                : limits.maxTaskWorkGroupSize)[axis],
        "threads along an axis");
  uint64_t threads = uint64_t(size[0]) * size[1] * size[2];
  fit(threads,
      std::min(shader.maxThreads, isMesh ? limits.maxMeshWorkGroupInvocations
                                         : limits.maxTaskWorkGroupInvocations),
      "threads in a group");
  fit(shader.maxVertices, limits.maxMeshOutputVertices, "vertices");
  fit(shader.maxPrimitives, limits.maxMeshOutputPrimitives, "primitives");
  fit(shader.payloadSize, limits.maxTaskPayloadSize, "bytes of payload");
  Specialization constants = stage.constants;
  sizeGroups(shader, size, constants);
  uint64_t bytes = sizeThreadgroupBuffers(stage, groups, constants) +
                   shader.threadgroupStaticBytes +
                   shader.threadgroupBytesPerThread * threads;
  fit(bytes,
      isMesh ? limits.maxMeshSharedMemorySize : limits.maxTaskSharedMemorySize,
      "bytes of threadgroup memory");
  fit(bytes + shader.payloadSize,
      isMesh ? limits.maxMeshPayloadAndSharedMemorySize
             : limits.maxTaskPayloadAndSharedMemorySize,
      "bytes of payload and threadgroup memory");
  return constants;
}

AirVkStatus airVkProgramCreateMeshPipeline(
    AirVkProgram *program, const VkGraphicsPipelineCreateInfo *state,
    const AirVkDispatch *object, const AirVkDispatch *mesh,
    VkPipeline *pipeline) {
  return guard([&] {
    if (!program || program->isKernel() || !state || !pipeline)
      fail(AIR_VK_INVALID, "a graphics pipeline needs a program with a vertex "
                           "function, its state and a place");
    const Device &vk = program->vk;
    VkGraphicsPipelineCreateInfo info = *state;
    // A patch is one vertex.
    const VkPipelineInputAssemblyStateCreateInfo patches{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST};
    const VkPipelineTessellationStateCreateInfo tessellation{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
        .patchControlPoints = 1};
    VkPipelineColorBlendStateCreateInfo blend;
    std::deque<StageInfo> stages;
    std::vector<VkPipelineShaderStageCreateInfo> infos;
    for (const Stage &stage : program->stages) {
      const AirReflection &shader = *stage.reflection;
      Specialization constants = stage.constants;
      if (shader.stage == AIR_STAGE_OBJECT || shader.stage == AIR_STAGE_MESH)
        constants = specializeGroups(
            vk, stage,
            readInfo(shader.stage == AIR_STAGE_MESH ? mesh : object,
                     "AirVkDispatch for airVkProgramCreateMeshPipeline,"));
      infos.push_back(stages.emplace_back(vk, stage, constants).info);
      if (shader.stage == AIR_STAGE_TESSELLATION_CONTROL) {
        info.pInputAssemblyState = &patches;
        info.pTessellationState = &tessellation;
      }
      if (info.pColorBlendState &&
          needsFeature(shader, "rasterizationOrderColorAttachmentAccess")) {
        blend = *info.pColorBlendState;
        blend.flags |=
            VK_PIPELINE_COLOR_BLEND_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_BIT_EXT;
        info.pColorBlendState = &blend;
      }
    }
    info.stageCount = infos.size();
    info.pStages = infos.data();
    info.layout = program->layout;
    check(vk.vkCreateGraphicsPipelines(vk.handle, program->cache, 1, &info,
                                       nullptr, pipeline));
    std::lock_guard held(program->lock);
    program->objects.own(vk.vkDestroyPipeline, *pipeline);
  });
}

AirVkStatus
airVkProgramCreateGraphicsPipeline(AirVkProgram *program,
                                   const VkGraphicsPipelineCreateInfo *state,
                                   VkPipeline *pipeline) {
  return airVkProgramCreateMeshPipeline(program, state, nullptr, nullptr,
                                        pipeline);
}
