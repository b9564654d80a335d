// Modules, specialization data and layouts.
#include "VulkanHelper/Program.h"

#include <tuple>

using namespace air::helper;

std::string air::helper::describe(const AirResource &resource,
                                  uint32_t element) {
  std::string text = resource.kind == AIR_RESOURCE_SAMPLER   ? "sampler "
                     : resource.kind == AIR_RESOURCE_TEXTURE ? "texture "
                     : resource.kind == AIR_RESOURCE_COLOR_INPUT
                         ? "colour input "
                         : "buffer ";
  text += resource.slot == AIR_NONE
              ? toText(resource.set) + "." + toText(resource.binding)
              : toText(uint64_t(resource.slot) + element);
  return *resource.name ? text + " (" + resource.name + ")" : text;
}

StageInfo::StageInfo(const Device &vk, const Stage &stage,
                     const Specialization &constants) {
  for (const auto &[id, value] : constants) {
    entries.push_back({id, uint32_t(8 * values.size()), value.second});
    values.push_back(value.first);
  }
  specialization = {uint32_t(entries.size()), entries.data(), 8 * values.size(),
                    values.data()};
  const AirReflection &shader = *stage.reflection;
  lanes = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      nullptr, shader.subgroupSize};
  info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          .pNext = vk.requiresSubgroupSize(shader) ? &lanes : nullptr,
          .stage = getStageFlag(shader),
          .module = stage.module,
          .pName = shader.entryPoint,
          .pSpecializationInfo = &specialization};
}

static Specialization specialize(const AirVkShader &shader) {
  auto given = readList(shader.constants, shader.constantCount, "constants");
  Specialization result;
  for (const AirFunctionConstant *constant : std::span(
           shader.reflection->constants, shader.reflection->constantCount)) {
    auto value = std::find_if(given.begin(), given.end(),
                              [&](const AirVkConstant &each) {
                                return each.index == constant->index;
                              });
    bool isGiven = value != given.end();
    if (!isGiven && constant->required)
      fail(AIR_VK_INVALID, "function constant ", constant->index, " (",
           constant->name, ") needs a value");
    if (constant->definedSpecId != AIR_NONE)
      result[constant->definedSpecId] = {isGiven, 4};
    for (size_t index = 0; isGiven && index < std::min(constant->specIdCount,
                                                       std::size(value->bits));
         ++index)
      result[constant->specIds[index]] = {value->bits[index],
                                          constant->specSize};
  }
  return result;
}

void AirVkProgram::addStage(const AirVkShader &shader) {
  constexpr uint32_t magic = 0x07230203;
  // The host's copy of the code need not be aligned.
  std::vector<uint32_t> words(shader.code ? shader.byteCount / 4 : 0);
  std::copy_n(static_cast<const char *>(shader.code), 4 * words.size(),
              reinterpret_cast<char *>(words.data()));
  if (words.size() < 5 || words[0] != magic || shader.byteCount % 4 ||
      !shader.reflection)
    fail(AIR_VK_INVALID, "an AirVkShader needs SPIR-V and its reflection");
  const AirReflection &reflection = *shader.reflection;
  vk.checkNeeds(reflection, words[1]);
  VkShaderModuleCreateInfo info{.sType =
                                    VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                .codeSize = shader.byteCount,
                                .pCode = words.data()};
  const Stage &stage = stages.emplace_back(Stage{
      &reflection,
      objects.create(vk.vkCreateShaderModule, vk.vkDestroyShaderModule, info),
      specialize(shader)});
  pushRange.stageFlags |= getStageFlag(reflection);
  for (const AirMember *constant : stage.getPushConstants())
    pushRange.size = std::max<uint32_t>(
        pushRange.size, alignUp(constant->offset + constant->size, 4));
}

static VkSampler createSampler(const Device &vk, Objects &objects,
                               const AirSamplerState &state) {
  VkSamplerReductionModeCreateInfo reduction{
      VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr,
      VkSamplerReductionMode(state.reductionMode)};
  return objects.create(
      vk.vkCreateSampler, vk.vkDestroySampler,
      VkSamplerCreateInfo{
          .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
          .pNext = state.reductionMode ? &reduction : nullptr,
          .magFilter = VkFilter(state.magFilter),
          .minFilter = VkFilter(state.minFilter),
          .mipmapMode = VkSamplerMipmapMode(state.mipmapMode),
          .addressModeU = VkSamplerAddressMode(state.addressModeU),
          .addressModeV = VkSamplerAddressMode(state.addressModeV),
          .addressModeW = VkSamplerAddressMode(state.addressModeW),
          .mipLodBias = state.mipLodBias,
          .anisotropyEnable =
              state.maxAnisotropy > 1 && vk.has("samplerAnisotropy"),
          .maxAnisotropy =
              std::min(state.maxAnisotropy, vk.limits.maxSamplerAnisotropy),
          .compareEnable = state.compareEnable,
          .compareOp = VkCompareOp(state.compareOp),
          .minLod = state.minLod,
          .maxLod = state.maxLod,
          .borderColor = VkBorderColor(state.borderColor)});
}

void AirVkProgram::addResource(const Stage &stage, const AirResource &resource,
                               const AirVkProgramInfo &info) {
  if (resource.set >= vk.limits.maxBoundDescriptorSets)
    fail(AIR_VK_UNSUPPORTED, "the device has no descriptor set ", resource.set);
  sets.resize(std::max<size_t>(sets.size(), resource.set + 1));
  auto [found, isNew] = sets[resource.set].try_emplace(resource.binding);
  Descriptor &descriptor = found->second;
  auto type = VkDescriptorType(resource.descriptor);
  VkShaderStageFlags flag = getStageFlag(*stage.reflection);
  if (!isNew) {
    // Only SPIR-V that did not come from AIR has one resource in two stages.
    bool isOwn =
        resource.slot != AIR_NONE || resource.kind >= AIR_RESOURCE_BUFFER_TABLE;
    if (type != descriptor.binding.descriptorType ||
        (isOwn && descriptor.stage != &stage))
      fail(AIR_VK_INVALID, "two resources have set ", resource.set,
           ", binding ", resource.binding);
    descriptor.binding.stageFlags |= flag;
    descriptor.resources.push_back(&resource);
    return;
  }
  uint64_t count = resource.element != AIR_NONE
                       ? 1
                       : std::max(resource.count, resource.levels);
  if (resource.heap)
    count = uint64_t(resource.levels) * (type == VK_DESCRIPTOR_TYPE_SAMPLER
                                             ? info.heapSamplers
                                             : info.heapTextures);
  if (!count || count > UINT32_MAX)
    fail(AIR_VK_INVALID, "'", stage.reflection->name,
         "' has a descriptor heap, whose size is ",
         type == VK_DESCRIPTOR_TYPE_SAMPLER ? "heapSamplers" : "heapTextures");
  descriptor = {
      &stage, {&resource}, {resource.binding, type, uint32_t(count), flag}};
  if (resource.state) {
    descriptor.samplers.assign(count,
                               createSampler(vk, objects, *resource.state));
    descriptor.binding.pImmutableSamplers = descriptor.samplers.data();
  }
  if (resource.data)
    constantData[&resource] =
        objects.createBuffer(resource.data, resource.size);
}

void AirVkProgram::checkLimits() const {
  const VkPhysicalDeviceLimits &limits = vk.limits;
  // The types of descriptor that each limit counts.
  const std::tuple<std::set<VkDescriptorType>, uint32_t, const char *> rows[] =
      {{{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
        limits.maxPerStageDescriptorStorageBuffers,
        "storage buffers"},
       {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER},
        limits.maxPerStageDescriptorUniformBuffers,
        "uniform buffers"},
       {{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
         VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
         VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER},
        limits.maxPerStageDescriptorSampledImages,
        "sampled textures"},
       {{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
         VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER},
        limits.maxPerStageDescriptorStorageImages,
        "storage textures"},
       {{VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER},
        limits.maxPerStageDescriptorSamplers,
        "samplers"},
       {{VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT},
        limits.maxPerStageDescriptorInputAttachments,
        "colour inputs"}};
  for (const Stage &stage : stages)
    for (const auto &[types, limit, name] : rows) {
      uint64_t count = 0;
      for (const auto &set : sets)
        for (const auto &[number, descriptor] : set)
          if (types.contains(descriptor.binding.descriptorType) &&
              descriptor.binding.stageFlags & getStageFlag(*stage.reflection))
            count += descriptor.binding.descriptorCount;
      if (count > limit)
        fail(AIR_VK_UNSUPPORTED, "the shader needs ", count, " ", name,
             ", and the device has ", limit);
    }
  if (pushRange.size > limits.maxPushConstantsSize)
    fail(AIR_VK_UNSUPPORTED, "the device has only ",
         limits.maxPushConstantsSize, " bytes of push constants");
}

void AirVkProgram::createLayouts() {
  for (const auto &set : sets) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    bindings.reserve(set.size());
    for (const auto &[number, descriptor] : set)
      bindings.push_back(descriptor.binding);
    setLayouts.push_back(objects.create(
        vk.vkCreateDescriptorSetLayout, vk.vkDestroyDescriptorSetLayout,
        VkDescriptorSetLayoutCreateInfo{
            .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
            .bindingCount = uint32_t(bindings.size()),
            .pBindings = bindings.data()}));
  }
  layout =
      objects.create(vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout,
                     VkPipelineLayoutCreateInfo{
                         VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr,
                         0, uint32_t(setLayouts.size()), setLayouts.data(),
                         pushRange.size != 0, &pushRange});
}

void AirVkProgram::checkOrder() const {
  std::vector<AirStage> given;
  given.reserve(stages.size());
  for (const Stage &stage : stages)
    given.push_back(stage.reflection->stage);
  if (given.size() > 1 && given.back() == AIR_STAGE_FRAGMENT && !isKernel())
    given.pop_back();
  const std::set<std::vector<AirStage>> orders = {
      {AIR_STAGE_KERNEL},
      {AIR_STAGE_VERTEX},
      {AIR_STAGE_MESH},
      {AIR_STAGE_OBJECT, AIR_STAGE_MESH},
      {AIR_STAGE_VERTEX, AIR_STAGE_TESSELLATION_CONTROL,
       AIR_STAGE_TESSELLATION_EVALUATION}};
  if (!orders.contains(given))
    fail(AIR_VK_INVALID, "'", stages[given.size() - 1].reflection->name,
         "' is out of place: a program is a kernel, or a vertex function, a "
         "mesh "
         "function or a patch's three stages, and then a fragment function or "
         "none");
}

/// Vulkan leaves undefined what the stages around a mesh disagree on.
void AirVkProgram::checkMesh() const {
  auto mesh = std::ranges::find(stages, AIR_STAGE_MESH, [](const Stage &stage) {
    return stage.reflection->stage;
  });
  if (mesh == stages.end())
    return;
  const AirReflection &own = *mesh->reflection,
                      &last = *stages.back().reflection;
  if (own.payloadSize &&
      (mesh == stages.begin() ||
       stages.front().reflection->payloadSize != own.payloadSize))
    fail(AIR_VK_INVALID, "'", own.name,
         "' needs an object function with a payload of ", own.payloadSize,
         " bytes (see --payload-size)");
  for (const AirPort *input : std::span(last.inputs, last.inputCount))
    for (const AirPort *output : std::span(own.outputs, own.outputCount))
      if (input->kind == AIR_PORT_VARYING && input->used &&
          output->kind == AIR_PORT_VARYING &&
          input->location == output->location &&
          input->perPrimitive != output->perPrimitive)
        fail(AIR_VK_INVALID, "'", input->name,
             "' is per primitive in only one stage (see --link-vertex)");
}

AirVkProgram::AirVkProgram(const AirVkProgramInfo &info)
    : vk(readInfo(info.device, "AirVkDevice")), cache(info.cache) {
  for (const AirVkShader *shader : info.before)
    if (shader)
      addStage(readInfo(shader, "AirVkShader"));
  addStage(readInfo(info.shaders[0], "AirVkShader"));
  if (info.shaders[1])
    addStage(readInfo(info.shaders[1], "AirVkShader"));
  checkOrder();
  checkMesh();
  for (const Stage &stage : stages)
    for (const AirResource *resource : stage.getResources())
      if (resource->used && resource->descriptor != AIR_NONE)
        addResource(stage, *resource, info);
  checkLimits();
  createLayouts();
}

AirVkStatus airVkProgramCreate(const AirVkProgramInfo *info,
                               AirVkProgram **program) {
  return guard([&] {
    if (!program)
      fail(AIR_VK_INVALID, "airVkProgramCreate needs a place for the program");
    *program = nullptr;
    *program = new AirVkProgram(readInfo(info, "AirVkProgramInfo"));
  });
}

void airVkProgramDestroy(AirVkProgram *program) { delete program; }

VkPipelineLayout airVkProgramGetLayout(const AirVkProgram *program) {
  return program ? program->layout : VK_NULL_HANDLE;
}

VkDescriptorSetLayout airVkProgramGetSetLayout(const AirVkProgram *program,
                                               uint32_t set) {
  return program && set < program->setLayouts.size() ? program->setLayouts[set]
                                                     : VK_NULL_HANDLE;
}
