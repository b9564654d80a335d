#include "AirDialect/Options.h"
#include "AirDialect/Attributes.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "AirDialect/Toolchain.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/VersionTuple.h"

using llvm::Error;

namespace mlir::air {

// Each `parse` returns what it expected if the text is not that.
using Complaint = std::optional<std::string>;

template <typename Enum>
static Complaint parseEnum(StringRef text, unsigned last, Enum &value) {
  if (std::optional<Enum> found = symbolizeEnum<Enum>(text)) {
    value = *found;
    return std::nullopt;
  }
  SmallVector<StringRef> names;
  for (unsigned number : llvm::seq(last + 1))
    names.push_back(stringifyEnum(Enum(number)));
  return "one of " + llvm::join(names, ", ");
}

#define AIR_PARSE_ENUM(Enum)                                                   \
  static Complaint parse(StringRef text, Enum &value) {                        \
    return parseEnum(text, getMaxEnumValFor##Enum(), value);                   \
  }
AIR_PARSE_ENUM(Buffers)
AIR_PARSE_ENUM(ConstantData)
AIR_PARSE_ENUM(FactorStep)
AIR_PARSE_ENUM(Feature)
AIR_PARSE_ENUM(Fetch)
AIR_PARSE_ENUM(Inlining)
AIR_PARSE_ENUM(Interpolation)
AIR_PARSE_ENUM(MatrixOperands)
AIR_PARSE_ENUM(Partition)
AIR_PARSE_ENUM(PatchStage)
AIR_PARSE_ENUM(PatchWinding)
AIR_PARSE_ENUM(PointIndices)
AIR_PARSE_ENUM(Target)
AIR_PARSE_ENUM(TensorLayout)
AIR_PARSE_ENUM(WebGPUFeature)
AIR_PARSE_ENUM(WebGPULimit)
AIR_PARSE_ENUM(WideAlignment)
#undef AIR_PARSE_ENUM

static Complaint parse(StringRef text, OptionalEffect &value) {
  return parseEnum(text, unsigned(Effect::Fill), value.emplace());
}

static Complaint parse(StringRef text, std::string &value) {
  value = text;
  return text.empty() ? Complaint("a value") : std::nullopt;
}
static Complaint parse(StringRef text, unsigned &value) {
  return text.getAsInteger(10, value) ? Complaint("a number") : std::nullopt;
}
static Complaint parse(StringRef text, OptionalNumber &value) {
  return parse(text, value.emplace());
}
static Complaint parse(StringRef text, bool &value) {
  value = text.empty() || text == "true" || text == "1";
  if (value || text == "false" || text == "0")
    return std::nullopt;
  return "true or false";
}

static Complaint parse(StringRef text, OptionalFlag &value) {
  return parse(text, value.emplace());
}

static Complaint parse(StringRef text, SharedProfile &value) {
  if (text.starts_with("{") &&
      !errorToBool(DeviceProfile::load(text).moveInto(value)))
    return std::nullopt;
  return "a device profile";
}

static Complaint parse(StringRef text, Size3 &value) {
  value.reset();
  if (text.empty())
    return std::nullopt;
  value = {1, 1, 1};
  unsigned axis = 0;
  for (StringRef part : llvm::split(text, ','))
    if (axis > 2 || parse(part, (*value)[axis]) || (*value)[axis++] == 0)
      return "one to three positive numbers";
  return std::nullopt;
}

template <typename T>
static Complaint parse(StringRef text, std::set<T> &values) {
  if (text.empty())
    return std::nullopt;
  for (StringRef part : llvm::split(text, ',')) {
    T value;
    if (Complaint complaint = parse(part, value))
      return complaint;
    values.insert(value);
  }
  return std::nullopt;
}

template <typename Key, typename T>
static Complaint parse(StringRef text, std::map<Key, T> &values) {
  if (!text.contains('='))
    return "KEY=VALUE";
  auto [keyText, valueText] = text.rsplit('=');
  Key key;
  if (Complaint complaint = parse(keyText, key))
    return *complaint + " before the '='";
  if (Complaint complaint = parse(valueText, values[key]))
    return *complaint + " after the '='";
  return std::nullopt;
}

static bool isSubgroupSize(unsigned lanes) {
  return llvm::isPowerOf2_32(lanes) && lanes <= 128;
}

static Complaint checkRanges(const Options &options) {
  if (!isSubgroupSize(options.subgroupSize))
    return "a power of two up to 128";
  if (!llvm::isPowerOf2_32(options.bufferOffsetAlignment))
    return "a power of two";
  if (options.maxCallDepth - 1 >= limits::callDepth)
    return "1 to " + std::to_string(limits::callDepth);
  if (!llvm::is_contained({1u, 2u, 4u, 8u}, options.sampleCount))
    return "1, 2, 4 or 8";
  if (options.maxFactor - 1 >= 64)
    return "1 to 64";
  if (options.controlPoints > maxControlPoints)
    return "at most 32";
  if (options.payloadSize > maxPayloadBytes)
    return "at most 16384";
  if (const Size3 &size = options.tileSize)
    if ((*size)[2] != 1 || std::max((*size)[0], (*size)[1]) > 1024)
      return "a width and a height of at most 1024";
  if (const Size3 &size = options.groupSize)
    if (double((*size)[0]) * (*size)[1] * (*size)[2] > 1024)
      return "at most 1024 threads";
  for (const auto &[location, kind] : options.interpolations)
    if (kind == Interpolation::PerVertex)
      return "a kind that WebGPU has";
  for (const auto &[kind, base] : options.bindingBases)
    if (!llvm::is_contained({"buffer", "texture", "sampler", "color"}, kind))
      return "buffer, texture, sampler or color before the '='";
  return std::nullopt;
}

ArrayRef<OptionInfo> Options::describe() {
  using namespace applies;
  static constexpr OptionInfo rows[] = {
#define AIR_OPTION(Type, field, initial, flag, where, valueName, help)         \
  {flag, valueName, help, where},
#include "AirDialect/Options.def"
#include "AirDialect/SPIRV/Options.def"
#undef AIR_OPTION
  };
  return rows;
}

static std::optional<Complaint> apply(Options &options, StringRef name,
                                      StringRef value) {
#define AIR_OPTION(Type, field, initial, flag, ...)                            \
  if (name == flag)                                                            \
    return parse(value, options.field);
#include "AirDialect/Options.def"
#include "AirDialect/SPIRV/Options.def"
#undef AIR_OPTION
  return std::nullopt;
}

/// SIMD-groups are emulated unless subgroups can do all that they do.
static unsigned chooseSubgroupSize(const DeviceProfile &device) {
  // From basic to shuffles, and clusters where a subgroup is split.
  constexpr uint32_t plain = 0x1f, clustered = 0x40;
  unsigned lanes = device.allowsSubgroupSize(32) ? 32 : device.subgroupSize;
  uint32_t needed = lanes > 32 ? plain | clustered : plain;
  if (!isSubgroupSize(lanes))
    return 1;
  return ~device.supportedOperations & needed ? std::min(lanes, 16u) : lanes;
}

/// The device decides what no flag has.
static void followDevice(Options &options) {
  const DeviceProfile *device = options.getDevice();
  const Options initial;
  if (!options.isGiven("target"))
    options.target =
        device && device->minorVersion < 2 ? Target::Vulkan11 : initial.target;
  if (!options.isGiven("subgroup-size"))
    options.subgroupSize =
        device ? chooseSubgroupSize(*device) : initial.subgroupSize;
  if (!options.isGiven("max-threadgroup-memory"))
    options.maxThreadgroupMemory = device ? device->maxComputeSharedMemorySize
                                          : initial.maxThreadgroupMemory;
  if (!options.isGiven("maximal-reconvergence"))
    options.maximalReconvergence = AIR_HAS_MAXIMAL_RECONVERGENCE && device &&
                                   device->has("shaderMaximalReconvergence");
}

Error Options::set(StringRef setting) {
  // The options keep a profile in its short form.
  std::string resolved = "device-profile=";
  if (StringRef argument = setting; argument.consume_front(resolved)) {
    if (!argument.ltrim().starts_with("{"))
      return makeError("--device-profile: expected the profile's text, since "
                       "no file is read here");
    SharedProfile profile;
    if (Error error = DeviceProfile::load(argument).moveInto(profile))
      return makeError("--device-profile: {0}", toString(std::move(error)));
    setting = resolved += profile->print();
  }
  auto [name, value] = setting.split('=');
  Options changed = *this;
  std::optional<Complaint> result = apply(changed, name, value);
  if (!result)
    return makeError("unknown option '{0}'", name);
  if (Complaint complaint = *result ? *result : checkRanges(changed))
    return makeError("--{0}: expected {1}, not '{2}'", name, *complaint, value);
  if (!AIR_HAS_MAXIMAL_RECONVERGENCE && changed.maximalReconvergence == true)
    return makeError("--maximal-reconvergence: this air-opt was built with "
                     "SPIR-V or Vulkan headers from before 1.3.276, which lack "
                     "it; build with newer ones in AIR_KHRONOS_ROOT");
  if (!AIR_HAS_COOPERATIVE_MATRICES && changed.cooperativeMatrices == true)
    return makeError("--cooperative-matrices: this air-opt was built with "
                     "SPIR-V or Vulkan headers from before 1.4.311, which lack "
                     "them; build with newer ones in AIR_KHRONOS_ROOT");
  *this = std::move(changed);
  settings.push_back(setting.str());
  if (deviceProfile)
    followDevice(*this);
  return Error::success();
}

bool Options::isGiven(StringRef flag) const {
  return llvm::any_of(settings, [&](StringRef setting) {
    return setting.split('=').first == flag;
  });
}

const DeviceProfile *Options::getDevice() const {
  return has(Capability::VulkanInterface) ? deviceProfile.get() : nullptr;
}

/// By Vulkan's names.
static StringRef getDeviceFeatures(Feature feature) {
  switch (feature) {
  case Feature::Int8:
    return "shaderInt8";
  case Feature::Int16:
    return "shaderInt16";
  case Feature::Int64:
    return "shaderInt64";
  case Feature::Float16:
    return "shaderFloat16";
  case Feature::Storage8:
    return "storageBuffer8BitAccess";
  case Feature::Storage16:
    return "storageBuffer16BitAccess";
  case Feature::BufferAddresses:
    return "bufferDeviceAddress";
  case Feature::FloatAtomics:
    return "shaderBufferFloat32AtomicAdd";
  case Feature::Int64Atomics:
    return "shaderBufferInt64Atomics";
  case Feature::FloatControls:
    return "shaderSignedZeroInfNanPreserveFloat32";
  case Feature::HalfRounding:
    // Halves get their modes alone, which a device must allow.
    return "shaderRoundingModeRTEFloat16 shaderDenormPreserveFloat16 "
           "roundingModeIndependence denormBehaviorIndependence";
  }
  llvm_unreachable("unknown feature");
}

bool Options::has(Feature feature) const {
  if (disabledFeatures.contains(feature))
    return false;
  if (target == Target::WebGPU)
    return feature == Feature::Float16 && has(WebGPUFeature::F16);
  if (const DeviceProfile *device = getDevice())
    for (StringRef name : llvm::split(getDeviceFeatures(feature), ' '))
      if (!device->has(name))
        return false;
  if (llvm::VersionTuple version; feature == Feature::Int64 &&
                                  target == Target::Metal &&
                                  !version.tryParse(mslVersion))
    return version >= llvm::VersionTuple(2, 2);
  if (feature == Feature::BufferAddresses)
    return target != Target::Metal && has(Feature::Int64);
  if (feature == Feature::Int64Atomics)
    return has(Feature::Int64);
  if (feature == Feature::Storage8)
    return has(Feature::Int8);
  if (feature == Feature::Storage16 || feature == Feature::Float16)
    return has(Feature::Int16);
  return true;
}

bool Options::has(WebGPUFeature feature) const {
  return target == Target::WebGPU &&
         (webGPUFeatures.contains(feature) ||
          (feature == WebGPUFeature::Tier1 && has(WebGPUFeature::Tier2)));
}

unsigned Options::getLimit(WebGPULimit limit) const {
  static constexpr unsigned defaults[] = {
      4, 1000, 16, 16, 8, 4, 12, 65536, 16, 16, 8, 16384, 256, 256, 256, 64};
  static_assert(std::size(defaults) == getMaxEnumValForWebGPULimit() + 1);
  if (auto given = webGPULimits.find(limit); given != webGPULimits.end())
    return given->second;
  if (limit == WebGPULimit::maxComputeWorkgroupStorageSize &&
      isGiven("max-threadgroup-memory"))
    return maxThreadgroupMemory;
  return defaults[int(limit)];
}

bool Options::keepsBFloats() const {
  llvm::VersionTuple version;
  return keepsSourceForm() && has(Feature::Float16) &&
         (version.tryParse(mslVersion) || version >= llvm::VersionTuple(3, 1));
}

bool Options::has(Capability capability) const {
  enum : unsigned { Vulkan = 1, Metal = 2, WebGPU = 4 };
  static constexpr unsigned owners[] = {
#define AIR_CAPABILITY(name, targets) targets,
#include "AirDialect/Capabilities.def"
#undef AIR_CAPABILITY
  };
  switch (target) {
  case Target::Vulkan11:
  case Target::Vulkan12:
  case Target::Vulkan13:
    return owners[int(capability)] & Vulkan;
  case Target::Metal:
    return owners[int(capability)] & Metal;
  case Target::WebGPU:
    return owners[int(capability)] & WebGPU;
  }
  llvm_unreachable("unknown target");
}

//===-- Options in the IR -------------------------------------------------===//

/// The settings that say what a description of the target does.
static SmallVector<std::string> toSettings(TargetDescriptionAttr target) {
  SmallVector<std::string> settings;
  if (std::optional<Target> api = target.getApi())
    settings.push_back(("target=" + getName(*api)).str());
  for (Feature feature : target.getDisabledFeatures())
    settings.push_back(("disable-feature=" + getName(feature)).str());
  for (auto [flag, number] :
       {std::pair{"subgroup-size=", target.getSubgroupSize()},
        {"max-threadgroup-memory=", target.getMaxThreadgroupMemory()},
        {"buffer-offset-alignment=", target.getBufferOffsetAlignment()}})
    if (number)
      settings.push_back(flag + std::to_string(*number));
  return settings;
}

LogicalResult TargetDescriptionAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, std::optional<Target>,
    ArrayRef<Feature>, std::optional<unsigned> subgroupSize,
    std::optional<unsigned>, std::optional<unsigned> bufferOffsetAlignment) {
  if (subgroupSize && !isSubgroupSize(*subgroupSize))
    return emitError() << "subgroup_size must be a power of two up to 128";
  if (bufferOffsetAlignment && !llvm::isPowerOf2_32(*bufferOffsetAlignment))
    return emitError() << "buffer_offset_alignment must be a power of two";
  return success();
}

Options Options::of(Operation *op) {
  Options options;
  while (op && !isa<ModuleOp>(op))
    op = op->getParentOp();
  if (!op)
    return options;
  if (auto target =
          op->getAttrOfType<TargetDescriptionAttr>(targetAttributeName))
    llvm::append_range(options.settings, toSettings(target));
  if (auto list = op->getAttrOfType<ArrayAttr>(attributeName))
    for (StringRef setting : list.getAsValueRange<StringAttr>())
      options.settings.push_back(setting.str());
  // The dialect's verifier has checked the settings.
  for (StringRef setting : options.settings) {
    auto [name, value] = setting.split('=');
    apply(options, name, value);
  }
  if (options.deviceProfile)
    followDevice(options);
  // Without addresses or two variables on one binding, only words are left.
  if (!options.has(Capability::Aliasing))
    options.buffers = Buffers::Words;
  if (options.wgsl)
    options.maxThreadgroupMemory =
        options.getLimit(WebGPULimit::maxComputeWorkgroupStorageSize);
  return options;
}

void Options::addTo(Operation *module) const {
  MLIRContext *context = module->getContext();
  context->loadDialect<AirDialect>();
  Options merged = of(module);
  llvm::SetVector<StringRef> rest(llvm::from_range, merged.settings);
  for (StringRef setting : settings) {
    auto [name, value] = setting.split('=');
    apply(merged, name, value);
    rest.remove(setting);
    rest.insert(setting);
  }
  // Takes the settings of a flag out of the list, and gives their value.
  auto take = [&]<typename T>(StringRef flag, const T &value) {
    bool isGiven = rest.remove_if(
        [&](StringRef setting) { return setting.split('=').first == flag; });
    return isGiven ? std::optional(value) : std::nullopt;
  };
  // What is lowered for an older device stays so under another profile.
  if (getDevice() && target == Target::Vulkan11 && !merged.isGiven("target")) {
    merged.target = target;
    rest.insert("target=");
  }
  size_t count = rest.size();
  auto target = TargetDescriptionAttr::get(
      context, take("target", merged.target),
      llvm::to_vector(take("disable-feature", merged.disabledFeatures)
                          .value_or(FeatureSet())),
      take("subgroup-size", merged.subgroupSize),
      take("max-threadgroup-memory", merged.maxThreadgroupMemory),
      take("buffer-offset-alignment", merged.bufferOffsetAlignment));
  if (rest.size() < count)
    module->setAttr(targetAttributeName, target);
  if (rest.empty())
    module->removeAttr(attributeName);
  else
    module->setAttr(attributeName,
                    Builder(context).getStrArrayAttr(rest.getArrayRef()));
}

} // namespace mlir::air
