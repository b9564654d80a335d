// The `webgpu` of the reflection file: dictionaries that WebGPU's API takes as
// they are, and so with its keys.
#include "SPIRV/WGSL/Layouts.h"
#include "Target/Reflection/ReflectionFile.h"

namespace mlir::air {

namespace json = llvm::json;
using spirv::GlobalVariableOp;

static bool filters(SamplerStateAttr state) {
  return state.getMinFilter() != Filter::Nearest ||
         state.getMagFilter() != Filter::Nearest ||
         state.getMipFilter() == MipFilter::Linear;
}

static json::Object describeSampler(SamplerStateAttr state, bool compares) {
  auto address = [](AddressMode mode) {
    return mode == AddressMode::Repeat           ? "repeat"
           : mode == AddressMode::MirroredRepeat ? "mirror-repeat"
                                                 : "clamp-to-edge";
  };
  auto filter = [](bool isLinear) { return isLinear ? "linear" : "nearest"; };
  bool blends[] = {state.getMagFilter() != Filter::Nearest,
                   state.getMinFilter() != Filter::Nearest,
                   state.getMipFilter() == MipFilter::Linear};
  auto [least, most] = state.getLodRange();
  json::Object sampler{{"addressModeU", address(state.getSAddress())},
                       {"addressModeV", address(state.getTAddress())},
                       {"addressModeW", address(state.getRAddress())},
                       {"magFilter", filter(blends[0])},
                       {"minFilter", filter(blends[1])},
                       {"mipmapFilter", filter(blends[2])},
                       {"lodMinClamp", std::max(least, 0.)},
                       {"lodMaxClamp", std::max({least, most, 0.})}};
  // WebGPU allows anisotropy only with all three.
  if (blends[0] && blends[1] && blends[2])
    sampler["maxAnisotropy"] = state.getMaxAnisotropy();
  if (compares) {
    StringRef name = stringifyEnum(state.getComparison());
    sampler["compare"] =
        name == "none" ? "never" : llvm::join(llvm::split(name, '_'), "-");
  }
  return sampler;
}

namespace {
class LayoutDescriber {
public:
  LayoutDescriber(spirv::ModuleOp module, const Reflection &reflection)
      : reflection(reflection), symbols(module), layouts(module) {
    module.walk([&](InstOp op) {
      if (getOpcode(op) == spv::OpSampledImage && op->getNumOperands() == 2)
        if (auto texture = findVariable(op->getOperand(0)),
            sampler = findVariable(op->getOperand(1));
            texture && sampler)
          pairs.insert({texture, sampler});
    });
    // Only floats that are no depths can be filtered.
    for (auto [texture, sampler] : pairs)
      if (spirv::ImageType image = getImage(texture);
          image.getElementType().isInteger() ||
          image.getDepthInfo() == spirv::ImageDepthInfo::IsDepth)
        unfiltering.insert(sampler);
    for (auto [texture, sampler] : pairs)
      if (isFiltering(sampler))
        filtered.insert(texture);
  }

  SamplerStateAttr getState(Operation *sampler) const {
    const Resource *resource = reflection.findResource(sampler);
    return resource ? resource->state : nullptr;
  }

  /// The key and the value that say what a GPUBindGroupLayoutEntry holds.
  std::pair<StringRef, json::Object> describe(GlobalVariableOp variable) {
    Type type = getPointee(variable.getType());
    spirv::ImageType image = getImageType(type);
    StringRef access = getWGSLAccess(variable);
    if (isStorageImage(image))
      return {"storageTexture",
              json::Object{{"access", access == "read_write"
                                          ? "read-write"
                                          : access.str() + "-only"},
                           {"format", getWebGPUFormat(image.getImageFormat())},
                           {"viewDimension", getViewDimension(image)}}};
    if (image)
      return {"texture",
              json::Object{{"sampleType", getSampleType(variable, image)},
                           {"viewDimension", getViewDimension(image)},
                           {"multisampled",
                            image.getSamplingInfo() ==
                                spirv::ImageSamplingInfo::MultiSampled}}};
    if (isHandleType(type))
      return {"sampler",
              json::Object{
                  {"type", variable->hasAttr(comparisonAttrName) ? "comparison"
                           : isFiltering(variable) ? "filtering"
                                                   : "non-filtering"}}};
    return {
        "buffer",
        json::Object{{"type", !isStorageBuffer(variable.getType()) ? "uniform"
                              : access == "read" ? "read-only-storage"
                                                 : "storage"},
                     {"minBindingSize",
                      layouts.get(type).value_or(WGSLLayout{0, 0}).size}}};
  }

private:
  static spirv::ImageType getImage(Operation *texture) {
    return getImageType(getPointee(cast<GlobalVariableOp>(texture).getType()));
  }

  Operation *findVariable(Value handle) const {
    Operation *load = handle.getDefiningOp();
    auto address = getOpcode(load) == spv::OpLoad
                       ? load->getOperand(0).getDefiningOp<spirv::AddressOfOp>()
                       : nullptr;
    return address ? symbols.lookup(address.getVariable()) : nullptr;
  }

  bool isFiltering(Operation *sampler) const {
    SamplerStateAttr state = getState(sampler);
    return state ? filters(state) : !unfiltering.contains(sampler);
  }

  StringRef getSampleType(Operation *texture, spirv::ImageType image) const {
    Type texel = image.getElementType();
    if (texel.isInteger())
      return texel.isSignedInteger() ? "sint" : "uint";
    // wgpu's reader of SPIR-V goes by the type, and the WGSL writer by the use.
    if (texture->hasAttr(comparisonAttrName) ||
        (!isForWGSL && image.getDepthInfo() == spirv::ImageDepthInfo::IsDepth))
      return "depth";
    return filtered.contains(texture) ? "float" : "unfilterable-float";
  }

  const Reflection &reflection;
  SymbolTable symbols;
  WGSLLayouts layouts;
  bool isForWGSL = Options::of(symbols.getOp()).wgsl;
  DenseSet<std::pair<Operation *, Operation *>> pairs;
  DenseSet<Operation *> unfiltering, filtered;
};
} // namespace

/// As GPUShaderStage numbers the stages.
static unsigned getVisibility(spirv::ModuleOp module) {
  using enum spirv::ExecutionModel;
  unsigned stages = 0;
  for (auto entry : module.getOps<spirv::EntryPointOp>())
    stages |= entry.getExecutionModel() == Vertex     ? 1
              : entry.getExecutionModel() == Fragment ? 2
                                                      : 4;
  return stages;
}

json::Object describeForWebGPU(spirv::ModuleOp module,
                               const Reflection &reflection,
                               const WebGPUNeeds &needs) {
  LayoutDescriber describer(module, reflection);
  std::map<uint32_t, std::map<uint32_t, GlobalVariableOp>> groups;
  for (auto variable : module.getOps<GlobalVariableOp>())
    if (std::optional<uint32_t> binding = variable.getBinding())
      groups[variable.getDescriptorSet().value_or(0)].emplace(*binding,
                                                              variable);

  // No device has more groups, and the list has no gaps.
  constexpr uint32_t maxGroups = 64;
  json::Array layouts, samplers, features;
  unsigned visibility = getVisibility(module);
  for (const auto &[group, variables] : groups) {
    json::Array entries;
    for (auto [binding, variable] : variables) {
      auto [kind, layout] = describer.describe(variable);
      entries.push_back(json::Object{{"binding", binding},
                                     {"visibility", visibility},
                                     {kind, std::move(layout)}});
      if (SamplerStateAttr state = describer.getState(variable))
        samplers.push_back(json::Object{
            {"group", group},
            {"binding", binding},
            {"descriptor",
             describeSampler(state, variable->hasAttr(comparisonAttrName))}});
    }
    while (layouts.size() < std::min(group, maxGroups))
      layouts.push_back(json::Object{{"entries", json::Array()}});
    layouts.push_back(json::Object{{"entries", std::move(entries)}});
  }
  for (WebGPUFeature feature : llvm::make_first_range(needs.features))
    features.push_back(stringifyEnum(feature));
  json::Object limits;
  for (auto [limit, needed] : needs.limits)
    limits[stringifyEnum(limit)] = needed;
  return json::Object{{"bindGroupLayouts", std::move(layouts)},
                      {"samplers", std::move(samplers)},
                      {"requiredFeatures", std::move(features)},
                      {"requiredLimits", std::move(limits)}};
}

} // namespace mlir::air
