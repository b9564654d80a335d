// The lowering has emulated what it can. This looks only at what came of it, so
// it holds for any passes, and for SPIR-V input.
#include "Driver/DeviceCheck.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Reflection.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

namespace {
struct Extension {
  StringLiteral spirv, vulkan;
  /// The x of the Vulkan 1.x that has it in any case.
  unsigned core = ~0u;
};

struct DescriptorLimit {
  StringLiteral name, what;
  uint32_t DeviceProfile::*limit;
  Descriptor kind, otherKind;
};
} // namespace

/// Any other SPV_X_name is VK_X_name or VK_X_shader_name.
constexpr Extension extensions[] = {
    {"SPV_KHR_16bit_storage", "VK_KHR_16bit_storage", 1},
    {"SPV_KHR_device_group", "VK_KHR_device_group", 1},
    {"SPV_KHR_multiview", "VK_KHR_multiview", 1},
    {"SPV_KHR_shader_draw_parameters", "VK_KHR_shader_draw_parameters", 1},
    {"SPV_KHR_storage_buffer_storage_class", "", 1},
    {"SPV_KHR_variable_pointers", "VK_KHR_variable_pointers", 1},
    {"SPV_EXT_descriptor_indexing", "VK_EXT_descriptor_indexing", 2},
    {"SPV_EXT_shader_viewport_index_layer",
     "VK_EXT_shader_viewport_index_layer", 2},
    {"SPV_KHR_8bit_storage", "VK_KHR_8bit_storage", 2},
    {"SPV_KHR_float_controls", "VK_KHR_shader_float_controls", 2},
    {"SPV_KHR_physical_storage_buffer", "VK_KHR_buffer_device_address", 2},
    {"SPV_KHR_vulkan_memory_model", "VK_KHR_vulkan_memory_model", 2},
    {"SPV_EXT_demote_to_helper_invocation",
     "VK_EXT_shader_demote_to_helper_invocation", 3},
    {"SPV_KHR_integer_dot_product", "VK_KHR_shader_integer_dot_product", 3},
    {"SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info", 3},
    {"SPV_KHR_terminate_invocation", "VK_KHR_shader_terminate_invocation", 3},
    {"SPV_EXT_physical_storage_buffer", "VK_KHR_buffer_device_address", 2},
    {"SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"},
    {"SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_image_int64", "VK_EXT_shader_image_atomic_int64"},
    {"SPV_KHR_post_depth_coverage", "VK_EXT_post_depth_coverage"},
    {"SPV_KHR_ray_tracing", "VK_KHR_ray_tracing_pipeline"},
    {"SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"},
    {"SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"}};

#define LIMIT(name, what) #name, what, &DeviceProfile::name
constexpr DescriptorLimit descriptorLimits[] = {
    {LIMIT(maxPerStageDescriptorStorageBuffers, "storage buffers"),
     Descriptor::StorageBuffer, Descriptor::StorageBuffer},
    {LIMIT(maxPerStageDescriptorUniformBuffers, "uniform buffers"),
     Descriptor::UniformBuffer, Descriptor::UniformBuffer},
    {LIMIT(maxPerStageDescriptorSampledImages, "sampled textures"),
     Descriptor::SampledImage, Descriptor::UniformTexelBuffer},
    {LIMIT(maxPerStageDescriptorStorageImages, "storage textures"),
     Descriptor::StorageImage, Descriptor::StorageTexelBuffer},
    {LIMIT(maxPerStageDescriptorSamplers, "samplers"), Descriptor::Sampler,
     Descriptor::Sampler},
    {LIMIT(maxPerStageDescriptorInputAttachments, "input attachments"),
     Descriptor::InputAttachment, Descriptor::InputAttachment}};
#undef LIMIT

/// After "GroupNonUniform", in the order of VkSubgroupFeatureFlagBits.
constexpr StringLiteral subgroupCapabilities[] = {
    "",          "Vote", "Arithmetic", "Ballot", "Shuffle", "ShuffleRelative",
    "Clustered", "Quad"};

/// "rg16f" is VK_FORMAT_R16G16_SFLOAT.
static std::string getVulkanFormat(StringRef name) {
  if (name.starts_with("r11f"))
    return "VK_FORMAT_B10G11R11_UFLOAT_PACK32";
  StringRef kind = name.consume_back("f")       ? "SFLOAT"
                   : name.consume_back("ui")    ? "UINT"
                   : name.consume_back("i")     ? "SINT"
                   : name.consume_back("snorm") ? "SNORM"
                                                : "UNORM";
  if (name.starts_with("rgb10"))
    return ("VK_FORMAT_A2B10G10R10_" + kind + "_PACK32").str();
  StringRef channels = name.take_while(llvm::isAlpha);
  std::string format = "VK_FORMAT_";
  for (char channel : channels)
    format +=
        llvm::toUpper(channel) + name.substr(channels.size()).rtrim('_').str();
  return format + "_" + kind.str();
}

namespace {
class DeviceCheck {
public:
  DeviceCheck(spirv::ModuleOp module, const SPIRVBinary &binary,
              const DeviceProfile &device)
      : module(module), binary(binary), device(device),
        reflection(Reflection::of(module)) {}

  /// Empty if the device can run the module.
  std::string run() {
    checkFeatures();
    checkFloatModes();
    checkSubgroups();
    checkResources();
    checkThreadgroups();
    checkPorts();
    return complaint;
  }

private:
  void refuse(const Twine &text) {
    if (complaint.empty())
      complaint = text.str();
  }
  void need(StringRef name, StringRef wayOut = "") {
    if (!device.has(name))
      refuse("the device lacks " + name + wayOut);
  }
  void fit(uint64_t count, StringRef what, StringRef name, uint32_t limit) {
    if (count > limit)
      refuse("the shader needs " + Twine(count) + " " + what +
             ", and the device's " + name + " is " + Twine(limit));
  }
#define FIT(count, what, name) fit(count, what, #name, device.name)

  void checkFeatures() {
    // The SPIR-V that each Vulkan takes.
    constexpr unsigned newest[] = {0, 3, 5, 6};
    unsigned minor = binary.words[1] >> 8 & 0xff;
    if (minor > newest[std::min(device.minorVersion, 3u)])
      refuse("the module is SPIR-V 1." + Twine(minor) +
             ", and the device's apiVersion is 1." +
             Twine(device.minorVersion));
    for (StringRef feature : binary.features)
      need(feature, feature.ends_with("WithoutFormat")
                        ? "; give each storage texture a --storage-format"
                        : "");
    for (StringRef name : binary.extensions) {
      const auto *row = std::ranges::find(extensions, name, &Extension::spirv);
      auto [vendor, rest] = name.substr(4).split('_');
      if (row == std::end(extensions)) {
        if (!device.has(("VK_" + vendor + "_shader_" + rest).str()))
          need(("VK_" + vendor + "_" + rest).str());
      } else if (device.minorVersion < row->core) {
        need(row->vulkan);
      }
    }
  }

  void checkFloatModes() {
    using enum spirv::ExecutionMode;
    for (auto op : module.getOps<spirv::ExecutionModeOp>())
      if (llvm::is_contained({DenormPreserve, DenormFlushToZero,
                              SignedZeroInfNanPreserve, RoundingModeRTE,
                              RoundingModeRTZ},
                             op.getExecutionMode()))
        for (const APInt &bits : op.getValues().getAsValueRange<IntegerAttr>())
          need(("shader" + stringifyEnum(op.getExecutionMode()) + "Float" +
                Twine(bits.getZExtValue()))
                   .str());
  }

  void checkSubgroups() {
    bool usesAny = false;
    for (auto [bit, name] : llvm::enumerate(subgroupCapabilities)) {
      std::string capability = ("GroupNonUniform" + name).str();
      if (!llvm::is_contained(binary.capabilities, capability))
        continue;
      usesAny = true;
      if (!(device.supportedOperations >> bit & 1))
        refuse("the device's subgroupSupportedOperations lack " + capability);
    }
    // Up to compute, a stage's bit is its execution model.
    for (auto entry : module.getOps<spirv::EntryPointOp>())
      if (auto model = entry.getExecutionModel();
          usesAny && model <= spirv::ExecutionModel::GLCompute &&
          !(device.supportedStages >> unsigned(model) & 1))
        refuse("the device's subgroupSupportedStages lack the stage " +
               stringifyEnum(model));
    if (reflection.simd)
      if (std::optional<unsigned> lanes = reflection.simd.getSubgroupSize();
          lanes && !device.allowsSubgroupSize(*lanes))
        refuse("the device has no subgroups of " + Twine(*lanes) +
               " lanes: its subgroupSize is " + Twine(device.subgroupSize));
  }

  void checkResources() {
    std::map<std::pair<unsigned, unsigned>, const Resource *> bindings;
    for (const Resource &resource : reflection.resources) {
      if (!resource.used || !resource.descriptor || !resource.binding)
        continue;
      bindings[{resource.set.value_or(0), *resource.binding}] = &resource;
      FIT(resource.set.value_or(0) + 1, "descriptor sets",
          maxBoundDescriptorSets);
      if (resource.state && resource.state.getMaxAnisotropy() > 1)
        need("samplerAnisotropy");
      if (resource.state &&
          resource.state.getReduction() != Reduction::WeightedAverage &&
          !device.has("VK_EXT_sampler_filter_minmax"))
        need("samplerFilterMinmax");
      if (resource.format)
        if (std::string name = getVulkanFormat(stringifyEnum(*resource.format));
            !device.storageFormats.contains(name))
          refuse("the device lacks storage textures of " + name);
    }
    uint64_t total = 0;
    for (const DescriptorLimit &row : descriptorLimits) {
      uint64_t count = 0;
      bool countsCombined = row.kind == Descriptor::Sampler ||
                            row.kind == Descriptor::SampledImage;
      for (const Resource *resource : llvm::make_second_range(bindings))
        if (resource->descriptor == row.kind ||
            resource->descriptor == row.otherKind ||
            (countsCombined &&
             resource->descriptor == Descriptor::CombinedImageSampler))
          count += std::max<int64_t>(resource->count.value_or(1), 1);
      fit(count, row.what, row.name, device.*row.limit);
      total += row.kind == Descriptor::Sampler ? 0 : count;
    }
    for (StagePortAttr port : reflection.outputs)
      total += isa<ColorAttr>(port.getRole());
    FIT(total, "resources", maxPerStageResources);
    for (MemberAttr member : reflection.pushConstants)
      FIT(member.getOffset() + member.getSize(), "bytes of push constants",
          maxPushConstantsSize);
  }

  void checkThreadgroups() {
    if (!reflection.groupSize || !reflection.threadgroupMemory)
      return;
    bool isMesh = reflection.stage == Stage::Mesh,
         isObject = reflection.stage == Stage::Object;
    uint64_t threads = 1;
    if (ArrayRef<unsigned> size = reflection.groupSize.getFixed();
        size.size() == 3) {
      threads = uint64_t(size[0]) * size[1] * size[2];
      if (isMesh)
        FIT(threads, "threads in a group", maxMeshWorkGroupInvocations);
      if (isObject)
        FIT(threads, "threads in a group", maxTaskWorkGroupInvocations);
      FIT(threads, "threads in a group", maxComputeWorkGroupInvocations);
      fit(size[0], "threads along x", "maxComputeWorkGroupSize",
          device.maxComputeWorkGroupSizeX);
      fit(size[1], "threads along y", "maxComputeWorkGroupSize",
          device.maxComputeWorkGroupSizeY);
      fit(size[2], "threads along z", "maxComputeWorkGroupSize",
          device.maxComputeWorkGroupSizeZ);
    }
    uint64_t bytes = reflection.threadgroupMemory.getStaticBytes() +
                     reflection.threadgroupMemory.getBytesPerThread() * threads;
    for (const Resource &resource : reflection.resources)
      if (resource.kind == ResourceKind::ThreadgroupBuffer && resource.used &&
          !resource.specId && resource.layout)
        bytes += resource.layout.getSize().value_or(0);
    uint64_t withPayload = bytes + reflection.payloadSize.value_or(0);
    constexpr StringLiteral both = "bytes of threadgroup memory and payload";
    if (isMesh) {
      FIT(bytes, "bytes of threadgroup memory", maxMeshSharedMemorySize);
      FIT(withPayload, both, maxMeshPayloadAndSharedMemorySize);
    } else if (isObject) {
      FIT(withPayload, both, maxTaskPayloadAndSharedMemorySize);
    } else {
      FIT(bytes, "bytes of threadgroup memory", maxComputeSharedMemorySize);
    }
  }

  void checkPorts() {
    auto countLocations = [](ArrayRef<StagePortAttr> ports) {
      uint64_t count = 0;
      for (StagePortAttr port : ports)
        if (port.getLocation() && port.getUsed() != false)
          count = std::max<uint64_t>(count, *port.getLocation() + 1);
      return count;
    };
    uint64_t inputs = countLocations(reflection.inputs),
             outputs = countLocations(reflection.outputs);
    if (reflection.stage == Stage::Vertex) {
      FIT(inputs, "attributes", maxVertexInputAttributes);
      FIT(4 * outputs, "components of varyings", maxVertexOutputComponents);
    } else if (reflection.stage == Stage::Fragment) {
      FIT(4 * inputs, "components of varyings", maxFragmentInputComponents);
      FIT(outputs, "colour targets", maxFragmentOutputAttachments);
    } else if (reflection.stage == Stage::Evaluation) {
      FIT(4 * outputs, "components of varyings",
          maxTessellationEvaluationOutputComponents);
    } else if (reflection.stage == Stage::Control) {
      uint64_t counts[2] = {};
      for (StagePortAttr port : reflection.outputs)
        if (auto value = dyn_cast<PatchValueAttr>(port.getRole()))
          counts[value.getPerPoint()] += 4;
      FIT(counts[0], "components for a patch",
          maxTessellationControlPerPatchOutputComponents);
      FIT(counts[1], "components for a control point",
          maxTessellationControlPerVertexOutputComponents);
    } else if (reflection.mesh) {
      FIT(4 * outputs, "components of varyings", maxMeshOutputComponents);
      FIT(reflection.mesh.getMaxPrimitives(), "primitives",
          maxMeshOutputPrimitives);
    }
  }
#undef FIT

  spirv::ModuleOp module;
  const SPIRVBinary &binary;
  const DeviceProfile &device;
  Reflection reflection;
  std::string complaint;
};
} // namespace

LogicalResult checkDevice(ModuleOp module, const SPIRVBinary &binary) {
  Options options = Options::of(module);
  const DeviceProfile *device = options.getDevice();
  if (!device)
    return success();
  std::string complaint =
      DeviceCheck(getSPIRVModule(module), binary, *device).run();
  return complaint.empty() ? success() : emitError(module.getLoc(), complaint);
}

} // namespace mlir::air
