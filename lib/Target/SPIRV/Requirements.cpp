#include "Target/SPIRV/Requirements.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Reflection.h"
#include "AirDialect/Toolchain.h"
#include "SPIRV/Opcodes.h"

namespace mlir::air {

using grammar::Kind;
using spirv::StorageClass;

static const grammar::Enumerant &describe(spv::Capability capability) {
  return *grammar::findEnumerant(Kind::Capability, capability);
}

Requirements::Requirements(spirv::ModuleOp module, uint32_t version)
    : module(module), version(version) {
  using Model = spirv::ExecutionModel;
  need(spv::CapabilityShader);
  // Atomics and fences have that scope.
  if (module.getMemoryModel() == spirv::MemoryModel::Vulkan)
    need(spv::CapabilityVulkanMemoryModelDeviceScope);
  for (auto entry : module.getOps<spirv::EntryPointOp>()) {
    if (entry.getExecutionModel() == Model::Fragment)
      storeFeature = "fragmentStoresAndAtomics";
    else if (entry.getExecutionModel() < Model::Fragment)
      storeFeature = "vertexPipelineStoresAndAtomics";
  }
}

void Requirements::add(const grammar::Availability &availability) {
  if (!availability.capabilities.empty() || !availability.extension.empty())
    pending.insert(&availability);
}

void Requirements::add(Kind kind, uint32_t value) {
  bool isMask = grammar::getCategory(kind) == grammar::Category::BitEnum;
  do {
    uint32_t part = isMask ? value & -value : value;
    if (const auto *enumerant = grammar::findEnumerant(kind, part))
      add(enumerant->availability);
    value -= part;
  } while (value);
}

void Requirements::addImage(spirv::ImageType image) {
  bool storage = isStorageImage(image);
  bool arrayed = image.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed;
  if (image.getDim() == spirv::Dim::Dim1D)
    need(storage ? spv::CapabilityImage1D : spv::CapabilitySampled1D);
  if (image.getDim() == spirv::Dim::Buffer)
    need(storage ? spv::CapabilityImageBuffer : spv::CapabilitySampledBuffer);
  if (image.getDim() == spirv::Dim::Cube && arrayed)
    need(storage ? spv::CapabilityImageCubeArray
                 : spv::CapabilitySampledCubeArray);
  if (storage &&
      image.getSamplingInfo() == spirv::ImageSamplingInfo::MultiSampled) {
    need(spv::CapabilityStorageImageMultisample);
    if (arrayed)
      need(spv::CapabilityImageMSArray);
  }
  if (image.getElementType().isInteger(64))
    need(spv::CapabilityInt64ImageEXT);
  add(Kind::Dim, uint32_t(image.getDim()));
  add(Kind::ImageFormat, uint32_t(image.getImageFormat()));
}

/// The widths 8 and 16, or-ed, of the scalars that a value of `type` holds.
unsigned Requirements::getNarrowWidths(Type type) {
  if (type.isIntOrFloat())
    return type.getIntOrFloatBitWidth() & (8 | 16);
  auto composite = dyn_cast<spirv::CompositeType>(type);
  if (!composite)
    return 0;
  auto structure = dyn_cast<spirv::StructType>(type);
  if (!structure)
    return getNarrowWidths(composite.getElementType(0));
  if (auto known = narrowWidths.find(type); known != narrowWidths.end())
    return known->second;
  unsigned widths = 0;
  for (Type member : structure.getElementTypes())
    widths |= getNarrowWidths(member);
  return narrowWidths[type] = widths;
}

void Requirements::addNarrowStorage(spirv::PointerType pointer) {
  unsigned widths = getNarrowWidths(pointer.getPointeeType());
  auto needFor = [&](spv::Capability bytes, spv::Capability halves) {
    if (widths & 8)
      need(bytes);
    if (widths & 16)
      need(halves);
  };
  switch (pointer.getStorageClass()) {
  case StorageClass::StorageBuffer:
  case StorageClass::PhysicalStorageBuffer:
    return needFor(spv::CapabilityStorageBuffer8BitAccess,
                   spv::CapabilityStorageBuffer16BitAccess);
  case StorageClass::Uniform:
    return needFor(spv::CapabilityUniformAndStorageBuffer8BitAccess,
                   spv::CapabilityUniformAndStorageBuffer16BitAccess);
  case StorageClass::PushConstant:
    return needFor(spv::CapabilityStoragePushConstant8,
                   spv::CapabilityStoragePushConstant16);
  case StorageClass::Input:
  case StorageClass::Output:
    return needFor(spv::CapabilityInt8, spv::CapabilityStorageInputOutput16);
  default:
    return;
  }
}

void Requirements::addType(Type type) {
  if (type.isInteger(8))
    need(spv::CapabilityInt8);
  else if (type.isInteger(16))
    need(spv::CapabilityInt16);
  else if (type.isInteger(64))
    need(spv::CapabilityInt64);
  else if (type.isF16())
    need(spv::CapabilityFloat16);
  else if (type.isF64())
    need(spv::CapabilityFloat64);
  else if (auto image = dyn_cast<spirv::ImageType>(type))
    addImage(image);
  else if (auto pointer = dyn_cast<spirv::PointerType>(type)) {
    add(Kind::StorageClass, uint32_t(pointer.getStorageClass()));
    addNarrowStorage(pointer);
  }
#if AIR_HAS_COOPERATIVE_MATRICES
  if (type.isBF16())
    need(spv::CapabilityBFloat16TypeKHR);
  if (auto matrix = dyn_cast<spirv::CooperativeMatrixType>(type)) {
    need(spv::CapabilityCooperativeMatrixKHR);
    if (matrix.getElementType().isBF16())
      need(spv::CapabilityBFloat16CooperativeMatrixKHR);
  }
#endif
}

void Requirements::addVariable(spirv::GlobalVariableOp variable) {
  Type pointee = getPointee(variable.getType());
  if (isa<spirv::RuntimeArrayType>(pointee))
    need(spv::CapabilityRuntimeDescriptorArray);
  if (!storeFeature.empty() &&
      (isStorageBuffer(variable.getType()) ||
       isStorageImage(getImageType(stripArrays(pointee)))) &&
      !isDecoratedThroughout(variable, spirv::Decoration::NonWritable))
    features.emplace(storeFeature);
  if (getDecoration(variable, spirv::Decoration::PerPrimitiveEXT))
    need(spv::CapabilityMeshShadingEXT);
  if (variable.storageClass() != StorageClass::Output)
    return;
  if (getDecorationNumber(variable, spirv::Decoration::Index).value_or(0))
    features.emplace("dualSrcBlend");
  if (getDecoration(variable, spirv::Decoration::PerPrimitiveEXT))
    return;
  // The grammar's first choice for these is only right in a geometry shader.
  std::optional<spirv::BuiltIn> builtin =
      spirv::symbolizeBuiltIn(variable.getBuiltIn().value_or(""));
  bool isLayer = builtin == spirv::BuiltIn::Layer;
  if (!isLayer && builtin != spirv::BuiltIn::ViewportIndex)
    return;
  if (version < grammar::version(5))
    need(spv::CapabilityShaderViewportIndexLayerEXT);
  else
    need(isLayer ? spv::CapabilityShaderLayer
                 : spv::CapabilityShaderViewportIndex);
}

void Requirements::addAtomic(Operation *op, spv::Op opcode) {
  if (op->getNumOperands() == 0)
    return;
  auto pointer = dyn_cast<spirv::PointerType>(op->getOperand(0).getType());
  if (!pointer || !pointer.getPointeeType().isIntOrFloat())
    return;
  StorageClass storage = pointer.getStorageClass();
  const char *place = storage == StorageClass::Workgroup ? "Shared"
                      : storage == StorageClass::Image   ? "Image"
                                                         : "Buffer";
  Type type = pointer.getPointeeType();
  if (type.isInteger(64)) {
    need(spv::CapabilityInt64Atomics);
    features.insert(llvm::formatv("shader{0}Int64Atomics", place));
  }
  if (!isa<FloatType>(type))
    return;
  const char *operation = "s";
  if (opcode == spv::OpAtomicFAddEXT)
    operation = "Add";
  if (opcode == spv::OpAtomicFMinEXT || opcode == spv::OpAtomicFMaxEXT)
    operation = "MinMax";
  std::string stem = "Float" + std::to_string(type.getIntOrFloatBitWidth());
  features.insert("shader" + (place + stem) + "Atomic" + operation);
  if (const auto *capability = grammar::findEnumerant(
          Kind::Capability, "Atomic" + stem + operation + "EXT"))
    need(spv::Capability(capability->value));
}

/// What the capabilities for arrays of descriptors call this kind of them.
static StringRef getDescriptorStem(spirv::PointerType array) {
  if (isStorageBuffer(array))
    return "StorageBuffer";
  if (array.getStorageClass() == StorageClass::Uniform)
    return "UniformBuffer";
  spirv::ImageType image = getImageType(stripArrays(array.getPointeeType()));
  if (image && image.getDim() == spirv::Dim::SubpassData)
    return "InputAttachment";
  if (image && image.getDim() == spirv::Dim::Buffer)
    return isStorageImage(image) ? "StorageTexelBuffer" : "UniformTexelBuffer";
  return isStorageImage(image) ? "StorageImage" : "SampledImage";
}

void Requirements::addDescriptorIndexing(Operation *chain) {
  if (chain->getNumOperands() < 2)
    return;
  auto base = chain->getOperand(0).getDefiningOp<spirv::AddressOfOp>();
  if (!base || !getArrayElement(getPointee(base.getType())) ||
      !llvm::is_contained({StorageClass::UniformConstant, StorageClass::Uniform,
                           StorageClass::StorageBuffer},
                          getStorageClass(base.getType())) ||
      getConstantInt(chain->getOperand(1)))
    return;
  auto needIndexing = [&](StringRef how) {
    StringRef stem =
        getDescriptorStem(cast<spirv::PointerType>(base.getType()));
    std::string name = (stem + "Array" + how + "Indexing").str();
    need(
        spv::Capability(grammar::findEnumerant(Kind::Capability, name)->value));
  };
  needIndexing("Dynamic");
  auto isNonUniform = [](Operation *op) {
    return bool(getDecoration(op, spirv::Decoration::NonUniform));
  };
  if (isNonUniform(chain) || llvm::any_of(chain->getUsers(), isNonUniform))
    needIndexing("NonUniform");
}

void Requirements::addInstruction(Operation *op,
                                  const grammar::Instruction &instruction) {
  add(instruction.availability);
  spv::Op opcode = instruction.opcode;
  if (opcode == spv::OpAccessChain) {
    addDescriptorIndexing(op);
  } else if (opcode == spv::OpRayQueryInitializeKHR) {
    // Its flags are a value, which may skip triangles or boxes.
    need(spv::CapabilityRayQueryKHR);
    need(spv::CapabilityRayTraversalPrimitiveCullingKHR);
  } else if (grammar::isAtomic(opcode)) {
    addAtomic(op, opcode);
  } else if (grammar::isSubgroupInstruction(opcode)) {
    for (Type type : op->getOperandTypes()) {
      Type scalar = getElementTypeOrSelf(type);
      if (getNarrowWidths(scalar) || scalar.isInteger(64))
        features.emplace("shaderSubgroupExtendedTypes");
    }
  } else if (op->getNumOperands() &&
             (opcode == spv::OpImageRead || opcode == spv::OpImageSparseRead ||
              opcode == spv::OpImageWrite)) {
    spirv::ImageType image = getImageType(op->getOperand(0).getType());
    if (isStorageImage(image) &&
        image.getImageFormat() == spirv::ImageFormat::Unknown)
      need(opcode == spv::OpImageWrite
               ? spv::CapabilityStorageImageWriteWithoutFormat
               : spv::CapabilityStorageImageReadWithoutFormat);
    // A level is the only further operand of an image with one sample.
    if (isStorageImage(image) &&
        image.getSamplingInfo() == spirv::ImageSamplingInfo::SingleSampled &&
        op->getNumOperands() > 2 + (opcode == spv::OpImageWrite))
      need(spv::CapabilityImageReadWriteLodAMD);
  }
}

static bool implies(spv::Capability declared, spv::Capability wanted) {
  return declared == wanted ||
         llvm::any_of(describe(declared).availability.capabilities,
                      [&](auto implied) { return implies(implied, wanted); });
}

void Requirements::chooseCapabilities() {
  auto isDeclared = [&](spv::Capability wanted) {
    return llvm::any_of(
        capabilities, [&](auto declared) { return implies(declared, wanted); });
  };
  // OpenCL's capabilities come last, after those that take an extension.
  auto cost = [&](spv::Capability capability) {
    if (capability == spv::CapabilityKernel ||
        capability == spv::CapabilityAddresses)
      return 2;
    return int(describe(capability).availability.coreVersion > version);
  };
  // Needs without a choice go first, since they may settle the others.
  auto needs = pending.takeVector();
  for (size_t mostChoices : {size_t(1), SIZE_MAX})
    for (const grammar::Availability *needed : needs) {
      ArrayRef<spv::Capability> choices = needed->capabilities;
      if (!choices.empty() && choices.size() <= mostChoices &&
          llvm::none_of(choices, isDeclared))
        need(*llvm::min_element(
            choices, [&](auto a, auto b) { return cost(a) < cost(b); }));
    }
  for (spv::Capability capability : capabilities)
    needs.push_back(&describe(capability).availability);
  for (const grammar::Availability *needed : needs)
    if (needed->coreVersion > version && !needed->extension.empty())
      extensions.insert(needed->extension);
  // The first of the two that have acceleration structures is for pipelines.
  if (!capabilities.contains(spv::CapabilityRayTracingKHR))
    extensions.erase("SPV_KHR_ray_tracing");
  if (!capabilities.contains(spv::CapabilityRayTracingNV))
    extensions.erase("SPV_NV_ray_tracing");
}

void Requirements::takeDeclared(ArrayAttr declared) {
  capabilities.clear();
  for (StringRef name : getStrings(declared))
    if (const auto *capability = grammar::findEnumerant(Kind::Capability, name))
      need(spv::Capability(capability->value));
  for (StringRef name : getStrings(module->getAttr(extensionsAttrName)))
    extensions.insert(name);
}

static StringRef getFeature(spv::Capability capability) {
  switch (capability) {
#define FEATURE(name, feature)                                                 \
  case spv::Capability##name:                                                  \
    return #feature;
#include "Target/SPIRV/Features.def"
#undef FEATURE
  default:
    return {};
  }
}

std::set<spv::Capability> Requirements::finish(SPIRVBinary &binary) {
  if (auto declared = module->getAttrOfType<ArrayAttr>(capabilitiesAttrName))
    takeDeclared(declared);
  else
    chooseCapabilities();
  for (spv::Capability capability : capabilities) {
    binary.capabilities.emplace_back(describe(capability).name);
    if (StringRef feature = getFeature(capability); !feature.empty())
      features.emplace(feature);
  }
  for (StringRef extension : extensions)
    binary.extensions.emplace_back(extension);
  if (auto reflection =
          module->getAttrOfType<ReflectionAttr>(reflectionAttrName))
    for (DeviceFeature feature : reflection.getFeatures())
      features.emplace(stringifyEnum(feature));
  if (extensions.contains("SPV_KHR_maximal_reconvergence"))
    features.emplace("shaderMaximalReconvergence");
  // Such a device says format by format what it can, and needs no feature.
  Options options = Options::of(module);
  if (const DeviceProfile *device = options.getDevice();
      device && (device->minorVersion >= 3 ||
                 device->has("VK_KHR_format_feature_flags2")))
    std::erase_if(features, [&](StringRef feature) {
      return feature.ends_with("WithoutFormat") && !device->has(feature);
    });
  binary.features.assign(features.begin(), features.end());
  return capabilities;
}

} // namespace mlir::air
