#include "Run/Numbers.h"
#include "Run/Vulkan/Pipeline.h"
#include "Run/Vulkan/TypedReflection.h"

using namespace llvm;

namespace mlir::air::vulkan {

static Error complainOfMissing(const Resource &resource, StringRef kind,
                               StringRef key) {
  return makeError("the shader uses {0} {1}{2}; give it with --{0}={1}=...",
                   kind, key,
                   resource.name.empty() ? "" : " (" + resource.name + ")");
}

/// Only a single resource that Metal always has must be given.
static bool isRequired(const Resource &resource) {
  return !resource.isGated && resource.count == resource.levels &&
         !resource.embedded;
}

template <typename Map>
static std::string getKeyAt(const Map &map, unsigned index) {
  return index < map.size() ? std::next(map.begin(), index)->first : "";
}

std::string Bindings::findKey(const Module &module, const Resource &resource,
                              unsigned index, Embedding::Kind kind) const {
  if (resource.isHeap)
    return kind == Embedding::Kind::Texture
               ? getKeyAt(job.storage.textures, index)
               : getKeyAt(job.samplers, index);
  if (resource.kind == "color_input")
    return RenderTargets::getColorKey(resource.slot.value_or(0));
  if (resource.embedded) {
    std::optional<Place> owner =
        job.findBuffer(module.getKey(resource.embedded->buffer));
    for (const Embedding &embedding : reverse(job.embeddings)) {
      Place place = *job.findBuffer(embedding.owner);
      if (owner && embedding.kind == kind && place.buffer == owner->buffer &&
          place.offset + embedding.offset ==
              owner->offset + resource.embedded->offset + 8 * index)
        return embedding.target;
    }
    return "";
  }
  if (resource.slot)
    return kind == Embedding::Kind::Buffer
               ? module.getBufferKey(*resource.slot + index)
               : module.getKey(*resource.slot + index);
  std::string key = formatv("{0}.{1}", resource.set, resource.binding),
              element = key + "." + std::to_string(index);
  return index || job.findBuffer(element) ||
                 job.storage.textures.contains(element) ||
                 job.samplers.contains(element)
             ? element
             : key;
}

Error Bindings::bindBuffer(const Module &module, const Resource &resource,
                           unsigned index, AirVkBinding &out) {
  std::string key = findKey(module, resource, index, Embedding::Kind::Buffer);
  std::optional<Place> place = job.findBuffer(key);
  Buffer buffer;
  if (place)
    buffer = submission.buffers[place->buffer];
  else if (isRequired(resource))
    return complainOfMissing(resource, "buffer", key);
  else
    AIR_TRY(submission.makeBuffer(std::string(256, 0)).moveInto(buffer));
  uint64_t offset = place ? place->offset : 0;
  // The usual mistake of a number of another type.
  if (uint64_t bytes = resource.size.value_or(0);
      place && resource.read && resource.members.empty() && bytes <= 8 &&
      buffer.size - offset < bytes)
    return makeError("buffer {0} ({1}) has {2} bytes, and a {3} takes {4}", key,
                     resource.name, buffer.size - offset, resource.typeName,
                     bytes);
  bool isShared = module.sharesBinding(resource);
  out = {.buffer = isShared ? submission.arena.handle : buffer.handle,
         .offset = isShared ? buffer.start + offset : offset,
         .length = buffer.size - offset,
         .address = buffer.deviceAddress + offset,
         .guestAddress = buffer.address + offset};
  return Error::success();
}

Expected<Image> Bindings::findImage(const Resource &resource,
                                    const std::string &key,
                                    VkImageUsageFlags usage) {
  if (auto found = submission.images.find(key);
      found != submission.images.end()) {
    const Texture &texture = *found->second.texture;
    bool isInput = usage == VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    if (resource.kind == "color_input" &&
        texture.samples != modules.back().samples)
      return makeRefusal(
          "the shader reads targets of {0} samples (see --sample-count)",
          modules.back().samples);
    // The WebGPU passes turn storage cubes into arrays.
    bool asArray = texture.shape.isCube &&
                   usage == VK_IMAGE_USAGE_STORAGE_BIT &&
                   resource.shape == TextureShape{.isArray = true};
    bool suits = (isInput || asArray || texture.shape == resource.shape) &&
                 (resource.texel.empty() ||
                  texture.format.getTexelType() == resource.texel);
    if (suits &&
        (!resource.isHeap ||
         (found->second.usage & usage && !RenderTargets::isTarget(key) &&
          (!resource.isDepth ||
           texture.format.kind == TexelFormat::Kind::Depth))))
      return found->second;
    if (!resource.isHeap)
      return makeError(
          "texture {0} needs the shape of '{1}' and a format with {2} texels",
          key, resource.typeName.empty() ? resource.name : resource.typeName,
          resource.texel);
  } else if (!resource.isHeap && isRequired(resource)) {
    return complainOfMissing(resource, "texture", key);
  }
  StringRef format = resource.isDepth           ? "depth32f"
                     : resource.texel == "int"  ? "r32i"
                     : resource.texel == "uint" ? "r32ui"
                                                : "rgba8";
  Texture &dummy =
      dummies.emplace_back(Texture{resource.shape,
                                   cantFail(TexelFormat::parse(format)),
                                   {1, 1, resource.shape.isCube ? 6u : 1u},
                                   resource.shape.isMultisample ? 4u : 1u});
  dummy.levels = {std::string(dummy.getBytes(0), 0)};
  return submission.makeImage(dummy);
}

Error Bindings::bindImage(const Resource &resource, const std::string &key,
                          unsigned level, AirVkBinding &out) {
  VkDescriptorType type = *resource.descriptor;
  VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT;
  if (type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ||
      type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER)
    usage = VK_IMAGE_USAGE_STORAGE_BIT;
  if (type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
    usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
  Image image;
  AIR_TRY(findImage(resource, key, usage).moveInto(image));
  out.lacksAlpha =
      job.storage.textures.contains(key) && image.texture->format.channels < 4;
  if (!resource.shape.isBuffer) {
    // Only a module that did not come from AIR can have a storage cube.
    bool keepsCube = resource.shape.isCube && !resource.slot &&
                     !resource.isHeap && !resource.isRewritten;
    return submission.makeView(image, usage, keepsCube, level)
        .moveInto(out.view);
  }
  if (!(image.usage & usage) ||
      image.texture->size[0] > vk.properties.limits.maxTexelBufferElements)
    return makeRefusal("the device has no texture buffer of the format and "
                       "size of texture {0}",
                       key);
  return submission.create(
      vk.vkCreateBufferView, vk.vkDestroyBufferView,
      VkBufferViewCreateInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                             .buffer = image.texels.handle,
                             .format = image.format,
                             .range = image.texture->getBytes(0)},
      out.texelView);
}

Error Bindings::bindSampler(const Resource &resource, const std::string &key,
                            AirVkBinding &out) {
  if (!job.samplers.contains(key) && !resource.isHeap && isRequired(resource))
    return complainOfMissing(resource, "sampler", key);
  Sampler sampler =
      job.samplers.contains(key) ? job.samplers.at(key) : Sampler();
  out.takesPixels = sampler.pixelCoordinates;
  if (sampler.pixelCoordinates && !resource.takesPixels &&
      none_of(modules, [](const Module &module) {
        return is_contained(map_range(module.reflection.pushConstants,
                                      std::mem_fn(&Member::name)),
                            "pixel_samplers");
      }))
    return makeError(
        "sampler {0} takes pixel coordinates, which needs --pixel-sampler",
        key);
  VkSamplerCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
      .magFilter = VkFilter(sampler.mag),
      .minFilter = VkFilter(sampler.min),
      .mipmapMode = VkSamplerMipmapMode(sampler.mip.value_or(Filter::Nearest)),
      .addressModeU = VkSamplerAddressMode(sampler.address[0]),
      .addressModeV = VkSamplerAddressMode(sampler.address[1]),
      .addressModeW = VkSamplerAddressMode(sampler.address[2]),
      .compareEnable = resource.compares.value_or(sampler.compare.has_value()),
      .compareOp = VkCompareOp(sampler.compare.value_or(Compare::Never)),
      // Without mips, a LOD of 0.25 still selects the minification filter.
      .minLod = sampler.mip ? sampler.minLod : std::min(sampler.minLod, 0.25f),
      .maxLod = sampler.mip ? sampler.maxLod : std::min(sampler.maxLod, 0.25f),
      .borderColor =
          VkBorderColor(2 * int(sampler.border) + resource.hasIntegerBorder)};
  return submission.create(vk.vkCreateSampler, vk.vkDestroySampler, info,
                           out.sampler);
}

Error Bindings::bind(const AirVkRequest &request, AirVkBinding &out) {
  const Module &module = modules[find(typed, request.shader) - typed.begin()];
  ArrayRef all(request.shader->resources, request.shader->resourceCount);
  const Resource &resource =
      module.reflection.resources[find(all, request.resource) - all.begin()];
  VkDescriptorType type =
      resource.descriptor.value_or(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
  if (type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
      type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER)
    return bindBuffer(module, resource, request.element, out);
  if (type != VK_DESCRIPTOR_TYPE_SAMPLER)
    AIR_TRY(bindImage(
        resource,
        findKey(module, resource, request.element, Embedding::Kind::Texture),
        request.level, out));
  if (!resource.state && (type == VK_DESCRIPTOR_TYPE_SAMPLER ||
                          type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER))
    return bindSampler(
        resource,
        findKey(module, resource, request.element, Embedding::Kind::Sampler),
        out);
  return Error::success();
}

static Expected<std::vector<AirVkConstant>>
getConstants(const Job &job, const Reflection &reflection) {
  std::vector<AirVkConstant> values;
  for (const Constant &constant : reflection.constants) {
    std::optional<std::string> text =
        findConstant(job.specializations, constant.name, constant.index);
    if (!text && constant.required)
      return makeError(
          "function constant {0} needs a value: give --constant={0}=VALUE",
          constant.name);
    if (!text)
      continue;
    SmallVector<uint64_t> components;
    AIR_TRY(parseConstant(constant.name, constant.typeName, *text)
                .moveInto(components));
    AirVkConstant &value = values.emplace_back(AirVkConstant{constant.index});
    for (auto [bits, component] : zip(value.bits, components))
      bits = component;
  }
  return values;
}

Error Bindings::createProgram(ArrayRef<Module> given) {
  modules = given;
  std::vector<const char *> enabled;
  for (const std::string &name : vk.enabled) {
    enabled.push_back(name.c_str());
    // It is a whole literal.
    if (StringRef extension = Features::getExtension(name); !extension.empty())
      enabled.push_back(extension.begin());
  }
  AirVkDevice device = vk.getHandles();
  device.enabled = enabled.data();
  device.enabledCount = enabled.size();
  // A heap ends with a dummy, so that it is never empty.
  AirVkProgramInfo info{.size = sizeof info,
                        .device = &device,
                        .heapTextures =
                            uint32_t(job.storage.textures.size() + 1),
                        .heapSamplers = uint32_t(job.samplers.size() + 1)};
  constexpr size_t maxStages = 4;
  std::array<AirVkShader, maxStages> shaders;
  std::array<std::vector<AirVkConstant>, maxStages> constants;
  const AirVkShader **before = info.before, **next = info.shaders;
  for (auto [module, shader, values] : zip(modules, shaders, constants)) {
    AIR_TRY(getConstants(job, module.reflection).moveInto(values));
    typed.push_back(toTyped(module.reflection, memory));
    shader = {sizeof shader, module.code.data(), module.code.size(),
              typed.back(),  values.data(),      values.size()};
    const Module *following = &module + 1;
    bool isBefore =
        following != modules.end() && following->reflection.stage != "fragment";
    *(isBefore ? before : next)++ = &shader;
  }
  AIR_TRY(checked(airVkProgramCreate(&info, &program)));
  // A driver may crash on what the layer has just objected to.
  return vk.takeMessages();
}

void Bindings::borrowProgram(const Bindings &owner) {
  modules = owner.modules;
  typed = owner.typed;
  program = owner.program;
  ownsProgram = false;
}

Error Bindings::createArguments() {
  std::vector<AirVkAddressRange> ranges;
  for (const Buffer &buffer : make_second_range(submission.buffers))
    ranges.push_back({buffer.address, buffer.size, buffer.deviceAddress});
  // The job's own complaint names the flag that is missing.
  struct Context {
    Bindings &bindings;
    Error error;
  } context{*this, Error::success()};
  AirVkArgumentsInfo info{
      .size = sizeof info,
      .bind =
          [](void *user, const AirVkRequest *request, AirVkBinding *out) {
            auto &[bindings, error] = *static_cast<Context *>(user);
            if (!error)
              error = bindings.bind(*request, *out);
          },
      .user = &context,
      .ranges = ranges.data(),
      .rangeCount = ranges.size(),
      .pushConstants = job.pushConstants.data(),
      .pushConstantBytes = job.pushConstants.size(),
      .factorStride = job.drawing.factorStride,
      .factorScale = &job.drawing.factorScale};
  const Module &last = modules.back();
  if (const Resource *block = last.findSlot("buffer", AIR_SLOT_IMAGEBLOCK);
      block && last.reflection.stage == "fragment" && !context.error) {
    RenderTargets targets;
    AIR_TRY(RenderTargets::of(job).moveInto(targets));
    info.imageblockWidth = targets.getImageblockWidth(last.tileSize);
    AIR_TRY(checkImageblock(job,
                            uint64_t(info.imageblockWidth) * targets.size[1],
                            block->typeSize * targets.samples));
  }
  AirVkStatus status = airVkArgumentsCreate(program, &info, &arguments);
  return context.error ? std::move(context.error) : checked(status);
}

Bindings::~Bindings() {
  if (vk.isStuck)
    return;
  airVkArgumentsDestroy(arguments);
  if (ownsProgram)
    airVkProgramDestroy(program);
}

} // namespace mlir::air::vulkan
