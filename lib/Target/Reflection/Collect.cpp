// Gathers the content of the reflection file from a module.
#include "Target/Reflection/ReflectionFile.h"

#include "AirDialect/SPIRV/Target.h"

namespace mlir::air {

static std::optional<int64_t> getNumber(Operation *variable, StringRef name) {
  auto number = variable->getAttrOfType<IntegerAttr>(name);
  return number ? number.getValue().trySExtValue() : std::nullopt;
}

/// Lists, for each resource, the bindings that the passes have made of it.
static void addBindings(spirv::ModuleOp module, ReflectionFile &file) {
  for (ResourceDetails &details : file.details)
    details.bindings.emplace();
  TypeDescriber types(module);
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    const Resource *resource = file.findResource(variable);
    if (!resource || !variable.getBinding())
      continue;
    Binding binding{.descriptor = types.describeDescriptor(variable),
                    .element = getNumber(variable, elementAttrName),
                    .layersSpecId = getNumber(variable, layersAttrName),
                    .comparison = variable->hasAttr(comparisonAttrName)};
    // The views of a buffer are one binding.
    std::vector<Binding> &bindings = *file.getDetails(*resource).bindings;
    if (bindings.empty() || bindings.back() != binding)
      bindings.push_back(std::move(binding));
  }
}

ReflectionFile ReflectionFile::of(spirv::ModuleOp module) {
  Options options = Options::of(module);
  ReflectionFile file{Reflection::of(module)};
  file.isRecorded = module->hasAttr(reflectionAttrName);
  file.target = options.target;
  file.details.resize(file.resources.size());
  if (auto [entry, name] = getChosenEntryPoint(module); entry) {
    file.entryPoint = name;
    if (module->hasAttr(versionAttrName)) {
      file.name = name;
      describeInterface(module, entry, file);
    }
  }
  if (!options.has(Capability::FullSPIRV) || module->hasAttr(reboundAttrName))
    addBindings(module, file);
  return file;
}

/// What the host needs to create the constexpr samplers.
static void addSamplerNeeds(const Reflection &reflection,
                            std::set<std::string> &features) {
  for (const Resource &resource : reflection.resources) {
    if (!resource.state)
      continue;
    if (resource.state.getMaxAnisotropy() > 1)
      features.insert("samplerAnisotropy");
    if (resource.state.getReduction() != Reduction::WeightedAverage)
      features.insert("samplerFilterMinmax");
  }
}

std::string reflectSPIRV(ModuleOp module, const SPIRVBinary &binary) {
  auto file = ReflectionFile::of(getSPIRVModule(module));
  file.needs = {binary.capabilities,
                binary.extensions,
                {binary.features.begin(), binary.features.end()}};
  addSamplerNeeds(file, file.needs->features);
  return file.toJSON();
}

} // namespace mlir::air
