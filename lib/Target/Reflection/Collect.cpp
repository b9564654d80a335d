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
                    .texelsSpecId = getNumber(variable, texelsAttrName),
                    .attachment = getNumber(variable, attachmentAttrName),
                    .comparison = variable->hasAttr(comparisonAttrName)};
    // The views of a buffer are one binding.
    std::vector<Binding> &bindings = *file.getDetails(*resource).bindings;
    if (bindings.empty() || bindings.back() != binding)
      bindings.push_back(std::move(binding));
  }
  // Buffers that share a binding have become the variable of one of them.
  std::map<std::pair<unsigned, unsigned>, std::vector<Binding>> merged;
  for (bool fills : {false, true})
    for (auto [resource, details] : llvm::zip(file.resources, file.details)) {
      if (resource.descriptor != Descriptor::StorageBuffer || !resource.used)
        continue;
      auto &shared =
          merged[{resource.set.value_or(0), resource.binding.value_or(0)}];
      if (!details.bindings->empty())
        shared = *details.bindings;
      else if (fills)
        details.bindings = shared;
    }
}

static ReflectedPort describePort(StagePortAttr recorded) {
  ReflectedPort port{.componentType = recorded.getComponentType(),
                     .components = recorded.getComponents(),
                     .location = recorded.getLocation(),
                     .used = recorded.getUsed(),
                     .declared = recorded.getDeclared()};
  if (port.declared && !port.declared.getName().empty())
    port.name = port.declared.getName();
  if (port.declared && !port.declared.getTypeName().empty())
    port.typeName = port.declared.getTypeName();
  TypeSwitch<Attribute>(recorded.getRole())
      .Case([&](VertexAttributeAttr) { port.kind = "attribute"; })
      .Case([&](VaryingAttr role) {
        port.kind = "varying";
        port.key = role.getKey();
        port.interpolation = role.getInterpolation();
        port.perPrimitive = role.getPerPrimitive();
      })
      .Case([&](PatchValueAttr role) {
        port.kind = "patch_value";
        port.perPoint = role.getPerPoint();
      })
      .Case([&](ColorAttr role) {
        port.kind = "color";
        port.index = role.getIndex();
      })
      .Case([&](BuiltinRoleAttr role) {
        port.role = role;
        port.builtin = stringifyEnum(role.getBuiltin());
        // AIR has one name for the two.
        if (role.getBuiltin() == Builtin::barycentric_coord_no_perspective) {
          port.builtin = stringifyEnum(Builtin::barycentric_coord);
          port.interpolation = Interpolation::CenterNoPerspective;
        }
      });
  return port;
}

std::string getStageName(spirv::ExecutionModel model) {
  if (model == spirv::ExecutionModel::GLCompute)
    return "kernel";
  return llvm::convertToSnakeFromCamelCase(
      spirv::stringifyExecutionModel(model));
}

std::string ReflectionFile::getStageName() const {
  if (foreign)
    return air::getStageName(foreign->model);
  return stage ? stringifyEnum(*stage).str() : "";
}

ReflectionFile ReflectionFile::of(spirv::ModuleOp module) {
  Options options = Options::of(module);
  ReflectionFile file{Reflection::of(module)};
  file.isRecorded = module->hasAttr(reflectionAttrName);
  file.target = options.target;
  file.details.resize(file.resources.size());
  llvm::transform(file.inputs, std::back_inserter(file.inputPorts),
                  describePort);
  llvm::transform(file.outputs, std::back_inserter(file.outputPorts),
                  describePort);
  if (auto [entry, name] = getChosenEntryPoint(module); entry) {
    file.entryPoint = name;
    if (module->hasAttr(versionAttrName)) {
      file.name = name;
      describeInterface(module, entry, file);
    }
  }
  if (!options.has(Capability::FullSPIRV) || module->hasAttr(reboundAttrName))
    addBindings(module, file);
  for (auto constant : module.getOps<spirv::SpecConstantOp>())
    if (constant->hasAttr(viewAttrName))
      file.viewSpecId =
          getDecorationNumber(constant, spirv::Decoration::SpecId);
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

HostReflection reflectSPIRV(ModuleOp module, const SPIRVBinary &binary) {
  spirv::ModuleOp inner = getSPIRVModule(module);
  auto file = ReflectionFile::of(inner);
  if (file.target == Target::WebGPU)
    file.webGPU = describeForWebGPU(inner, file, WebGPUNeeds::of(inner));
  file.needs = {binary.capabilities,
                binary.extensions,
                {binary.features.begin(), binary.features.end()}};
  addSamplerNeeds(file, file.needs->features);
  return {file.toJSON(), file.toTyped()};
}

} // namespace mlir::air
