#include "SPIRV/WGSL/Needs.h"
#include "SPIRV/Opcodes.h"
#include "SPIRV/TypeDescriber.h"
#include "SPIRV/WGSL/Layouts.h"

namespace mlir::air {

using spirv::BuiltIn;
using spirv::GlobalVariableOp;
using spirv::StorageClass;

std::string getWebGPUFormat(spirv::ImageFormat format) {
  std::optional<StorageFormat> known = getStorageFormat(format);
  StringRef name = known ? stringifyEnum(*known) : "";
  if (!known || name.starts_with("r64"))
    return "";
  if (known == StorageFormat::r11f_g11f_b10f)
    return "rg11b10ufloat";
  StringRef kind = name.consume_back("_snorm") ? "snorm"
                   : name.consume_back("ui")   ? "uint"
                   : name.consume_back("i")    ? "sint"
                   : name.consume_back("f")    ? "float"
                                               : "unorm";
  return ((name == "rgb10_a2" ? "rgb10a2" : name) + kind).str();
}

StringRef getWGSLAccess(GlobalVariableOp variable) {
  if (isDecoratedThroughout(variable, spirv::Decoration::NonWritable))
    return "read";
  return getDecoration(variable, spirv::Decoration::NonReadable) ? "write"
                                                                 : "read_write";
}

std::string getViewDimension(spirv::ImageType image) {
  StringRef dimension = spirv::stringifyDim(image.getDim());
  dimension.consume_front("Dim");
  return dimension.lower() +
         (image.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed ? "-array"
                                                                     : "");
}

SmallVector<uint32_t, 3> getWorkgroupSize(spirv::ModuleOp module) {
  SmallVector<uint32_t, 3> size;
  SymbolTable symbols(module);
  if (spirv::EntryPointOp entry = getChosenEntryPoint(module).first)
    for (Attribute axis : findGroupSize(module, entry))
      size.push_back(getDefaultNumber(axis, symbols).value_or(1));
  return size;
}

static std::optional<WebGPUFeature> getTier(GlobalVariableOp texture,
                                            spirv::ImageType image) {
  std::string name = getWebGPUFormat(image.getImageFormat());
  StringRef format = name;
  if (getWGSLAccess(texture) == "read_write" && !format.starts_with("r32"))
    return WebGPUFeature::Tier2;
  if (format.contains("32") || format.starts_with("rgba8") ||
      (format.starts_with("rgba16") && !format.ends_with("norm")))
    return std::nullopt;
  return WebGPUFeature::Tier1;
}

static bool hasHalves(Type type, DenseSet<Type> &seen) {
  if (!seen.insert(type).second)
    return false;
  if (auto pointer = dyn_cast<spirv::PointerType>(type))
    return hasHalves(pointer.getPointeeType(), seen);
  if (auto members = dyn_cast<spirv::StructType>(type))
    return llvm::any_of(members.getElementTypes(),
                        [&](Type part) { return hasHalves(part, seen); });
  auto composite = dyn_cast<spirv::CompositeType>(type);
  return composite ? hasHalves(composite.getElementType(0), seen)
                   : type.isF16();
}

namespace {
struct Counter : WebGPUNeeds {
  using enum WebGPULimit;

  void raise(WebGPULimit limit, uint64_t least) {
    limits[limit] = std::max(limits[limit], least);
  }

  void addResource(GlobalVariableOp variable) {
    Type type = getPointee(variable.getType());
    spirv::ImageType image = getImageType(type);
    raise(maxBindGroups, variable.getDescriptorSet().value_or(0) + uint64_t(1));
    raise(maxBindingsPerBindGroup, *variable.getBinding() + uint64_t(1));
    WebGPULimit counted =
        isStorageImage(image)                 ? maxStorageTexturesPerShaderStage
        : image                               ? maxSampledTexturesPerShaderStage
        : isHandleType(type)                  ? maxSamplersPerShaderStage
        : isStorageBuffer(variable.getType()) ? maxStorageBuffersPerShaderStage
                                              : maxUniformBuffersPerShaderStage;
    ++limits[counted];
    if (counted == maxUniformBuffersPerShaderStage)
      raise(maxUniformBufferBindingSize, getSize(type));
    if (isStorageImage(image))
      if (std::optional<WebGPUFeature> tier = getTier(variable, image))
        features.emplace(*tier, variable);
  }

  void addBuiltIn(GlobalVariableOp variable, BuiltIn builtin) {
    using enum BuiltIn;
    bool isInput = variable.storageClass() == StorageClass::Input;
    if (builtin == ClipDistance) {
      features.emplace(WebGPUFeature::ClipDistances, variable);
      clipLocations =
          llvm::divideCeil(getSize(getPointee(variable.getType())), 16);
    }
    if (builtin == PrimitiveId)
      features.emplace(WebGPUFeature::PrimitiveIndex, variable);
    if (stringifyEnum(builtin).contains("Subgroup"))
      features.emplace(WebGPUFeature::Subgroups, variable);
    // These take the place of a varying.
    varyings += isInput && model == spirv::ExecutionModel::Fragment &&
                builtin != FragCoord;
  }

  void addLocation(GlobalVariableOp variable, uint64_t location) {
    bool isInput = variable.storageClass() == StorageClass::Input;
    bool isVarying = isInput == (model == spirv::ExecutionModel::Fragment);
    varyings += isVarying;
    raise(isVarying ? maxInterStageShaderVariables
          : isInput ? maxVertexAttributes
                    : maxColorAttachments,
          location + 1);
    if (getDecorationNumber(variable, spirv::Decoration::Index) > 0u)
      features.emplace(WebGPUFeature::DualSource, variable);
  }

  void add(GlobalVariableOp variable) {
    if (variable.getBinding())
      addResource(variable);
    else if (std::optional<BuiltIn> builtin = getBuiltIn(variable))
      addBuiltIn(variable, *builtin);
    else if (std::optional<uint32_t> location = variable.getLocation())
      addLocation(variable, *location);
    else if (variable.storageClass() == StorageClass::Workgroup)
      limits[maxComputeWorkgroupStorageSize] +=
          llvm::alignTo(getSize(getPointee(variable.getType())), 16);
  }

  void add(Operation *op) {
    auto isHalf = [&](Type type) { return hasHalves(type, seen); };
    auto variable = dyn_cast<GlobalVariableOp>(op);
    if (variable)
      add(variable);
    if (variable ? isHalf(variable.getType())
                 : llvm::any_of(op->getResultTypes(), isHalf))
      features.emplace(WebGPUFeature::F16, op);
    if (isa<InstOp>(op) && grammar::isSubgroupInstruction(getOpcode(op)))
      features.emplace(WebGPUFeature::Subgroups, op);
  }

  uint64_t getSize(Type type) {
    return layouts.get(type).value_or(WGSLLayout{0, 0}).size;
  }

  WGSLLayouts layouts;
  std::optional<spirv::ExecutionModel> model;
  DenseSet<Type> seen;
  uint64_t varyings = 0, clipLocations = 0;
};
} // namespace

WebGPUNeeds WebGPUNeeds::of(spirv::ModuleOp module) {
  using enum WebGPULimit;
  Counter counter{{}, WGSLLayouts(module)};
  if (spirv::EntryPointOp entry = getChosenEntryPoint(module).first)
    counter.model = entry.getExecutionModel();
  module.walk([&](Operation *op) { counter.add(op); });
  if (counter.varyings)
    counter.raise(maxInterStageShaderVariables, counter.varyings);
  // They take the highest locations.
  if (counter.clipLocations)
    counter.limits[maxInterStageShaderVariables] += counter.clipLocations;
  if (SmallVector<uint32_t, 3> size = getWorkgroupSize(module);
      size.size() == 3) {
    counter.raise(maxComputeWorkgroupSizeX, size[0]);
    counter.raise(maxComputeWorkgroupSizeY, size[1]);
    counter.raise(maxComputeWorkgroupSizeZ, size[2]);
    counter.raise(maxComputeInvocationsPerWorkgroup,
                  llvm::SaturatingMultiply<uint64_t>(
                      uint64_t(size[0]) * size[1], size[2]));
  }
  return {std::move(counter.features), std::move(counter.limits)};
}

} // namespace mlir::air
