#include "Target/SPIRV/Reflect.h"

#include "AirDialect/SPIRV/Target.h"

namespace mlir::air {

std::pair<spirv::EntryPointOp, StringRef>
getChosenEntryPoint(spirv::ModuleOp module) {
  bool isFromAir =
      module->hasAttr(reflectionAttrName) && !module->hasAttr(versionAttrName);
  std::string wanted = isFromAir ? "" : Options::of(module).entryPoint;
  for (auto entry : getEntryPoints(module))
    if (wanted.empty() || entry.second == wanted)
      return entry;
  return {};
}

/// Lists, for each resource, the bindings that the passes have made of it.
static void addBindings(spirv::ModuleOp module, json::Object &reflection) {
  json::Array *resources = reflection.getArray("resources");
  if (!resources)
    return;
  for (json::Value &resource : *resources)
    if (json::Object *object = resource.getAsObject())
      (*object)["bindings"] = json::Array();
  TypeDescriber types(module);
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    json::Object *resource = findResource(reflection, variable);
    if (!resource || !variable.getBinding())
      continue;
    json::Object binding = types.describeDescriptor(variable);
    if (auto element = variable->getAttrOfType<IntegerAttr>(elementAttrName))
      binding["element"] = element.getValue().getSExtValue();
    if (auto layers = variable->getAttrOfType<IntegerAttr>(layersAttrName))
      binding["layers_spec_id"] = layers.getValue().getSExtValue();
    if (variable->hasAttr(comparisonAttrName))
      binding["comparison"] = true;
    json::Array &bindings = *resource->getArray("bindings");
    if (json::Value entry = std::move(binding);
        bindings.empty() || bindings.back() != entry)
      bindings.push_back(std::move(entry));
  }
}

json::Object reflect(spirv::ModuleOp module) {
  json::Object reflection = getReflection(module);
  Target target = Options::of(module).target;
  reflection["version"] = 1;
  reflection["target"] = getName(target);
  if (auto [entry, name] = getChosenEntryPoint(module); entry) {
    reflection.try_emplace("entry_point", toUTF8(name));
    if (module->hasAttr(versionAttrName)) {
      reflection["name"] = toUTF8(name);
      describeInterface(module, entry, reflection);
    }
  }
  if (target == Target::WebGPU || module->hasAttr(reboundAttrName))
    addBindings(module, reflection);
  return reflection;
}

std::string print(json::Object reflection) {
  return llvm::formatv("{0:2}\n", json::Value(std::move(reflection)));
}

/// What the host needs to create the constexpr samplers.
static void addSamplerNeeds(const json::Object &reflection,
                            std::set<std::string> &features) {
  const json::Array *resources = reflection.getArray("resources");
  if (!resources)
    return;
  for (const json::Value &resource : *resources) {
    const json::Object *state = resource.getAsObject()
                                    ? resource.getAsObject()->getObject("state")
                                    : nullptr;
    if (!state)
      continue;
    if (state->getNumber("maxAnisotropy") > 1)
      features.insert("samplerAnisotropy");
    if (!state->getString("reductionMode")
             .value_or("AVERAGE")
             .ends_with("AVERAGE"))
      features.insert("samplerFilterMinmax");
  }
}

std::string reflectSPIRV(ModuleOp module, const SPIRVBinary &binary) {
  json::Object reflection = reflect(getSPIRVModule(module));
  reflection["capabilities"] = binary.capabilities;
  reflection["extensions"] =
      json::Array(llvm::map_range(binary.extensions, toUTF8));
  std::set<std::string> features(binary.features.begin(),
                                 binary.features.end());
  addSamplerNeeds(reflection, features);
  reflection["features"] = json::Array(features);
  return print(std::move(reflection));
}

} // namespace mlir::air
