// One walk notes what the entry does with each resource, which decides its
// decorations and how many samplers it takes. Bindings are then assigned, and a
// variable is declared for each type of word that a pattern asks for:
//
//   %in: !air.ptr<device>, slot 2,   ==>   bind(0, 2) NonWritable : i32[]
//   loaded as i32 and as i16               bind(0, 2) NonWritable : i16[]
#include "AirDialect/Conversion/Module/BoundResources.h"
#include "AirDialect/Dialect/Interface.h"
#include "Conversion/Module/Bindings.h"
#include "Dialect/DeclaredType.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::air {

using spirv::Decoration;
using spirv::StorageClass;

bool writesBuffers(EntryOp entry, ArrayRef<Operation *> ops) {
  auto isWritten = [](Value argument) {
    return getUsage(argument).has(BufferUse::Written);
  };
  auto writesBuffer = [](Operation *op) {
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    return access && access->writes() &&
           isBufferSpace(getSpace(access->getPointer()));
  };
  return llvm::any_of(entry.getArguments(), isWritten) ||
         llvm::any_of(ops, writesBuffer);
}

//===-- What the entry does with each resource ----------------------------===//

unsigned BoundResources::add(Resource resource) {
  module.reflection.resources.push_back(std::move(resource));
  declarations.emplace_back();
  return declarations.size() - 1;
}

LogicalResult BoundResources::declare(ArrayRef<Operation *> ops) {
  for (Value argument : module.entry.getArguments()) {
    std::optional<Resource> resource = Resource::of(argument);
    if (!resource)
      continue;
    if (resource->kind == ResourceKind::Sampler && resource->slot)
      resource->pixelCoordinates =
          module.options.pixelSamplers.contains(*resource->slot);
    indices[argument] = add(std::move(*resource));
    UsageAttr usage = getUsage(argument);
    declarations.back().isCoherent = usage.has(BufferUse::Coherent);
    declarations.back().isWritable = usage.has(BufferUse::Writable);
    // Even an address that is only compared must be filled in by the host.
    if (usage.has(BufferUse::Address))
      module.useDeviceAddresses();
  }
  hasWrites = writesBuffers(module.entry, ops);
  for (Operation *op : ops) {
    if (auto access = MemoryAccess::of(op))
      noteAccess(*access);
    else if (auto texture = dyn_cast<TextureOp>(op))
      noteTexture(texture);
    else if (auto barrier = dyn_cast<BarrierOp>(op))
      noteOrdering(barrier.getFlags(), /*isDeviceWide=*/false);
    else if (auto fence = dyn_cast<FenceOp>(op))
      noteOrdering(fence.getFlags(), fence.getScope() == Scope::Device);
    else if (isa<InterlockOp>(op))
      noteOrdering(Memories::Device | Memories::Texture, /*isDeviceWide=*/true);
  }
  if (failed(assignBindings(module, displaced)))
    return failure();
  // Buffers that share a binding have that of the first.
  std::optional<unsigned> binding;
  for (Value argument : module.entry.getArguments())
    if (getUsage(argument).has(BufferUse::Shared))
      binding = describe(argument).binding =
          binding ? binding : describe(argument).binding;
  return success();
}

void BoundResources::noteAccess(const MemoryAccess &access) {
  auto element = access.getPointer().getDefiningOp<ElementOp>();
  auto found =
      indices.find(element ? element.getBuffer() : access.getPointer());
  // MSL says `volatile` of each access.
  bool isMetal = module.options.has(Capability::MetalInterface);
  if (found == indices.end())
    return;
  Declaration &declaration = declarations[found->second];
  declaration.isAccessed = true;
  declaration.isCoherent |=
      TypeSwitch<Operation *, bool>(access.op)
          .Case<LoadOp, StoreOp>([&](auto op) {
            return op.getCoherent() || (op.getIsVolatile() && !isMetal);
          })
          .Default(false);
  // Other buffers have this in their usage.
  if (Resource &resource = get(found->second);
      resource.kind == ResourceKind::ThreadgroupBuffer) {
    resource.read |= access.reads();
    resource.written |= access.writes();
  }
}

void BoundResources::noteOrdering(Memories memories, bool isDeviceWide) {
  if (module.options.has(Capability::MetalInterface))
    return;
  // Where coherence makes each access atomic, a barrier orders the accesses of
  // a threadgroup without it.
  ordersDeviceMemory |=
      bitEnumContainsAny(memories, Memories::Device) &&
      (isDeviceWide || module.options.has(Capability::CoherentMemory));
  ordersTextures |= bitEnumContainsAny(memories, Memories::Texture);
}

void BoundResources::noteTexture(TextureOp op) {
  unsigned index = indices.at(splitResolved(op.getTexture()).first);
  switch (op.getVerb()) {
  case TextureVerb::Sample:
  case TextureVerb::Gather:
  case TextureVerb::Read:
    get(index).read = true;
    break;
  case TextureVerb::Write:
    get(index).written = true;
    break;
  case TextureVerb::Atomic:
    get(index).read = get(index).written = true;
    declarations[index].hasAtomics = true;
    break;
  case TextureVerb::Size:
  case TextureVerb::Levels:
  case TextureVerb::Samples:
  case TextureVerb::Lod:
    break;
  }
  if (op.getSampler())
    samplerOfOp[op] = chooseSampler(op);
}

/// Metal's sampler compares only when it is asked to, and its border suits any
/// texture. Vulkan needs a sampler for each such use.
unsigned BoundResources::chooseSampler(TextureOp op) {
  Value root = splitResolved(op.getSampler()).first;
  auto fixed = root.getDefiningOp<SamplerOp>();
  bool hasOnePerUse = module.options.has(Capability::VulkanInterface);
  if (!fixed && !hasOnePerUse)
    return indices.at(root);
  Texel texel = op.getTexture().getType().getTexel();
  bool compares = bool(op.getReference());
  bool isInteger =
      hasOnePerUse && (texel == Texel::Int || texel == Texel::Uint);
  auto [known, isNew] = samplers.try_emplace(
      {fixed ? nullptr : root, fixed ? fixed.getState() : nullptr,
       2 * compares + isInteger});
  unsigned &index = known->second;
  if (!isNew)
    return index;
  if (fixed) {
    unsigned number = constexprSamplers++;
    std::string name = "constexpr_sampler_" + std::to_string(number);
    index = add({.kind = ResourceKind::Sampler,
                 .declared = DeclaredAttr::get(module.getContext(), name),
                 .slot = bindableSamplers + number,
                 .pixelCoordinates = fixed.getState().getPixelCoordinates(),
                 .state = fixed.getState()});
  } else if (describe(root).compares.has_value()) {
    index = add(describe(root));
    displaced.insert(index);
  } else {
    index = indices.at(root);
  }
  get(index).compares = compares;
  get(index).integerBorder = isInteger;
  return index;
}

Operation *BoundResources::addVariable(unsigned index, Type type,
                                       StorageClass storage) {
  Resource &resource = get(index);
  Operation *global = module.addGlobal(resource.getName(), type, storage);
  global->setAttr(resourceAttrName, Builder(global).getI64IntegerAttr(index));
  if (resource.binding) {
    decorate(global, Decoration::DescriptorSet, *resource.set);
    decorate(global, Decoration::Binding, *resource.binding);
  }
  resource.used = true;
  return global;
}

//===-- Buffers -----------------------------------------------------------===//

static Type makeBlock(Type array) {
  return spirv::StructType::get(array, ArrayRef<uint32_t>{0});
}

Operation *BoundResources::addStorageBuffer(unsigned index, Type content) {
  Resource &buffer = get(index);
  const Declaration &declaration = declarations[index];
  buffer.descriptor = Descriptor::StorageBuffer;
  Operation *global =
      addVariable(index, makeBlock(content), StorageClass::StorageBuffer);
  // Nothing writes constant memory while a shader runs.
  bool mayChange = hasWrites && !module.options.noAlias &&
                   buffer.addressSpace == Space::Device;
  if (!buffer.written && !declaration.isWritable)
    decorate(global, Decoration::NonWritable);
  if (buffer.written || mayChange)
    decorate(global, Decoration::Aliased);
  // The fragments of an earlier draw may have written it.
  bool isOrdered =
      module.entry.getRasterOrder() && buffer.addressSpace == Space::Device;
  if (declaration.isCoherent ||
      ((buffer.written || isOrdered) && ordersDeviceMemory))
    decorate(global, Decoration::Coherent);
  return global;
}

Operation *BoundResources::addUniformBuffer(unsigned index, Type row) {
  LayoutAttr layout = get(index).layout;
  int64_t bytes = std::max(layout ? layout.getSize().value_or(1) : 1,
                           get(index).reachableBytes.value_or(1));
  unsigned stride = getBytes(row);
  Type rows =
      spirv::ArrayType::get(row, llvm::divideCeil(bytes, stride), stride);
  return addVariable(index, makeBlock(rows), StorageClass::Uniform);
}

Value BoundResources::getBuffer(Value argument, Type word) {
  unsigned index = indices.at(argument);
  bool isUniform = get(index).descriptor == Descriptor::UniformBuffer;
  if (isUniform)
    word = withLanes(IntegerType::get(module.getContext(), 32), 4);
  Operation *&global = declarations[index].variables[word];
  if (!global)
    global = isUniform ? addUniformBuffer(index, word)
                       : addStorageBuffer(index, spirv::RuntimeArrayType::get(
                                                     word, getBytes(word)));
  // Fusion gives the variables of one binding the same views.
  if (!isUniform && isUnaliased(argument) &&
      !getUsage(argument).has(BufferUse::Shared))
    global->setAttr(noAliasAttrName,
                    Builder(global).getI32IntegerAttr(
                        cast<BlockArgument>(argument).getArgNumber()));
  return module.getPointer(global);
}

/// The MSL writer puts a cast of the parameter in place of this variable.
Value BoundResources::getBufferAddress(Value argument) {
  unsigned index = indices.at(argument);
  Declaration &declaration = declarations[index];
  if (!declaration.address) {
    Builder builder(module.getContext());
    // Only a buffer that has a variable is a parameter.
    if (!declaration.isAccessed)
      getBuffer(argument, builder.getI32Type());
    declaration.address =
        module.addGlobal((get(index).getName() + "_address").str(),
                         builder.getI64Type(), StorageClass::Private);
    declaration.address->setAttr(resourceAttrName,
                                 builder.getI64IntegerAttr(index));
  }
  return module.getPointer(declaration.address);
}

//===-- Textures and samplers ---------------------------------------------===//

Type getTexelType(MLIRContext *context, Texel texel) {
  switch (texel) {
  case Texel::Int:
    return IntegerType::get(context, 32, IntegerType::Signed);
  case Texel::Uint:
    return IntegerType::get(context, 32);
  case Texel::Float:
  case Texel::Depth:
    return Float32Type::get(context);
  }
  llvm_unreachable("unknown texel");
}

/// A storage cube is bound as an array of faces.
static std::pair<spirv::Dim, bool> getDimAndArrayed(TextureType type) {
  using spirv::Dim;
  switch (type.getShape()) {
  case Shape::D1:
  case Shape::D1Array:
    return {Dim::Dim1D, type.isArray()};
  case Shape::D2:
  case Shape::D2Array:
  case Shape::D2Multisample:
  case Shape::D2MultisampleArray:
    return {Dim::Dim2D, type.isArray()};
  case Shape::D3:
    return {Dim::Dim3D, false};
  case Shape::Cube:
  case Shape::CubeArray:
    if (type.isStorage())
      return {Dim::Dim2D, true};
    return {Dim::Cube, type.isArray()};
  case Shape::Buffer:
    return {Dim::Buffer, false};
  }
  llvm_unreachable("unknown shape");
}

static Descriptor getDescriptor(TextureType type) {
  if (type.getShape() == Shape::Buffer)
    return type.isStorage() ? Descriptor::StorageTexelBuffer
                            : Descriptor::UniformTexelBuffer;
  return type.isStorage() ? Descriptor::StorageImage : Descriptor::SampledImage;
}

Operation *BoundResources::addHandles(unsigned index, Type type) {
  if (std::optional<int64_t> count = get(index).count)
    type = *count ? Type(spirv::ArrayType::get(type, *count))
                  : spirv::RuntimeArrayType::get(type);
  return addVariable(index, type, StorageClass::UniformConstant);
}

Operation *BoundResources::addTexture(unsigned index, TextureType type) {
  Resource &texture = get(index);
  texture.descriptor = getDescriptor(type);
  auto format = spirv::ImageFormat::Unknown;
  if (declarations[index].hasAtomics) {
    bool isSigned = type.getTexel() == Texel::Int;
    format = isSigned ? spirv::ImageFormat::R32i : spirv::ImageFormat::R32ui;
    texture.format = isSigned ? StorageFormat::r32i : StorageFormat::r32ui;
  }
  auto [dim, isArrayed] = getDimAndArrayed(type);
  Operation *global = addHandles(
      index, spirv::ImageType::get(
                 getTexelType(module.getContext(), type.getTexel()), dim,
                 spirv::ImageDepthInfo(type.getTexel() == Texel::Depth),
                 spirv::ImageArrayedInfo(isArrayed),
                 spirv::ImageSamplingInfo(type.isMultisampled()),
                 type.isStorage() ? spirv::ImageSamplerUseInfo::NoSampler
                                  : spirv::ImageSamplerUseInfo::NeedSampler,
                 format));
  if (module.options.has(Capability::MetalTextures))
    global->setAttr(
        spellingAttrName,
        StringAttr::get(module.getContext(),
                        spellHandle(type, texture.declared.getTypeName())));
  if (!type.isStorage())
    return global;
  if (!texture.read)
    decorate(global, Decoration::NonReadable);
  else if (!texture.written && !module.options.has(Capability::MetalTextures))
    decorate(global, Decoration::NonWritable);
  if (ordersTextures)
    decorate(global, Decoration::Coherent);
  return global;
}

Value BoundResources::getTexture(TextureOp op) {
  unsigned index = indices.at(splitResolved(op.getTexture()).first);
  Operation *&global = declarations[index].variables[Type()];
  if (!global)
    global = addTexture(index, op.getTexture().getType());
  return module.getPointer(global);
}

Value BoundResources::getSampler(TextureOp op) {
  unsigned index = samplerOfOp.at(op);
  Operation *&global = declarations[index].variables[Type()];
  if (!global) {
    get(index).descriptor = Descriptor::Sampler;
    get(index).read = true;
    global = addHandles(index, getSamplerType(module.getContext()));
  }
  return module.getPointer(global);
}

Value BoundResources::addColorInput(Value argument, Texel texel) {
  Resource &input = describe(argument);
  input.descriptor = Descriptor::InputAttachment;
  input.texel = texel;
  input.read = true;
  Type image = spirv::ImageType::get(
      getTexelType(module.getContext(), texel), spirv::Dim::SubpassData,
      spirv::ImageDepthInfo::NoDepth, spirv::ImageArrayedInfo::NonArrayed,
      spirv::ImageSamplingInfo(module.options.sampleCount > 1),
      spirv::ImageSamplerUseInfo::NoSampler);
  Operation *global =
      addVariable(argument, image, StorageClass::UniformConstant);
  decorate(global, Decoration::InputAttachmentIndex, *input.slot);
  return module.getPointer(global);
}

} // namespace mlir::air
