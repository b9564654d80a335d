#include "Run/Vulkan/Features.h"

using namespace llvm;

namespace mlir::air::vulkan {

StringRef Features::getExtension(StringRef name) {
  // A part of the name, and the extension; the first match counts.
  constexpr std::pair<StringLiteral, StringLiteral> rows[] = {
      {"Float32AtomicMinMax", "VK_EXT_shader_atomic_float2"},
      {"Float32Atomic", "VK_EXT_shader_atomic_float"},
      {"robustImageAccess2", "VK_EXT_robustness2"},
      {"Barycentric", "VK_KHR_fragment_shader_barycentric"},
      {"Interlock", "VK_EXT_fragment_shader_interlock"},
      {"ExplicitLayout", "VK_KHR_workgroup_memory_explicit_layout"},
      {"UniformControlFlow", "VK_KHR_shader_subgroup_uniform_control_flow"},
      {"MaximalReconvergence", "VK_KHR_shader_maximal_reconvergence"},
      {"cooperativeMatrix", "VK_KHR_cooperative_matrix"},
      {"BFloat16", "VK_KHR_shader_bfloat16"},
      {"meshShader", "VK_EXT_mesh_shader"},
      {"taskShader", "VK_EXT_mesh_shader"},
      {"rayQuery", "VK_KHR_ray_query"},
      {"accelerationStructure", "VK_KHR_acceleration_structure"},
      {"rasterizationOrder", "VK_EXT_rasterization_order_attachment_access"},
      {"SPV_KHR_post_depth_coverage", "VK_EXT_post_depth_coverage"},
      {"SPV_EXT_shader_stencil_export", "VK_EXT_shader_stencil_export"},
      {"SPV_EXT_shader_viewport_index_layer",
       "VK_EXT_shader_viewport_index_layer"}};
  for (auto [part, extension] : rows)
    if (name.contains(part))
      return extension;
  return "";
}

Features::Features(const Names &extensions) {
  auto chain = [&](auto &structure, StringRef feature = "") {
    if (feature.empty() || extensions.contains(getExtension(feature)))
      structure.pNext = std::exchange(head.pNext, &structure);
  };
  chain(v11);
  chain(v12);
  chain(v13);
  chain(atomics, "Float32Atomic");
  chain(atomics2, "Float32AtomicMinMax");
  chain(robustness, "robustImageAccess2");
  chain(barycentric, "Barycentric");
  chain(interlock, "Interlock");
  chain(workgroupLayout, "ExplicitLayout");
  chain(uniformFlow, "UniformControlFlow");
  chain(meshes, "meshShader");
  chain(queries, "rayQuery");
  chain(structures, "accelerationStructure");
  chain(order, "rasterizationOrder");

  VkPhysicalDeviceFeatures &v10 = head.features;
#define FLAG(structure, name) {#name, &(structure).name}
  flags = {
      FLAG(v10, fullDrawIndexUint32),
      FLAG(v10, imageCubeArray),
      FLAG(v10, independentBlend),
      FLAG(v10, geometryShader),
      FLAG(v10, tessellationShader),
      FLAG(v10, sampleRateShading),
      FLAG(v10, dualSrcBlend),
      FLAG(v10, depthBiasClamp),
      FLAG(v10, largePoints),
      FLAG(v10, multiViewport),
      FLAG(v10, samplerAnisotropy),
      FLAG(v10, vertexPipelineStoresAndAtomics),
      FLAG(v10, fragmentStoresAndAtomics),
      FLAG(v10, shaderImageGatherExtended),
      FLAG(v10, shaderStorageImageExtendedFormats),
      FLAG(v10, shaderStorageImageMultisample),
      FLAG(v10, shaderStorageImageReadWithoutFormat),
      FLAG(v10, shaderStorageImageWriteWithoutFormat),
      FLAG(v10, shaderUniformBufferArrayDynamicIndexing),
      FLAG(v10, shaderSampledImageArrayDynamicIndexing),
      FLAG(v10, shaderStorageBufferArrayDynamicIndexing),
      FLAG(v10, shaderStorageImageArrayDynamicIndexing),
      FLAG(v10, shaderClipDistance),
      FLAG(v10, shaderCullDistance),
      FLAG(v10, shaderFloat64),
      FLAG(v10, shaderInt64),
      FLAG(v10, shaderInt16),
      FLAG(v10, shaderResourceResidency),
      FLAG(v10, shaderResourceMinLod),
      FLAG(v11, storageBuffer16BitAccess),
      FLAG(v11, uniformAndStorageBuffer16BitAccess),
      FLAG(v11, storagePushConstant16),
      FLAG(v11, storageInputOutput16),
      FLAG(v11, multiview),
      FLAG(v11, variablePointersStorageBuffer),
      FLAG(v11, variablePointers),
      FLAG(v11, shaderDrawParameters),
      FLAG(v12, storageBuffer8BitAccess),
      FLAG(v12, uniformAndStorageBuffer8BitAccess),
      FLAG(v12, storagePushConstant8),
      FLAG(v12, shaderBufferInt64Atomics),
      FLAG(v12, shaderSharedInt64Atomics),
      FLAG(v12, shaderFloat16),
      FLAG(v12, shaderInt8),
      FLAG(v12, shaderUniformTexelBufferArrayDynamicIndexing),
      FLAG(v12, shaderStorageTexelBufferArrayDynamicIndexing),
      FLAG(v12, shaderUniformBufferArrayNonUniformIndexing),
      FLAG(v12, shaderSampledImageArrayNonUniformIndexing),
      FLAG(v12, shaderStorageBufferArrayNonUniformIndexing),
      FLAG(v12, shaderStorageImageArrayNonUniformIndexing),
      FLAG(v12, shaderUniformTexelBufferArrayNonUniformIndexing),
      FLAG(v12, shaderStorageTexelBufferArrayNonUniformIndexing),
      FLAG(v12, descriptorIndexing),
      FLAG(v12, descriptorBindingPartiallyBound),
      FLAG(v12, runtimeDescriptorArray),
      FLAG(v12, samplerFilterMinmax),
      FLAG(v12, scalarBlockLayout),
      FLAG(v12, uniformBufferStandardLayout),
      FLAG(v12, shaderSubgroupExtendedTypes),
      FLAG(v12, bufferDeviceAddress),
      FLAG(v12, vulkanMemoryModel),
      FLAG(v12, vulkanMemoryModelDeviceScope),
      FLAG(v12, shaderOutputViewportIndex),
      FLAG(v12, shaderOutputLayer),
      FLAG(v12, subgroupBroadcastDynamicId),
      FLAG(v13, shaderDemoteToHelperInvocation),
      FLAG(v13, shaderTerminateInvocation),
      FLAG(v13, subgroupSizeControl),
      FLAG(v13, computeFullSubgroups),
      FLAG(v13, shaderZeroInitializeWorkgroupMemory),
      FLAG(v13, shaderIntegerDotProduct),
      FLAG(v13, maintenance4),
      FLAG(atomics, shaderBufferFloat32Atomics),
      FLAG(atomics, shaderBufferFloat32AtomicAdd),
      FLAG(atomics, shaderSharedFloat32Atomics),
      FLAG(atomics, shaderSharedFloat32AtomicAdd),
      FLAG(atomics, shaderImageFloat32Atomics),
      FLAG(atomics, shaderImageFloat32AtomicAdd),
      FLAG(atomics2, shaderBufferFloat32AtomicMinMax),
      FLAG(atomics2, shaderSharedFloat32AtomicMinMax),
      FLAG(robustness, robustImageAccess2),
      FLAG(barycentric, fragmentShaderBarycentric),
      FLAG(interlock, fragmentShaderPixelInterlock),
      FLAG(interlock, fragmentShaderSampleInterlock),
      FLAG(workgroupLayout, workgroupMemoryExplicitLayout),
      FLAG(workgroupLayout, workgroupMemoryExplicitLayout8BitAccess),
      FLAG(workgroupLayout, workgroupMemoryExplicitLayout16BitAccess),
      FLAG(uniformFlow, shaderSubgroupUniformControlFlow),
      FLAG(meshes, meshShader),
      FLAG(meshes, taskShader),
      FLAG(queries, rayQuery),
      FLAG(structures, accelerationStructure),
      FLAG(order, rasterizationOrderColorAttachmentAccess),
  };
#if AIR_HAS_MAXIMAL_RECONVERGENCE
  chain(reconvergence, "MaximalReconvergence");
  flags.insert(FLAG(reconvergence, shaderMaximalReconvergence));
#endif
#if AIR_HAS_COOPERATIVE_MATRICES
  chain(matrices, "cooperativeMatrix");
  chain(bfloat, "BFloat16");
  flags.insert({FLAG(matrices, cooperativeMatrix),
                FLAG(bfloat, shaderBFloat16Type),
                FLAG(bfloat, shaderBFloat16CooperativeMatrix)});
#endif
#undef FLAG
}

} // namespace mlir::air::vulkan
