// Gives the reflection file as the structs of air-c/AirReflection.h. What does
// not apply has the default that the header names.
#include "Target/Reflection/ReflectionFile.h"
#include "Target/Reflection/TypedParts.h"

#include <vulkan/vulkan_core.h>

namespace mlir::air {

template <typename Enum>
static StringRef nameOf(const std::optional<Enum> &value) {
  return value ? stringifyEnum(*value) : "";
}

template <typename Number>
static uint32_t orNone(const std::optional<Number> &number) {
  return number ? uint32_t(*number) : AIR_NONE;
}

/// `numbers` are in the order of the enumeration.
template <typename Enum>
static uint32_t toVulkan(Enum value, std::initializer_list<uint32_t> numbers) {
  return numbers.begin()[unsigned(value)];
}

AirSamplerState getVulkanState(const Resource &sampler) {
  auto filter = [](Filter value) {
    return toVulkan(value,
                    {VK_FILTER_NEAREST, VK_FILTER_LINEAR, VK_FILTER_CUBIC_EXT});
  };
  auto address = [](AddressMode mode) {
    return toVulkan(mode, {VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                           VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                           VK_SAMPLER_ADDRESS_MODE_REPEAT,
                           VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
                           VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER});
  };
  SamplerStateAttr state = sampler.state;
  auto [minLod, maxLod] = state.getLodRange();
  return {.magFilter = filter(state.getMagFilter()),
          .minFilter = filter(state.getMinFilter()),
          .mipmapMode = state.getMipFilter() == MipFilter::Linear
                            ? VK_SAMPLER_MIPMAP_MODE_LINEAR
                            : VK_SAMPLER_MIPMAP_MODE_NEAREST,
          .addressModeU = address(state.getSAddress()),
          .addressModeV = address(state.getTAddress()),
          .addressModeW = address(state.getRAddress()),
          .mipLodBias = float(state.getLodBias()),
          .maxAnisotropy = float(state.getMaxAnisotropy()),
          .minLod = float(minLod),
          .maxLod = float(maxLod),
          .compareEnable = sampler.compares.value_or(false),
          .compareOp =
              toVulkan(state.getComparison(),
                       {VK_COMPARE_OP_NEVER, VK_COMPARE_OP_LESS,
                        VK_COMPARE_OP_LESS_OR_EQUAL, VK_COMPARE_OP_GREATER,
                        VK_COMPARE_OP_GREATER_OR_EQUAL, VK_COMPARE_OP_EQUAL,
                        VK_COMPARE_OP_NOT_EQUAL, VK_COMPARE_OP_ALWAYS,
                        VK_COMPARE_OP_NEVER}),
          // Each colour of floats is followed by that of integers.
          .borderColor =
              2 * unsigned(state.getBorderColor()) + sampler.integerBorder,
          .reductionMode = toVulkan(state.getReduction(),
                                    {VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE,
                                     VK_SAMPLER_REDUCTION_MODE_MIN,
                                     VK_SAMPLER_REDUCTION_MODE_MAX})};
}

static void setBinding(AirResource &typed, const Resource &resource) {
  typed.set = resource.set.value_or(0);
  typed.binding = resource.binding.value_or(0);
  typed.descriptor = AIR_NONE;
  if (resource.descriptor)
    typed.descriptor = toVulkan(
        *resource.descriptor,
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
         VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
         VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
         VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_SAMPLER,
         VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
         VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
         VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
}

namespace {
struct Converter : TypedParts {
  const char *text(StringRef raw) { return save(toUTF8(raw)); }
  template <typename Range>
  auto convertAll(const Range &items) {
    return listOf(items, [&](const auto &item) { return convert(item); });
  }

  uint32_t convert(unsigned number) { return number; }
  const char *convert(const std::string &raw) { return text(raw); }

  const AirMember *convert(MemberAttr member) {
    return keep(AirMember{.name = text(member.getName()),
                          .typeName = text(member.getTypeName()),
                          .offset = uint64_t(member.getOffset()),
                          .size = uint64_t(member.getSize()),
                          .count = orNone(member.getCount()),
                          .id = orNone(member.getId()),
                          .kind = toResourceKind(nameOf(member.getKind())),
                          .members = convertAll(member.getMembers()),
                          .memberCount = member.getMembers().size()});
  }

  void addBuffer(AirResource &typed, const Resource &resource) {
    typed.isConstant = resource.addressSpace == Space::Constant;
    typed.reachableBytes = resource.reachableBytes.value_or(-1);
    typed.tableIndex = orNone(resource.tableIndex);
    typed.specId = orNone(resource.specId);
    typed.elementSize = resource.elementSize.value_or(1);
    if (resource.data) {
      ArrayRef<char> bytes = resource.data.getRawData();
      typed.data = save({bytes.data(), bytes.size()});
      typed.size = bytes.size();
    }
    if (LayoutAttr layout = resource.layout) {
      typed.size = layout.getSize().value_or(typed.size);
      typed.typeSize = layout.getTypeSize().value_or(0);
      typed.typeAlign = layout.getTypeAlign().value_or(0);
      typed.members = convertAll(layout.getMembers());
      typed.memberCount = layout.getMembers().size();
    }
  }

  AirResource describe(const Resource &resource) {
    DeclaredAttr declared = resource.declared;
    GateAttr gate = declared ? declared.getGate() : nullptr;
    EmbeddedAttr embedded = resource.embedded;
    AirResource typed{
        .kind = toResourceKind(stringifyEnum(resource.kind)),
        .name = text(resource.getName()),
        .typeName = text(declared ? declared.getTypeName() : ""),
        .gate = text(!gate                    ? ""
                     : gate.getName().empty() ? StringRef(unnamedGate)
                                              : gate.getName()),
        .slot = orNone(resource.slot),
        .used = resource.used,
        .read = resource.read,
        .written = resource.written,
        .access = toAccess(nameOf(resource.access)),
        .count = uint32_t(resource.count.value_or(1)),
        .element = AIR_NONE,
        .shape = toShape(nameOf(resource.shape)),
        .texel = toComponentType(nameOf(resource.texel)),
        .format = save(nameOf(resource.format)),
        .depth = resource.depth,
        .levels = resource.levels.value_or(1),
        .pixelCoordinates = resource.pixelCoordinates,
        .compares = !resource.state && resource.compares.value_or(false),
        .integerBorder = !resource.state && resource.integerBorder,
        .state = resource.state ? keep(getVulkanState(resource)) : nullptr,
        .embeddedBuffer = embedded ? embedded.getBuffer() : AIR_NONE,
        .embeddedOffset = embedded ? uint32_t(embedded.getOffset()) : AIR_NONE,
        .embeddedId = embedded ? uint32_t(embedded.getId()) : AIR_NONE,
        .heap = resource.heap};
    setBinding(typed, resource);
    addBuffer(typed, resource);
    return typed;
  }

  /// Each binding that a resource has become is an entry of its own.
  void addResources(AirReflection &typed, const ReflectionFile &file) {
    std::vector<AirResource> all;
    for (auto [resource, details] :
         llvm::zip_equal(file.resources, file.details)) {
      AirResource whole = describe(resource);
      if (!details.bindings || details.bindings->empty()) {
        all.push_back(whole);
        continue;
      }
      for (const Binding &binding : *details.bindings) {
        setBinding(all.emplace_back(whole), binding.descriptor);
        all.back().element = orNone(binding.element);
      }
    }
    typed.resources =
        listOf(all, [&](const AirResource &each) { return keep(each); });
    typed.resourceCount = all.size();
    typed.pushConstants = listOf(file.pushConstants, [&](MemberAttr member) {
      AirMember pushed = *convert(member);
      // Those of AIR are not declared in any source.
      if (file.isFromAir())
        pushed.typeName = "";
      return keep(pushed);
    });
    typed.pushConstantCount = file.pushConstants.size();
  }

  const AirFunctionConstant *convert(FunctionConstantAttr constant) {
    return keep(AirFunctionConstant{
        .name = text(constant.getName()),
        .typeName = text(constant.getTypeName()),
        .index = constant.getIndex(),
        .required = constant.getRequired(),
        .specIds = convertAll(constant.getSpecIds()),
        .specIdCount = constant.getSpecIds().size(),
        .specSize = constant.getSpecType() == SpecType::U64 ? 8u : 4u,
        .definedSpecId = orNone(constant.getDefinedSpecId())});
  }

  const AirPort *convert(const ReflectedPort &port) {
    return keep(
        AirPort{.kind = toPortKind(port.kind),
                .name = text(port.name.value_or("")),
                .typeName = text(port.typeName.value_or("")),
                .builtin = save(port.builtin.value_or("")),
                .key = text(port.key.value_or("")),
                .interpolation = save(nameOf(port.interpolation)),
                .location = orNone(port.location),
                .index = port.index.value_or(0),
                .componentType = toComponentType(nameOf(port.componentType)),
                .components = port.components.value_or(0),
                .used = port.used.value_or(true),
                .perPrimitive = port.perPrimitive,
                .perPoint = port.perPoint});
  }
};
} // namespace

static void addThreads(AirReflection &typed, const Reflection &reflection) {
  typed.maxThreads = 1024;
  std::ranges::fill(typed.groupSizeSpecIds, AIR_NONE);
  if (GroupSizeAttr size = reflection.groupSize) {
    llvm::copy(size.getSpecIds().take_front(3), typed.groupSizeSpecIds);
    llvm::copy(size.getFixed().take_front(3), typed.fixedGroupSize);
    typed.maxThreads = size.getMaxThreads().value_or(typed.maxThreads);
  }
  if (ThreadgroupMemoryAttr memory = reflection.threadgroupMemory) {
    typed.threadgroupStaticBytes = memory.getStaticBytes();
    typed.threadgroupBytesPerThread = memory.getBytesPerThread();
  }
  if (reflection.simd)
    typed.subgroupSize = reflection.simd.getSubgroupSize().value_or(0);
}

static void addStages(AirReflection &typed, const Reflection &reflection,
                      Converter &converter) {
  if (MeshAttr mesh = reflection.mesh) {
    typed.meshCorners = unsigned(mesh.getTopology()) + 1;
    typed.maxVertices = mesh.getMaxVertices();
    typed.maxPrimitives = mesh.getMaxPrimitives();
  }
  typed.payloadSize = reflection.payloadSize.value_or(0);
  typed.controlPoints = AIR_NONE;
  if (PatchAttr patch = reflection.patch) {
    typed.patchCorners = patch.getDomain() == PatchDomain::Quad ? 4 : 3;
    typed.controlPoints = orNone(patch.getControlPoints());
  }
  typed.intersectionFunctions =
      converter.listOf(reflection.intersectionFunctions,
                       [&](StringRef name) { return converter.text(name); });
  typed.intersectionFunctionCount = reflection.intersectionFunctions.size();
}

std::shared_ptr<const AirReflection> ReflectionFile::toTyped() const {
  auto memory = std::make_shared<llvm::BumpPtrAllocator>();
  Converter converter{{*memory}};
  SPIRVNeeds listed = needs.value_or(SPIRVNeeds());
  AirReflection typed{.name = converter.text(name),
                      .entryPoint = converter.text(entryPoint.value_or("main")),
                      .stage = TypedParts::toStage(getStageName()),
                      .capabilities = converter.convertAll(listed.capabilities),
                      .extensions = converter.convertAll(listed.extensions),
                      .features = converter.convertAll(listed.features),
                      .capabilityCount = listed.capabilities.size(),
                      .extensionCount = listed.extensions.size(),
                      .featureCount = listed.features.size(),
                      .constants = converter.convertAll(constants),
                      .constantCount = constants.size(),
                      .inputs = converter.convertAll(inputPorts),
                      .outputs = converter.convertAll(outputPorts),
                      .inputCount = inputPorts.size(),
                      .outputCount = outputPorts.size(),
                      .earlyFragmentTests = earlyFragmentTests};
  converter.addResources(typed, *this);
  addThreads(typed, *this);
  addStages(typed, *this, converter);
  return {memory, converter.keep(typed)};
}

} // namespace mlir::air
