// Reflection's structs to and from its attributes, and their verifiers.
#include "AirDialect/Reflection.h"
#include "AirDialect/Dialect/Interface.h"

namespace mlir::air {

using ErrorEmitter = function_ref<InFlightDiagnostic()>;

//===-- From an entry's arguments -----------------------------------------===//

static void describeHandle(Resource &resource, Type type) {
  auto texture = dyn_cast<TextureType>(type);
  resource.kind = texture ? ResourceKind::Texture : ResourceKind::Sampler;
  if (!texture)
    return;
  resource.shape = texture.getShape();
  resource.depth = texture.getTexel() == Texel::Depth;
  resource.texel = resource.depth ? Texel::Float : texture.getTexel();
  resource.access = texture.getAccess();
}

std::optional<Resource> Resource::of(Value argument) {
  UsageAttr usage = getUsage(argument);
  Resource resource{.declared = getDeclared(argument),
                    .used = usage.has(BufferUse::Used),
                    .read = usage.has(BufferUse::Read),
                    .written = usage.has(BufferUse::Written),
                    .tableIndex = usage.getTableIndex(),
                    .reachableBytes = usage.getReachableBytes()};
  if (usage.has(BufferUse::Uniform))
    resource.descriptor = Descriptor::UniformBuffer;
  Attribute role = getRole(argument);
  if (auto buffer = dyn_cast_or_null<BufferAttr>(role)) {
    resource.slot = buffer.getSlot();
    resource.access = buffer.getAccess();
    resource.addressSpace = getSpace(argument);
    resource.layout = buffer.getLayout();
  } else if (auto shared = dyn_cast_or_null<ThreadgroupBufferAttr>(role)) {
    resource.kind = ResourceKind::ThreadgroupBuffer;
    resource.slot = shared.getSlot();
    resource.layout = shared.getLayout();
  } else if (auto table = dyn_cast_or_null<TableRoleAttr>(role)) {
    resource.kind = table.getTable() == Table::Buffers
                        ? ResourceKind::BufferTable
                        : ResourceKind::AddressRanges;
  } else if (auto constants = dyn_cast_or_null<ConstantDataRoleAttr>(role)) {
    resource.kind = ResourceKind::ConstantData;
    resource.data = constants.getBytes();
  } else if (auto handle = dyn_cast_or_null<HandleAttr>(role)) {
    describeHandle(resource, argument.getType());
    resource.slot = handle.getSlot();
    resource.count = handle.getCount();
    resource.levels = handle.getLevels();
    resource.embedded = handle.getEmbedded();
  } else if (isa_and_nonnull<HeapAttr>(role)) {
    describeHandle(resource, argument.getType());
    resource.count = 0;
    resource.heap = true;
  } else if (auto color = dyn_cast_or_null<ColorInputAttr>(role)) {
    describeHandle(resource, argument.getType());
    resource.kind = ResourceKind::ColorInput;
    resource.slot = color.getSlot();
  } else {
    return std::nullopt;
  }
  return resource;
}

//===-- Reading and storing -----------------------------------------------===//

static Resource fromAttribute(ResourceAttr attr) {
  return {.kind = attr.getKind(),
          .declared = attr.getDeclared(),
          .slot = attr.getSlot(),
          .used = attr.getUsed(),
          .read = attr.getRead(),
          .written = attr.getWritten(),
          .set = attr.getSet(),
          .binding = attr.getBinding(),
          .descriptor = attr.getDescriptor(),
          .count = attr.getCount(),
          .access = attr.getAccess(),
          .addressSpace = attr.getAddressSpace(),
          .layout = attr.getLayout(),
          .tableIndex = attr.getTableIndex(),
          .reachableBytes = attr.getReachableBytes(),
          .specId = attr.getSpecId(),
          .elementSize = attr.getElementSize(),
          .embedded = attr.getEmbedded(),
          .heap = attr.getHeap(),
          .shape = attr.getShape(),
          .depth = attr.getDepth(),
          .texel = attr.getTexel(),
          .format = attr.getFormat(),
          .levels = attr.getLevels(),
          .pixelCoordinates = attr.getPixelCoordinates(),
          .compares = attr.getCompares(),
          .integerBorder = attr.getIntegerBorder(),
          .state = attr.getState(),
          .hostStates = llvm::to_vector<0>(attr.getHostStates()),
          .data = attr.getData()};
}

static ResourceAttr toAttribute(const Resource &from, MLIRContext *context,
                                ErrorEmitter emitError) {
  LayoutAttr layout =
      from.layout == LayoutAttr::get(context) ? nullptr : from.layout;
  return ResourceAttr::getChecked(
      emitError, context, from.kind, from.declared, from.slot, from.used,
      from.read, from.written, from.set, from.binding, from.descriptor,
      from.count, from.access, from.addressSpace, layout, from.tableIndex,
      from.reachableBytes, from.specId, from.elementSize, from.embedded,
      from.heap, from.shape, from.depth, from.texel, from.format, from.levels,
      from.pixelCoordinates, from.compares, from.integerBorder, from.state,
      ArrayRef(from.hostStates), from.data);
}

Reflection Reflection::of(Operation *module) {
  auto attr = module->getAttrOfType<ReflectionAttr>(reflectionAttrName);
  if (!attr)
    return {};
  auto resources = llvm::map_range(attr.getResources(), fromAttribute);
  return {.name = attr.getName().str(),
          .stage = attr.getStage(),
          .resources = {resources.begin(), resources.end()},
          .constants = llvm::to_vector(attr.getConstants()),
          .inputs = llvm::to_vector(attr.getInputs()),
          .outputs = llvm::to_vector(attr.getOutputs()),
          .pushConstants = llvm::to_vector(attr.getPushConstants()),
          .groupSize = attr.getGroupSize(),
          .threadgroupMemory = attr.getThreadgroupMemory(),
          .simd = attr.getSimd(),
          .earlyFragmentTests = attr.getEarlyFragmentTests(),
          .effect = attr.getEffect(),
          .tensorLayout = attr.getTensorLayout(),
          .fastMath = attr.getFastMath(),
          .features = llvm::to_vector(attr.getFeatures()),
          .sharedLayout = attr.getSharedLayout(),
          .layerSpecId = attr.getLayerSpecId(),
          .viewportSpecId = attr.getViewportSpecId(),
          .mesh = attr.getMesh(),
          .patch = attr.getPatch(),
          .payloadSize = attr.getPayloadSize(),
          .intersectionFunctions =
              llvm::to_vector(attr.getIntersectionFunctions())};
}

ReflectionAttr Reflection::getChecked(Location loc) const {
  MLIRContext *context = loc.getContext();
  auto refuse = [&] { return emitError(loc); };
  SmallVector<ResourceAttr> typed;
  for (const Resource &resource : resources)
    if (!typed.emplace_back(toAttribute(resource, context, refuse)))
      return nullptr;
  return ReflectionAttr::getChecked(
      refuse, context, StringRef(name), stage, ArrayRef(typed),
      ArrayRef(constants), ArrayRef(inputs), ArrayRef(outputs),
      ArrayRef(pushConstants), groupSize, threadgroupMemory, simd,
      earlyFragmentTests, fastMath, ArrayRef(features), sharedLayout,
      layerSpecId, viewportSpecId, effect, tensorLayout, mesh, patch,
      payloadSize, ArrayRef(intersectionFunctions));
}

void Reflection::store(Operation *module) const {
  ReflectionAttr attr = getChecked(module->getLoc());
  assert(attr && "a pass has made reflection contradict itself");
  module->setAttr(reflectionAttrName, attr);
}

const Resource *Reflection::findResource(Operation *variable) const {
  auto index = variable->getAttrOfType<IntegerAttr>(resourceAttrName);
  if (!index || index.getValue().uge(resources.size()))
    return nullptr;
  return &resources[index.getValue().getZExtValue()];
}

Resource *Reflection::findResource(Operation *variable) {
  return const_cast<Resource *>(std::as_const(*this).findResource(variable));
}

Resource &Reflection::addResource(Operation *variable, Resource resource) {
  variable->setAttr(resourceAttrName,
                    Builder(variable).getI64IntegerAttr(resources.size()));
  return resources.emplace_back(std::move(resource));
}

std::optional<unsigned> StagePortAttr::getLocation() const {
  return TypeSwitch<Attribute, std::optional<unsigned>>(getRole())
      .Case<VertexAttributeAttr, VaryingAttr, ColorAttr, PatchValueAttr>(
          [](auto role) { return role.getLocation(); })
      .Default([](Attribute) { return std::nullopt; });
}

//===-- Verification ------------------------------------------------------===//

LogicalResult ResourceAttr::verify(
    ErrorEmitter emitError, ResourceKind kind, DeclaredAttr,
    std::optional<unsigned>, bool, bool, bool, std::optional<unsigned> set,
    std::optional<unsigned> binding, std::optional<Descriptor>,
    std::optional<int64_t>, std::optional<Access>, std::optional<Space>,
    LayoutAttr, std::optional<unsigned>, std::optional<int64_t>,
    std::optional<unsigned> specId, std::optional<unsigned> elementSize,
    EmbeddedAttr embedded, bool heap, std::optional<Shape>, bool,
    std::optional<Texel> texel, std::optional<StorageFormat>,
    std::optional<unsigned>, bool, std::optional<bool>, bool,
    SamplerStateAttr state, ArrayRef<HostStateAttr>, DenseI8ArrayAttr data) {
  if (bool(data) != (kind == ResourceKind::ConstantData))
    return emitError() << "constant data has data, and nothing else does";
  if (set.has_value() != binding.has_value())
    return emitError() << "a resource has a set and a binding, or neither";
  if (specId.has_value() != elementSize.has_value() ||
      (specId && kind != ResourceKind::ThreadgroupBuffer))
    return emitError() << "spec_id and element_size go together, on a "
                          "threadgroup buffer";
  if ((embedded || heap) && kind != ResourceKind::Texture &&
      kind != ResourceKind::Sampler)
    return emitError() << "only a texture or sampler is embedded, or a heap";
  if (texel == Texel::Depth)
    return emitError() << "the texel of a depth texture is float";
  if (state && kind != ResourceKind::Sampler)
    return emitError() << "only a sampler has a state";
  return success();
}

LogicalResult FunctionConstantAttr::verify(ErrorEmitter emitError, StringRef,
                                           unsigned, StringRef, bool,
                                           ArrayRef<unsigned> specIds,
                                           std::optional<SpecType> specType,
                                           std::optional<unsigned>) {
  if (specIds.empty() == specType.has_value())
    return emitError() << "spec_ids and spec_type go together";
  return success();
}

LogicalResult StagePortAttr::verify(ErrorEmitter emitError, Attribute role,
                                    DeclaredAttr, Texel componentType,
                                    unsigned components, std::optional<bool>) {
  if (!isa_and_nonnull<VertexAttributeAttr, VaryingAttr, ColorAttr,
                       PatchValueAttr, BuiltinRoleAttr>(role))
    return emitError()
           << "a port is an attribute, a varying, a color or a builtin";
  if (componentType == Texel::Depth || components == 0)
    return emitError() << "a port has components of float, int or uint";
  return success();
}

LogicalResult GroupSizeAttr::verify(ErrorEmitter emitError,
                                    ArrayRef<unsigned> fixed,
                                    ArrayRef<unsigned> specIds,
                                    std::optional<unsigned>) {
  if (!fixed.empty() && !specIds.empty())
    return emitError() << "a group size cannot be both fixed and specialized";
  if (size_t axes = fixed.size() + specIds.size(); axes != 0 && axes != 3)
    return emitError() << "a group size has three axes";
  return success();
}

LogicalResult ReflectionAttr::verify(
    ErrorEmitter emitError, StringRef, std::optional<Stage> stage,
    ArrayRef<ResourceAttr>, ArrayRef<FunctionConstantAttr>,
    ArrayRef<StagePortAttr>, ArrayRef<StagePortAttr>, ArrayRef<MemberAttr>,
    GroupSizeAttr groupSize, ThreadgroupMemoryAttr threadgroupMemory, SimdAttr,
    bool earlyFragmentTests, std::optional<bool>, ArrayRef<DeviceFeature>,
    SharedLayoutAttr, std::optional<unsigned>, std::optional<unsigned>,
    std::optional<Effect>, std::optional<TensorLayout>, MeshAttr, PatchAttr,
    std::optional<unsigned>, ArrayRef<StringAttr>) {
  if ((groupSize || threadgroupMemory) && !(stage && hasThreadgroups(*stage)))
    return emitError()
           << "only a kernel, an object or a mesh function has threadgroups";
  if (earlyFragmentTests && stage != Stage::Fragment)
    return emitError() << "only a fragment function has early_fragment_tests";
  return success();
}

} // namespace mlir::air
