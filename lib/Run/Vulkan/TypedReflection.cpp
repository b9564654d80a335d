#include "Run/Vulkan/TypedReflection.h"

#include "Target/Reflection/TypedParts.h"

using namespace llvm;

namespace mlir::air::vulkan {
namespace {

struct Copier : TypedParts {
  template <typename T>
  auto copyAll(const std::vector<T> &items) {
    return listOf(items, [&](const T &item) { return copy(item); });
  }

  uint32_t copy(unsigned number) { return number; }
  const char *copy(const std::string &text) { return save(text); }
  const AirMember *copy(const Member &member);
  const AirResource *copy(const Resource &resource);
  const AirFunctionConstant *copy(const Constant &constant);
  const AirPort *copy(const Port &port);
};

} // namespace

const AirMember *Copier::copy(const Member &member) {
  return keep(AirMember{.name = copy(member.name),
                        .typeName = copy(member.typeName),
                        .offset = member.offset,
                        .size = member.size,
                        .count = member.count.value_or(AIR_NONE),
                        .id = member.id.value_or(AIR_NONE),
                        .kind = toResourceKind(member.kind),
                        .members = copyAll(member.members),
                        .memberCount = member.members.size()});
}

const AirResource *Copier::copy(const Resource &resource) {
  Resource::Embedded embedded = resource.embedded.value_or(
      Resource::Embedded{AIR_NONE, AIR_NONE, AIR_NONE});
  return keep(AirResource{
      .kind = toResourceKind(resource.kind),
      .name = copy(resource.name),
      .typeName = copy(resource.typeName),
      .gate = save(resource.isGated && resource.gate.empty()
                       ? StringRef(unnamedGate)
                       : StringRef(resource.gate)),
      .slot = resource.slot.value_or(AIR_NONE),
      .used = resource.used,
      .read = resource.read,
      .written = resource.written,
      .access = toAccess(resource.access),
      .descriptor =
          resource.descriptor ? uint32_t(*resource.descriptor) : AIR_NONE,
      .set = resource.set,
      .binding = resource.binding,
      .count = resource.count,
      .element = resource.element.value_or(AIR_NONE),
      .isConstant = resource.addressSpace == "constant",
      .size = resource.size.value_or(0),
      .typeSize = resource.typeSize,
      .typeAlign = resource.typeAlign,
      .reachableBytes = resource.reachableBytes,
      .tableIndex = resource.tableIndex.value_or(AIR_NONE),
      .members = copyAll(resource.members),
      .memberCount = resource.members.size(),
      .specId = resource.specId.value_or(AIR_NONE),
      .elementSize = resource.elementSize,
      .data = resource.data ? copy(*resource.data) : nullptr,
      .shape = toShape(resource.shapeName),
      .texel = toComponentType(resource.texel),
      .format = copy(resource.format),
      .depth = resource.isDepth,
      .levels = resource.levels,
      .pixelCoordinates = resource.takesPixels,
      .compares = resource.compares.value_or(false),
      .integerBorder = resource.hasIntegerBorder,
      .state = resource.state ? keep(*resource.state) : nullptr,
      .embeddedBuffer = embedded.buffer,
      .embeddedOffset = embedded.offset,
      .embeddedId = embedded.id,
      .heap = resource.isHeap});
}

const AirFunctionConstant *Copier::copy(const Constant &constant) {
  return keep(AirFunctionConstant{
      .name = copy(constant.name),
      .typeName = copy(constant.typeName),
      .index = constant.index,
      .required = constant.required,
      .specIds = copyAll(constant.specIds),
      .specIdCount = constant.specIds.size(),
      .specSize = constant.specType.ends_with("64") ? 8u : 4u,
      .definedSpecId = constant.definedSpecId.value_or(AIR_NONE)});
}

const AirPort *Copier::copy(const Port &port) {
  return keep(AirPort{.kind = toPortKind(port.kind),
                      .name = copy(port.name),
                      .typeName = copy(port.typeName),
                      .builtin = copy(port.builtin),
                      .key = copy(port.key),
                      .interpolation = copy(port.interpolation),
                      .location = port.hasLocation ? port.location : AIR_NONE,
                      .index = port.index,
                      .componentType = toComponentType(port.componentType),
                      .components = port.components,
                      .used = port.used,
                      .perPrimitive = port.perPrimitive,
                      .perPoint = port.perPoint});
}

const AirReflection *toTyped(const Reflection &reflection,
                             BumpPtrAllocator &memory) {
  Copier copier{{memory}};
  AirReflection typed{
      .name = copier.copy(reflection.name),
      .entryPoint = copier.copy(reflection.entryPoint),
      .stage = Copier::toStage(reflection.stage),
      .capabilities = copier.copyAll(reflection.capabilities),
      .extensions = copier.copyAll(reflection.extensions),
      .features = copier.copyAll(reflection.features),
      .capabilityCount = reflection.capabilities.size(),
      .extensionCount = reflection.extensions.size(),
      .featureCount = reflection.features.size(),
      .resources = copier.copyAll(reflection.resources),
      .resourceCount = reflection.resources.size(),
      .constants = copier.copyAll(reflection.constants),
      .constantCount = reflection.constants.size(),
      .pushConstants = copier.copyAll(reflection.pushConstants),
      .pushConstantCount = reflection.pushConstants.size(),
      .inputs = copier.copyAll(reflection.inputs),
      .outputs = copier.copyAll(reflection.outputs),
      .inputCount = reflection.inputs.size(),
      .outputCount = reflection.outputs.size(),
      .groupSizeSpecIds = {AIR_NONE, AIR_NONE, AIR_NONE},
      .maxThreads = reflection.maxThreads,
      .threadgroupStaticBytes = reflection.staticBytes,
      .threadgroupBytesPerThread = reflection.bytesPerThread,
      .subgroupSize = reflection.subgroupSize,
      .earlyFragmentTests = reflection.earlyFragmentTests,
      .meshCorners = reflection.meshCorners,
      .maxVertices = reflection.maxVertices,
      .maxPrimitives = reflection.maxPrimitives,
      .payloadSize = reflection.payloadSize,
      .patchCorners = reflection.patchCorners,
      .controlPoints = reflection.controlPoints.value_or(AIR_NONE),
      .intersectionFunctions = copier.copyAll(reflection.intersectionFunctions),
      .intersectionFunctionCount = reflection.intersectionFunctions.size()};
  copy(ArrayRef(reflection.groupSizeIds).take_front(3), typed.groupSizeSpecIds);
  copy(reflection.fixedGroupSize, typed.fixedGroupSize);
  return copier.keep(typed);
}

} // namespace mlir::air::vulkan
