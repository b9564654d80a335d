// One render pass with one draw in it.
#include "Run/Vulkan/Pipeline.h"

using namespace llvm;

namespace mlir::air::vulkan {
namespace {

struct DrawCall {
  Error createPass(const Module &last);
  Error addAttributes(const Reflection &vertex);
  Error createPipeline(ArrayRef<Module> modules);
  Error addMeshStages(ArrayRef<Module> modules,
                      const VkGraphicsPipelineCreateInfo &info);
  void operator()(VkCommandBuffer commands) const;

  Submission &submission;
  const Bindings &bindings;
  const Drawing &drawing;
  RenderTargets targets;
  VkRenderPassBeginInfo pass{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO};
  VkPipeline pipeline = VK_NULL_HANDLE;
  std::vector<VkPipelineColorBlendAttachmentState> blending;
  /// Each attribute has a binding of its own.
  std::vector<VkVertexInputAttributeDescription> attributes;
  std::vector<VkVertexInputBindingDescription> strides;
  std::vector<VkBuffer> buffers;
  std::vector<VkDeviceSize> offsets;
  Buffer indices;
  bool drawsMeshes = false;
};

} // namespace

static VkBlendFactor getFactor(BlendFactor factor) {
  constexpr VkBlendFactor factors[][2] = {
      {VK_BLEND_FACTOR_ZERO, VK_BLEND_FACTOR_ZERO},
      {VK_BLEND_FACTOR_SRC_COLOR, VK_BLEND_FACTOR_SRC_ALPHA},
      {VK_BLEND_FACTOR_DST_COLOR, VK_BLEND_FACTOR_DST_ALPHA},
      {VK_BLEND_FACTOR_SRC1_COLOR, VK_BLEND_FACTOR_SRC1_ALPHA},
      {VK_BLEND_FACTOR_CONSTANT_COLOR, VK_BLEND_FACTOR_CONSTANT_ALPHA},
      {VK_BLEND_FACTOR_SRC_ALPHA_SATURATE, VK_BLEND_FACTOR_SRC_ALPHA_SATURATE}};
  return VkBlendFactor(factors[int(factor.source)][factor.takesAlpha] +
                       factor.isOneMinus);
}

static Expected<VkPipelineColorBlendAttachmentState>
getBlending(const Drawing &drawing, const Reflection &fragment, unsigned index,
            const Texture &target) {
  auto output = find_if(fragment.outputs, [&](const Port &port) {
    return port.kind != "builtin" && port.location == index;
  });
  if (output == fragment.outputs.end())
    return VkPipelineColorBlendAttachmentState{};
  StringRef texel = target.format.getTexelType();
  if (!output->componentType.empty() && output->componentType != texel)
    return makeError("color{0} needs a format with {1} texels", index,
                     output->componentType);
  const Blending &blending = drawing.blending[index];
  if (!blending.isEnabled() || texel != "float")
    return VkPipelineColorBlendAttachmentState{.colorWriteMask =
                                                   blending.writeMask};
  BlendEquation color = blending.getColor(), alpha = blending.getAlpha();
  return VkPipelineColorBlendAttachmentState{true,
                                             getFactor(color.factors[0]),
                                             getFactor(color.factors[1]),
                                             VkBlendOp(color.operation),
                                             getFactor(alpha.factors[0]),
                                             getFactor(alpha.factors[1]),
                                             VkBlendOp(alpha.operation),
                                             blending.writeMask};
}

static VkStencilOpState getStencil(const StencilTest &test) {
  return {VkStencilOp(test.fail),
          VkStencilOp(test.pass),
          VkStencilOp(test.depthFail),
          VkCompareOp(test.compare),
          test.readMask,
          test.writeMask,
          test.reference};
}

static Expected<VkViewport> getViewport(Viewport given, bool flipsY,
                                        const VkPhysicalDeviceLimits &limits) {
  auto [x, y, width, height, near, far] = given;
  auto [low, high] = limits.viewportBoundsRange;
  if (width > float(limits.maxViewportDimensions[0]) ||
      height > float(limits.maxViewportDimensions[1]) || std::min(x, y) < low ||
      std::max(x + width, y + height) > high)
    return makeRefusal("the device has no viewport of this size and place");
  return flipsY ? VkViewport{x, y, width, height, near, far}
                : VkViewport{x, y + height, width, -height, near, far};
}

Error DrawCall::createPass(const Module &last) {
  constexpr VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
  const Reflection none,
      &fragment = last.reflection.stage == "fragment" ? last.reflection : none;
  std::vector<VkAttachmentDescription> attachments;
  std::vector<VkImageView> views;
  auto attach = [&](const Image &image, VkImageUsageFlags usage,
                    VkAttachmentReference &reference) {
    reference.attachment = attachments.size();
    attachments.push_back({.format = image.format,
                           .samples = VkSampleCountFlagBits(targets.samples),
                           .initialLayout = layout,
                           .finalLayout = layout});
    return submission.makeView(image, usage).moveInto(views.emplace_back());
  };
  VkAttachmentReference depth{VK_ATTACHMENT_UNUSED, layout};
  std::vector<VkAttachmentReference> colors;
  for (unsigned index = 0; index < RenderTargets::maxColors; ++index) {
    auto found = submission.images.find(RenderTargets::getColorKey(index));
    if (found == submission.images.end())
      continue;
    if (const Resource *input = last.findSlot("color_input", index);
        input && input->descriptor == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) {
      if (!drawing.blending[index].isPlain())
        return makeError("--fetch=interlock neither blends nor masks color{0}",
                         index);
      continue;
    }
    colors.resize(index + 1, depth);
    blending.resize(index + 1);
    AIR_TRY(attach(found->second, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                   colors[index]));
    AIR_TRY(getBlending(drawing, fragment, index, *found->second.texture)
                .moveInto(blending[index]));
  }
  if (std::string key =
          submission.images.contains("stencil") ? "stencil" : "depth";
      submission.images.contains(key))
    AIR_TRY(attach(submission.images[key],
                   VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, depth));

  bool isOrdered = is_contained(fragment.features,
                                "rasterizationOrderColorAttachmentAccess");
  VkSubpassDescription subpass{
      .flags =
          isOrdered
              ? VK_SUBPASS_DESCRIPTION_RASTERIZATION_ORDER_ATTACHMENT_COLOR_ACCESS_BIT_EXT
              : 0u,
      .inputAttachmentCount =
          last.readsAttachments() ? uint32_t(colors.size()) : 0,
      .pInputAttachments = colors.data(),
      .colorAttachmentCount = uint32_t(colors.size()),
      .pColorAttachments = colors.data(),
      .pDepthStencilAttachment = &depth};
  Adapter &vk = submission.vk;
  AIR_TRY(submission.create(
      vk.vkCreateRenderPass, vk.vkDestroyRenderPass,
      VkRenderPassCreateInfo{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                             .attachmentCount = uint32_t(attachments.size()),
                             .pAttachments = attachments.data(),
                             .subpassCount = 1,
                             .pSubpasses = &subpass},
      pass.renderPass));
  auto [width, height, layers] = targets.size;
  pass.renderArea.extent = {width, height};
  return submission.create(
      vk.vkCreateFramebuffer, vk.vkDestroyFramebuffer,
      VkFramebufferCreateInfo{VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                              nullptr, 0, pass.renderPass,
                              uint32_t(views.size()), views.data(), width,
                              height, layers},
      pass.framebuffer);
}

Error DrawCall::addAttributes(const Reflection &vertex) {
  uint64_t vertices = drawing.indices
                          ? (drawing.indices->empty()
                                 ? 0
                                 : uint64_t(*max_element(*drawing.indices)) + 1)
                          : drawing.vertices;
  for (const Port &input : vertex.inputs) {
    if (input.kind == "builtin")
      continue;
    if (!drawing.attributes.contains(input.location))
      return makeError("attribute {0} ({1}) needs --attribute", input.location,
                       input.name);
    const AttributeLayout &layout = drawing.attributes.at(input.location);
    bool perInstance = layout.step == "instance";
    std::optional<Place> place =
        submission.job.findBuffer("v" + std::to_string(layout.slot));
    uint64_t count = perInstance
                         ? uint64_t(drawing.baseInstance) + drawing.instances
                         : drawing.baseVertex + vertices;
    if (!place ||
        (count && place->offset + layout.offset + (count - 1) * layout.stride +
                          layout.format.getBytes() >
                      submission.buffers[place->buffer].size))
      return makeError("attribute {0} lies outside buffer v{1}", input.location,
                       layout.slot);

    VkFormat format = getFormat(layout.format);
    // Metal converts an integer to a float attribute; Vulkan has scaled formats
    // for that.
    bool scales = input.componentType == "float" &&
                  layout.format.getTexelType() != "float";
    if (scales)
      format = describe(layout.format.element).bytes < 4 ? VkFormat(format - 2)
                                                         : VK_FORMAT_UNDEFINED;
    else if (!input.componentType.empty() &&
             input.componentType != layout.format.getTexelType())
      return makeError("attribute {0} ({1}) needs a format with {2} components",
                       input.location, input.name, input.componentType);
    VkFormatProperties properties;
    submission.vk.vkGetPhysicalDeviceFormatProperties(submission.vk.physical,
                                                      format, &properties);
    if (!(properties.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT))
      return makeRefusal("the device lacks the format of attribute {0}",
                         input.location);
    attributes.push_back({input.location, uint32_t(strides.size()), format, 0});
    strides.push_back({uint32_t(strides.size()), layout.stride,
                       VkVertexInputRate(perInstance)});
    buffers.push_back(submission.buffers[place->buffer].handle);
    offsets.push_back(place->offset + layout.offset);
  }
  if (drawing.indices)
    AIR_TRY(submission
                .makeBuffer(
                    {reinterpret_cast<const char *>(drawing.indices->data()),
                     4 * drawing.indices->size()})
                .moveInto(indices));
  return Error::success();
}

Error DrawCall::createPipeline(ArrayRef<Module> modules) {
  VkPipelineVertexInputStateCreateInfo input{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      nullptr,
      0,
      uint32_t(strides.size()),
      strides.data(),
      uint32_t(attributes.size()),
      attributes.data()};
  VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = VkPrimitiveTopology(drawing.primitive)};
  VkViewport viewport;
  AIR_TRY(getViewport(targets.viewport, modules[0].flipsY,
                      submission.vk.properties.limits)
              .moveInto(viewport));
  VkRect2D scissor{{int(targets.scissor.x), int(targets.scissor.y)},
                   {targets.scissor.width, targets.scissor.height}};
  DepthBias bias = drawing.depthBias.value_or(DepthBias());
  VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      nullptr,
      0,
      1,
      &viewport,
      1,
      &scissor};
  VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .cullMode = VkCullModeFlags(drawing.cull),
      .frontFace = VkFrontFace(drawing.winding),
      .depthBiasEnable = drawing.depthBias.has_value(),
      .depthBiasConstantFactor = bias.constant,
      .depthBiasClamp = bias.clamp,
      .depthBiasSlopeFactor = bias.slope,
      .lineWidth = 1};
  VkPipelineMultisampleStateCreateInfo samples{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = VkSampleCountFlagBits(targets.samples)};
  bool hasDepth = submission.images.contains("depth");
  VkPipelineDepthStencilStateCreateInfo depth{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = hasDepth,
      .depthWriteEnable = hasDepth && drawing.writesDepth,
      .depthCompareOp = VkCompareOp(drawing.depthTest),
      .stencilTestEnable = submission.images.contains("stencil"),
      .front = getStencil(drawing.getStencil(/*isFront=*/true)),
      .back = getStencil(drawing.getStencil(/*isFront=*/false))};
  VkPipelineColorBlendStateCreateInfo blend{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .attachmentCount = uint32_t(blending.size()),
      .pAttachments = blending.data()};
  copy(drawing.blendColor, blend.blendConstants);
  VkGraphicsPipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .pVertexInputState = &input,
      .pInputAssemblyState = &assembly,
      .pViewportState = &view,
      .pRasterizationState = &raster,
      .pMultisampleState = &samples,
      .pDepthStencilState = &depth,
      .pColorBlendState = &blend,
      .renderPass = pass.renderPass};
  if (drawsMeshes)
    return addMeshStages(modules, info);
  return checked(
      airVkProgramCreateGraphicsPipeline(bindings.program, &info, &pipeline));
}

Error DrawCall::addMeshStages(ArrayRef<Module> modules,
                              const VkGraphicsPipelineCreateInfo &info) {
  const Job &job = submission.job;
  // What every device takes.
  if (*max_element(*job.groups) > UINT16_MAX ||
      getVolume(*job.groups) > 1 << 22)
    return makeRefusal("a mesh's grid has at most 65535 groups along an axis, "
                       "and 2^22 in all");
  // Of the object function, and of the mesh function.
  std::array<AirVkDispatch, 2> groups = {};
  std::array<std::vector<AirVkThreadgroupBuffer>, 2> lengths;
  for (const Module &module : modules) {
    const Reflection &reflection = module.reflection;
    if (reflection.stage == "fragment")
      continue;
    bool isMesh = reflection.stage == "mesh";
    AIR_TRY(getThreadgroupBuffers(isMesh ? job.threadgroupMemory
                                         : drawing.objectMemory,
                                  reflection)
                .moveInto(lengths[isMesh]));
    groups[isMesh] = {.size = sizeof(AirVkDispatch),
                      .threadgroupBuffers = lengths[isMesh].data(),
                      .threadgroupBufferCount = lengths[isMesh].size()};
    copy(isMesh ? job.groupSize : drawing.objectGroupSize,
         groups[isMesh].groupSize);
  }
  return checked(airVkProgramCreateMeshPipeline(
      bindings.program, &info, &groups[0], &groups[1], &pipeline));
}

void DrawCall::operator()(VkCommandBuffer commands) const {
  const Api &vk = submission.vk;
  vk.vkCmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
  vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
  cantFail(checked(airVkCmdBindForDraw(commands, bindings.arguments,
                                       targets.samples, /*viewCount=*/1)));
  if (!buffers.empty())
    vk.vkCmdBindVertexBuffers(commands, 0, buffers.size(), buffers.data(),
                              offsets.data());
  if (drawsMeshes) {
    auto [x, y, z] = *submission.job.groups;
    vk.vkCmdDrawMeshTasksEXT(commands, x, y, z);
  } else if (drawing.indices) {
    vk.vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
    vk.vkCmdDrawIndexed(commands, drawing.indices->size(), drawing.instances, 0,
                        drawing.baseVertex, drawing.baseInstance);
  } else {
    vk.vkCmdDraw(commands, drawing.vertices, drawing.instances,
                 drawing.baseVertex, drawing.baseInstance);
  }
  vk.vkCmdEndRenderPass(commands);
}

Expected<Recorder> prepareDraw(Submission &submission, const Bindings &bindings,
                               ArrayRef<Module> modules) {
  DrawCall call{submission, bindings, submission.job.drawing};
  AIR_TRY(RenderTargets::of(submission.job).moveInto(call.targets));
  AIR_TRY(call.createPass(modules.back()));
  call.drawsMeshes = modules[0].reflection.stage != "vertex";
  if (!call.drawsMeshes)
    AIR_TRY(call.addAttributes(modules[0].reflection));
  AIR_TRY(call.createPipeline(modules));
  return call;
}

} // namespace mlir::air::vulkan
