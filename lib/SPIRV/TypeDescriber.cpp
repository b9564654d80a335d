#include "SPIRV/TypeDescriber.h"

namespace mlir::air {

Texel getComponentType(Type scalar) {
  if (isa<FloatType>(scalar))
    return Texel::Float;
  return scalar.isSignedInteger() ? Texel::Int : Texel::Uint;
}

static_assert(getMaxEnumValForStorageFormat() + 1 ==
                  spirv::getMaxEnumValForImageFormat(),
              "our formats are SPIR-V's, without Unknown");

std::optional<StorageFormat> getStorageFormat(spirv::ImageFormat format) {
  return symbolizeStorageFormat(uint32_t(format) - 1);
}

spirv::ImageFormat getImageFormat(StorageFormat format) {
  return spirv::ImageFormat(uint32_t(format) + 1);
}

TypeDescriber::TypeDescriber(spirv::ModuleOp module) : module(module) {
  for (TypeInfoOp info : module.getOps<TypeInfoOp>())
    infos[info.getType()] = info;
}

std::string TypeDescriber::getName(Type type) const {
  type = stripArrays(type);
  if (auto vector = dyn_cast<VectorType>(type))
    return getName(vector.getElementType()) +
           std::to_string(vector.getNumElements());
  if (auto matrix = dyn_cast<spirv::MatrixType>(type))
    return llvm::formatv("{0}{1}x{2}", getName(matrix.getElementType()),
                         matrix.getNumColumns(), matrix.getNumRows());
  if (isa<FloatType>(type))
    return type.isF16() ? "half" : type.isF32() ? "float" : "double";
  if (type.isInteger(1))
    return "bool";
  if (type.isInteger())
    return std::string(type.isSignedInteger() ? "" : "u") +
           (type.isInteger(8)    ? "char"
            : type.isInteger(16) ? "short"
            : type.isInteger(32) ? "int"
                                 : "long");
  TypeInfoOp info = infos.lookup(type);
  return info ? info.getTypeName().value_or("").str() : "";
}

StringRef TypeDescriber::getMemberName(spirv::StructType type,
                                       unsigned index) const {
  TypeInfoOp info = infos.lookup(type);
  ArrayAttr names = info ? info.getMemberNamesAttr() : nullptr;
  return names && index < names.size()
             ? cast<StringAttr>(names[index]).getValue()
             : "";
}

uint64_t TypeDescriber::getMemberSize(spirv::StructType parent,
                                      unsigned index) const {
  Type type = parent.getElementType(index);
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return uint64_t(array.getArrayStride()) *
           getArrayLength(module, array).value_or(0);
  if (auto nested = dyn_cast<spirv::StructType>(type))
    return getSize(nested);
  if (auto matrix = dyn_cast<spirv::MatrixType>(type))
    return uint64_t(getMatrixStride(parent, index)) *
           (getMemberDecoration(parent, index, spirv::Decoration::RowMajor)
                ? matrix.getNumRows()
                : matrix.getNumColumns());
  return getPlainSize(type);
}

uint64_t TypeDescriber::getSize(spirv::StructType type) const {
  if (auto known = sizes.find(type); known != sizes.end())
    return known->second;
  uint64_t size = 0;
  if (type.hasOffset())
    for (unsigned index : llvm::seq(type.getNumElements()))
      size = std::max(size,
                      type.getMemberOffset(index) + getMemberSize(type, index));
  return sizes[type] = size;
}

/// Null if the member is neither an array nor a matrix.
static StridesAttr getStrides(spirv::StructType type, unsigned index) {
  auto unlessZero = [](unsigned stride) {
    return stride ? std::optional(stride) : std::nullopt;
  };
  unsigned array = getArrayStride(type.getElementType(index));
  unsigned matrix = getMatrixStride(type, index);
  bool isRowMajor =
      bool(getMemberDecoration(type, index, spirv::Decoration::RowMajor));
  if (!array && !matrix && !isRowMajor)
    return nullptr;
  return StridesAttr::get(type.getContext(), unlessZero(array),
                          unlessZero(matrix), isRowMajor);
}

/// Of an array: its length, or zero if that is not known.
static std::optional<int64_t> getCount(spirv::ModuleOp module, Type type) {
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return getArrayLength(module, array).value_or(0);
  return getArrayElement(type) ? std::optional<int64_t>(0) : std::nullopt;
}

SmallVector<MemberAttr> TypeDescriber::getMembers(spirv::StructType type,
                                                  unsigned &budget) const {
  SmallVector<MemberAttr> members;
  if (!type.hasOffset())
    return members;
  for (auto [index, memberType] : llvm::enumerate(type.getElementTypes())) {
    auto nested = dyn_cast<spirv::StructType>(stripArrays(memberType));
    bool isSpelled = nested && budget > nested.getNumElements();
    SmallVector<MemberAttr> inner;
    if (isSpelled) {
      budget -= nested.getNumElements();
      inner = getMembers(nested, budget);
    }
    members.push_back(MemberAttr::get(
        type.getContext(), getMemberName(type, index), getName(memberType),
        type.getMemberOffset(index), getMemberSize(type, index),
        getCount(module, memberType), /*id=*/{}, /*kind=*/{}, /*texture=*/{},
        inner, getStrides(type, index),
        /*empty_struct=*/isSpelled && inner.empty()));
  }
  return members;
}

SmallVector<MemberAttr>
TypeDescriber::getMembers(spirv::StructType type) const {
  // Structs that share members spell out to exponentially many.
  unsigned budget = 1 << 16;
  return getMembers(type, budget);
}

static Shape getShape(spirv::ImageType image) {
  bool isArray = image.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed;
  switch (image.getDim()) {
  case spirv::Dim::Dim1D:
    return isArray ? Shape::D1Array : Shape::D1;
  case spirv::Dim::Dim2D:
  case spirv::Dim::Rect:
  case spirv::Dim::SubpassData:
    if (image.getSamplingInfo() == spirv::ImageSamplingInfo::MultiSampled)
      return isArray ? Shape::D2MultisampleArray : Shape::D2Multisample;
    return isArray ? Shape::D2Array : Shape::D2;
  case spirv::Dim::Dim3D:
    return Shape::D3;
  case spirv::Dim::Cube:
    return isArray ? Shape::CubeArray : Shape::Cube;
  case spirv::Dim::Buffer:
    return Shape::Buffer;
  }
  llvm_unreachable("unknown dimension");
}

static Descriptor getDescriptor(spirv::ImageType image, bool hasSampler) {
  if (image.getDim() == spirv::Dim::Buffer)
    return isStorageImage(image) ? Descriptor::StorageTexelBuffer
                                 : Descriptor::UniformTexelBuffer;
  if (hasSampler)
    return Descriptor::CombinedImageSampler;
  if (image.getDim() == spirv::Dim::SubpassData)
    return Descriptor::InputAttachment;
  return isStorageImage(image) ? Descriptor::StorageImage
                               : Descriptor::SampledImage;
}

static Access getDeclaredAccess(spirv::GlobalVariableOp variable) {
  if (isDecoratedThroughout(variable, spirv::Decoration::NonWritable))
    return Access::Read;
  return isDecoratedThroughout(variable, spirv::Decoration::NonReadable)
             ? Access::Write
             : Access::ReadWrite;
}

Resource
TypeDescriber::describeDescriptor(spirv::GlobalVariableOp variable) const {
  Resource resource{.set = variable.getDescriptorSet().value_or(0),
                    .binding = variable.getBinding().value_or(0)};
  Type type = getPointee(variable.getType());
  for (; getArrayElement(type); type = getArrayElement(type))
    resource.count =
        uint64_t(resource.count.value_or(1)) * *getCount(module, type);
  if (spirv::ImageType image = getImageType(type)) {
    resource.kind = image.getDim() == spirv::Dim::SubpassData
                        ? ResourceKind::ColorInput
                        : ResourceKind::Texture;
    resource.descriptor = getDescriptor(image, /*hasSampler=*/type != image);
    resource.access =
        isStorageImage(image) ? getDeclaredAccess(variable) : Access::Sample;
    resource.shape = getShape(image);
    resource.depth = image.getDepthInfo() == spirv::ImageDepthInfo::IsDepth;
    resource.texel = getComponentType(image.getElementType());
    resource.format = getStorageFormat(image.getImageFormat());
  } else if (isHandleType(type)) {
    resource.kind = ResourceKind::Sampler;
    resource.descriptor = Descriptor::Sampler;
  } else if (getOpaqueInstruction(type)) {
    resource.kind = ResourceKind::AccelerationStructure;
    resource.descriptor = Descriptor::AccelerationStructure;
  } else if (isStorageBuffer(variable.getType())) {
    resource.descriptor = Descriptor::StorageBuffer;
    resource.access = getDeclaredAccess(variable);
  } else {
    resource.descriptor = Descriptor::UniformBuffer;
    resource.access = Access::Read;
  }
  return resource;
}

} // namespace mlir::air
