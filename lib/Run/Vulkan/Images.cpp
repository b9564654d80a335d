// The submission's images.
#include "Run/Packing.h"
#include "Run/Vulkan/Submission.h"

using namespace llvm;

namespace mlir::air::vulkan {

using Kind = TexelFormat::Kind;

VkFormat getFormat(const TexelFormat &format) {
  if (format.packing)
    return VkFormat(format.packing->vulkanFormat);
  if (format.isBGRA)
    return format.kind == Kind::SRGB ? VK_FORMAT_B8G8R8A8_SRGB
                                     : VK_FORMAT_B8G8R8A8_UNORM;
  if (format.kind == Kind::Depth && format.element == Element::U16)
    return VK_FORMAT_D16_UNORM;
  if (format.kind == Kind::Depth || format.kind == Kind::Stencil)
    return format.kind == Kind::Depth ? VK_FORMAT_D32_SFLOAT
                                      : VK_FORMAT_D32_SFLOAT_S8_UINT;
  if (format.kind == Kind::SRGB)
    return VK_FORMAT_R8G8B8A8_SRGB;
  // After UNORM come SNORM, two scaled formats, UINT, SINT and SFLOAT.
  constexpr VkFormat bytes[] = {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM,
                                VK_FORMAT_R8G8B8_UNORM,
                                VK_FORMAT_R8G8B8A8_UNORM};
  constexpr VkFormat shorts[] = {VK_FORMAT_R16_UNORM, VK_FORMAT_R16G16_UNORM,
                                 VK_FORMAT_R16G16B16_UNORM,
                                 VK_FORMAT_R16G16B16A16_UNORM};
  constexpr VkFormat words[] = {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT,
                                VK_FORMAT_R32G32B32_UINT,
                                VK_FORMAT_R32G32B32A32_UINT};
  const ElementInfo &info = describe(format.element);
  int step = info.isSigned + info.isFloat;
  if (format.element == Element::BF16)
    return VK_FORMAT_UNDEFINED;
  if (info.bytes == 4)
    return VkFormat(words[format.channels - 1] + step);
  return VkFormat((info.bytes == 1 ? bytes : shorts)[format.channels - 1] +
                  step + (format.kind == Kind::Plain ? 4 : 0));
}

static uint32_t getLayers(const Texture &texture) {
  return texture.shape.axes == 3 ? 1 : texture.size[2];
}

static VkImageSubresourceRange getAll(VkImageAspectFlags aspects) {
  return {aspects, 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};
}

static VkBufferImageCopy getLevel(const Image &image, unsigned level,
                                  uint64_t offset) {
  Extent size = image.texture->getSize(level);
  return {
      .bufferOffset = offset,
      .imageSubresource = {image.aspect, level, 0, getLayers(*image.texture)},
      .imageExtent = {size[0], size[1],
                      image.texture->shape.axes == 3 ? size[2] : 1}};
}

Error Submission::createImage(Image &image, unsigned samples) {
  const Texture &texture = *image.texture;
  VkImageCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .flags = texture.shape.isCube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0u,
      .imageType = VkImageType(texture.shape.axes - 1),
      .format = image.format,
      .extent = getLevel(image, 0, 0).imageExtent,
      .mipLevels = uint32_t(texture.levels.size()),
      .arrayLayers = getLayers(texture),
      .samples = VkSampleCountFlagBits(samples),
      .usage = image.usage};
  VkImageFormatProperties limits;
  if (vk.vkGetPhysicalDeviceImageFormatProperties(
          vk.physical, info.format, info.imageType, info.tiling, info.usage,
          info.flags, &limits) ||
      info.extent.width > limits.maxExtent.width ||
      info.extent.height > limits.maxExtent.height ||
      info.extent.depth > limits.maxExtent.depth ||
      info.arrayLayers > limits.maxArrayLayers ||
      !(samples & limits.sampleCounts))
    return makeRefusal(
        "the device has no texture of this format, shape and size");
  AIR_TRY(create(vk.vkCreateImage, vk.vkDestroyImage, info, image.handle));
  VkMemoryRequirements requirements;
  vk.vkGetImageMemoryRequirements(vk.device, image.handle, &requirements);
  VkDeviceMemory memory;
  AIR_TRY(allocate(requirements, false).moveInto(memory));
  uploads.push_back([=, this](VkCommandBuffer commands) {
    VkImageMemoryBarrier barrier{.sType =
                                     VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                 .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                 .image = image.handle,
                                 .subresourceRange = getAll(image.allAspects)};
    vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                            VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr,
                            0, nullptr, 1, &barrier);
  });
  return checked(vk.vkBindImageMemory(vk.device, image.handle, memory, 0));
}

/// No copy reaches a multisample image, so it is cleared to its first texel.
static void clear(const Api &vk, VkCommandBuffer commands, const Image &image) {
  const TexelFormat &format = image.texture->format;
  Texel texel = format.read(image.texture->levels[0].data());
  VkImageSubresourceRange range = getAll(image.aspect);
  if (image.aspect != VK_IMAGE_ASPECT_COLOR_BIT) {
    VkClearDepthStencilValue value{
        std::clamp<float>(texel[0], 0, 1),
        format.kind == Kind::Stencil ? uint32_t(texel[0]) : 0};
    return vk.vkCmdClearDepthStencilImage(
        commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &value, 1, &range);
  }
  VkClearColorValue color;
  for (auto [channel, value] : enumerate(texel))
    if (format.getTexelType() == "float")
      color.float32[channel] = value;
    else
      color.uint32[channel] = int64_t(value);
  vk.vkCmdClearColorImage(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL,
                          &color, 1, &range);
}

Expected<bool> Submission::placeImage(Image &image, const std::string &key,
                                      bool isShared) {
  bool stays = residents && image.texture->samples > 1 &&
               residents->pass.names.contains(key);
  if (stays && job.repeats)
    return makeRefusal("--time would draw again into the multisample target "
                       "{0}, which other passes share",
                       key);
  if (stays && residents->images.contains(residents->pass.names[key])) {
    const Image &kept = residents->images[residents->pass.names[key]];
    if (isShared && kept.handle != image.handle)
      return makeRefusal("multisample depth and stencil targets that a pass "
                         "has together must have been so in the passes before");
    image.handle = kept.handle;
    image.format = kept.format;
    image.usage = kept.usage;
    image.allAspects = kept.allAspects;
    return residents->pass.clears.contains(key);
  }
  size_t owned = destructors.size();
  if (!isShared)
    AIR_TRY(createImage(image, image.texture->samples));
  if (!stays)
    return true;
  if (isShared && !residents->pass.names.contains("stencil"))
    return makeRefusal("beside a multisample depth target that is shared, the "
                       "stencil target must be shared too");
  residents->images[residents->pass.names[key]] = image;
  for (auto &destroy : drop_begin(destructors, owned))
    residents->destructors.push_back([&vk = vk, destroy] {
      if (!vk.isStuck)
        destroy();
    });
  destructors.resize(owned);
  return true;
}

Error Submission::addTransfers(Image &image, bool isNew) {
  constexpr VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
  std::vector<VkBufferImageCopy> levels;
  uint64_t offset = 0;
  for (auto [level, bytes] : enumerate(image.texture->levels)) {
    levels.push_back(getLevel(image, level, offset));
    offset += alignTo(bytes.size(), 16);
  }
  bool isMultisample = image.texture->samples > 1;
  imageUploads.push_back([=, this](VkCommandBuffer commands) {
    if (isMultisample && isNew)
      clear(vk, commands, image);
    else if (!isMultisample)
      vk.vkCmdCopyBufferToImage(commands, image.texels.handle, image.handle,
                                layout, levels.size(), levels.data());
  });
  if (isMultisample && image.aspect != VK_IMAGE_ASPECT_COLOR_BIT)
    return Error::success();
  Image resolved = image;
  if (isMultisample)
    AIR_TRY(createImage(resolved, 1));
  imageDownloads.push_back([=, this](VkCommandBuffer commands) {
    if (isMultisample) {
      VkImageResolve region{levels[0].imageSubresource,
                            {},
                            levels[0].imageSubresource,
                            {},
                            levels[0].imageExtent};
      vk.vkCmdResolveImage(commands, image.handle, layout, resolved.handle,
                           layout, 1, &region);
      recordBarrier(commands);
    }
    vk.vkCmdCopyImageToBuffer(commands, resolved.handle, layout,
                              image.texels.handle, levels.size(),
                              levels.data());
  });
  return Error::success();
}

Expected<Image> Submission::makeImage(const Texture &texture,
                                      const Image *sharing,
                                      const std::string &key) {
  Image image = sharing ? *sharing : Image{.format = getFormat(texture.format)};
  image.texture = &texture;
  Kind kind = texture.format.kind;
  image.aspect = kind == Kind::Depth     ? VK_IMAGE_ASPECT_DEPTH_BIT
                 : kind == Kind::Stencil ? VK_IMAGE_ASPECT_STENCIL_BIT
                                         : VK_IMAGE_ASPECT_COLOR_BIT;
  image.allAspects |=
      image.aspect | (kind == Kind::Stencil ? VK_IMAGE_ASPECT_DEPTH_BIT : 0);
  std::string bytes;
  for (const std::string &level : texture.levels)
    bytes += level + std::string(-level.size() % 16, 0);
  AIR_TRY(makeBuffer(bytes).moveInto(image.texels));

  VkFormatProperties properties;
  vk.vkGetPhysicalDeviceFormatProperties(vk.physical, image.format,
                                         &properties);
  bool isAttachable = texture.shape.axes == 2;
  constexpr VkImageUsageFlags input = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
  const std::pair<VkFormatFeatureFlags, VkImageUsageFlags> usages[] = {
      {VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT |
           VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT,
       VK_IMAGE_USAGE_SAMPLED_BIT},
      {VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT |
           VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT,
       texture.samples > 1 &&
               !vk.enabled.contains("shaderStorageImageMultisample")
           ? 0
           : VK_IMAGE_USAGE_STORAGE_BIT},
      {VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT,
       isAttachable ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | input : 0},
      {VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT,
       isAttachable ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : 0}};
  image.usage =
      VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  for (auto [feature, usage] : usages)
    if (feature & (texture.shape.isBuffer ? properties.bufferFeatures
                                          : properties.optimalTilingFeatures))
      image.usage |= usage;
  if (texture.shape.isBuffer)
    return image;
  bool isNew;
  AIR_TRY(placeImage(image, key, sharing).moveInto(isNew));
  AIR_TRY(addTransfers(image, isNew));
  return image;
}

Expected<VkImageView> Submission::makeView(const Image &image,
                                           VkImageUsageFlags usage,
                                           bool keepsCube, unsigned level) {
  if (!(image.usage & usage))
    return makeRefusal(
        "the device cannot use a texture of this format in this way");
  const TextureShape &shape = image.texture->shape;
  bool isSampled = usage == VK_IMAGE_USAGE_SAMPLED_BIT;
  VkImageViewType type = VkImageViewType(shape.axes - 1);
  if (shape.isCube && (isSampled || keepsCube))
    type =
        shape.isArray ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
  else if (shape.isCube || shape.isArray)
    type = shape.axes == 1 ? VK_IMAGE_VIEW_TYPE_1D_ARRAY
                           : VK_IMAGE_VIEW_TYPE_2D_ARRAY;
  VkImageViewCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
      .image = image.handle,
      .viewType = type,
      .format = image.format,
      .subresourceRange = getAll(isSampled ? image.aspect : image.allAspects)};
  if (!isSampled) {
    info.subresourceRange.baseMipLevel =
        std::min<unsigned>(level, image.texture->levels.size() - 1);
    info.subresourceRange.levelCount = 1;
  }
  VkImageView view;
  AIR_TRY(create(vk.vkCreateImageView, vk.vkDestroyImageView, info, view));
  return view;
}

} // namespace mlir::air::vulkan
