#include "AirDialect/Conversion/Module/StageInterface.h"
#include "AirDialect/Conversion/Module/BoundResources.h"
#include "Conversion/Builtins.h"
#include "Conversion/Varyings.h"
#include "Dialect/DeclaredType.h"

namespace mlir::air {

using spirv::Decoration;
using spirv::StorageClass;

/// Integers have no sign in AIR, so only the source's type name tells.
Texel getDeclaredComponentType(Type type, DeclaredAttr declared) {
  if (getElementTypeOrSelf(type).isF32())
    return Texel::Float;
  StringRef name = declared.getTypeName();
  name.consume_front("packed_");
  return name.starts_with("u") || name.starts_with("bool") ? Texel::Uint
                                                           : Texel::Int;
}

static StagePortAttr reflect(const Port &port, std::optional<bool> isUsed) {
  return StagePortAttr::get(port.type.getContext(), port.role, port.declared,
                            getDeclaredComponentType(port.type, port.declared),
                            getLanes(port.type), isUsed);
}

//===-- Declaring ---------------------------------------------------------===//

LogicalResult StageInterface::declare(ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    if (auto builtin = dyn_cast<BuiltinOp>(op))
      readTypes.try_emplace(builtin.getBuiltin(), builtin.getType());
  declarePushConstants();
  if (failed(declareInputs()) || failed(declareOutputs()))
    return failure();
  // Amplification is multiview, in which each view is a layer.
  constexpr Builtin layer = Builtin::render_target_array_index;
  if (module.options.has(Capability::VulkanInterface) &&
      (reads(Builtin::amplification_id) || reads(Builtin::view_count)) &&
      (reads(layer) || writes(layer)))
    return emitError(module.entry.getLoc(),
                     "Vulkan cannot combine vertex amplification with "
                     "render_target_array_index");
  return success();
}

void StageInterface::declarePushConstants() {
  auto describe = [&](Builtin builtin) {
    return describeInput(builtin, module.entry.getStage());
  };
  for (Builtin builtin : readTypes.keys())
    if (describe(builtin).source == BuiltinInput::PushConstant &&
        !(builtin == Builtin::sample_count &&
          module.options.has(Capability::MetalInterface)))
      pushed.push_back(builtin);
  if (pushed.empty())
    return;
  llvm::sort(pushed, [&](Builtin lhs, Builtin rhs) {
    return std::pair(describe(lhs).offset, lhs) <
           std::pair(describe(rhs).offset, rhs);
  });
  SmallVector<Type> members;
  SmallVector<uint32_t> offsets;
  for (Builtin builtin : pushed) {
    members.push_back(readTypes.lookup(builtin));
    offsets.push_back(describe(builtin).offset);
    module.reflection.pushConstants.push_back(MemberAttr::get(
        module.getContext(), stringifyBuiltin(builtin), /*typeName=*/"",
        offsets.back(), getBytes(members.back())));
  }
  pushConstants =
      module.addGlobal("dispatch", spirv::StructType::get(members, offsets),
                       StorageClass::PushConstant);
}

LogicalResult StageInterface::declareInputs() {
  EntryOp entry = module.entry;
  inputs = getArgumentPorts(entry);
  if (failed(assignLocations(entry, inputs, module.options)))
    return failure();
  for (auto [argument, port] : llvm::zip(entry.getArguments(), inputs)) {
    bool isUsed = !argument.use_empty();
    if (auto varying = dyn_cast<VaryingAttr>(port.role);
        varying && module.options.perPrimitive.contains(varying.getKey().str()))
      port.role =
          VaryingAttr::get(module.getContext(), varying.getKey(),
                           Interpolation::Flat, varying.getLocation(), true);
    if (isUsed && getLanes(port.type) > maxVectorLanes)
      return emitError(entry.getLoc(), "the input '")
             << port.declared.getName() << "' has more than four components";
    if (isa<BuiltinRoleAttr>(port.role))
      module.reflection.inputs.push_back(reflect(port, std::nullopt));
    else if (isa<VertexAttributeAttr, VaryingAttr, PatchValueAttr>(port.role))
      module.reflection.inputs.push_back(reflect(port, isUsed));
  }
  return success();
}

LogicalResult StageInterface::declareOutputs() {
  EntryOp entry = module.entry;
  outputs = getResultPorts(entry);
  if (failed(assignLocations(entry, outputs, module.options)))
    return failure();
  for (const Port &port : outputs) {
    auto role = dyn_cast<BuiltinRoleAttr>(port.role);
    if (role && !findOutput(role.getBuiltin(), entry.getStage()))
      return emitError(entry.getLoc(), "the builtin output '")
             << stringifyBuiltin(role.getBuiltin()) << "' is not supported in "
             << stringifyStage(entry.getStage()) << " functions";
    if (!role && getLanes(port.type) > maxVectorLanes)
      return emitError(entry.getLoc(), "the output '")
             << port.declared.getName() << "' has more than four components";
    module.reflection.outputs.push_back(reflect(port, std::nullopt));
  }
  return success();
}

bool StageInterface::writes(Builtin builtin) const {
  return llvm::any_of(outputs, [&](const Port &port) {
    auto role = dyn_cast<BuiltinRoleAttr>(port.role);
    return role && role.getBuiltin() == builtin;
  });
}

//===-- Variables with locations ------------------------------------------===//

static SmallVector<Decoration> getDecorations(Interpolation interpolation) {
  switch (interpolation) {
  case Interpolation::Flat:
    return {Decoration::Flat};
  case Interpolation::CenterPerspective:
    return {};
  case Interpolation::CenterNoPerspective:
    return {Decoration::NoPerspective};
  case Interpolation::CentroidPerspective:
    return {Decoration::Centroid};
  case Interpolation::CentroidNoPerspective:
    return {Decoration::Centroid, Decoration::NoPerspective};
  case Interpolation::SamplePerspective:
    return {Decoration::Sample};
  case Interpolation::SampleNoPerspective:
    return {Decoration::Sample, Decoration::NoPerspective};
  case Interpolation::PerVertex:
    return {Decoration::PerVertexKHR};
  }
  llvm_unreachable("unknown interpolation");
}

Type StageInterface::asArray(Type type, Attribute role,
                             StorageClass storage) const {
  EntryOp entry = module.entry;
  unsigned count = 0;
  if (storage == StorageClass::Input) {
    auto varying = dyn_cast<VaryingAttr>(role);
    auto value = dyn_cast<PatchValueAttr>(role);
    if (varying && varying.getInterpolation() == Interpolation::PerVertex)
      count = 3;
    else if (value && value.getPerPoint())
      count = maxControlPoints;
  } else if (MeshAttr mesh = entry.getMeshAttr()) {
    count =
        isPerPrimitive(role) ? mesh.getMaxPrimitives() : mesh.getMaxVertices();
  } else if (entry.getStage() == Stage::Control && !isSingleResult(role)) {
    count = std::max(entry.getPatch()->getControlPoints().value_or(1), 1u);
  }
  return count ? spirv::ArrayType::get(type, count) : type;
}

/// Its type has a sign, which Vulkan wants to match the format's.
Operation *StageInterface::addLocated(const Port &port, StringRef name,
                                      StorageClass storage) {
  StagePortAttr reflected = reflect(port, std::nullopt);
  Type element =
      getTexelType(module.getContext(), reflected.getComponentType());
  // Metal links two stages by their declared types.
  if (auto declared = DeclaredType::ofNumber(port.declared.getTypeName(),
                                             module.getContext());
      module.options.has(Capability::MetalInterface) && declared &&
      declared->kind == DeclaredType::Plain &&
      isMetalType(declared->number, module.options) &&
      getBits(declared->number) < 32 &&
      getElementTypeOrSelf(declared->number).isInteger() == element.isInteger())
    element =
        element.isInteger()
            ? IntegerType::get(module.getContext(), getBits(declared->number),
                               cast<IntegerType>(element).getSignedness())
            : standInForBFloats(getElementTypeOrSelf(declared->number));
  Operation *global = module.addGlobal(
      name, asArray(withElement(port.type, element), port.role, storage),
      storage);
  if (isPerPrimitive(port.role))
    decorate(global, Decoration::PerPrimitiveEXT);
  if (isSingleResult(port.role) && module.entry.getPatch())
    decorate(global, Decoration::Patch);
  if (module.options.has(Capability::MetalInterface))
    global->setAttr(nameAttrName, StringAttr::get(module.getContext(), name));
  decorate(global, Decoration::Location, *reflected.getLocation());
  return global;
}

Value StageInterface::getInput(BlockArgument argument) {
  const Port &port = inputs[argument.getArgNumber()];
  Value &variable = variables[&port];
  return variable ? variable : variable = addInput(port);
}

Value StageInterface::getOutput(unsigned index) {
  Value &variable = variables[&outputs[index]];
  return variable ? variable : variable = addOutput(outputs[index]);
}

Value StageInterface::addInput(const Port &port) {
  Operation *global =
      addLocated(port, port.declared.getName(), StorageClass::Input);
  if (auto varying = dyn_cast<VaryingAttr>(port.role);
      varying && varying.getInterpolation())
    for (Decoration decoration : getDecorations(*varying.getInterpolation()))
      decorate(global, decoration);
  return module.getPointer(global);
}

Value StageInterface::addOutput(const Port &port) {
  if (auto role = dyn_cast<BuiltinRoleAttr>(port.role))
    return addBuiltinOutput(role, port.type);
  StringRef name = port.declared.getName();
  Operation *global =
      addLocated(port, name.empty() ? "color" : name, StorageClass::Output);
  auto color = dyn_cast<ColorAttr>(port.role);
  if (color && color.getIndex() > 0)
    decorate(global, Decoration::Index, color.getIndex());
  auto varying = dyn_cast<VaryingAttr>(port.role);
  if (varying && !getElementTypeOrSelf(port.type).isF32())
    decorate(global, Decoration::Flat);
  else if (varying && varying.getInterpolation())
    for (Decoration decoration : getDecorations(*varying.getInterpolation()))
      decorate(global, decoration);
  return module.getPointer(global);
}

//===-- Builtins ----------------------------------------------------------===//

static void decorateBuiltin(Operation *global, spirv::BuiltIn builtin) {
  decorate(global, Decoration::BuiltIn,
           StringAttr::get(global->getContext(), stringifyBuiltIn(builtin)));
}

Value StageInterface::addBuiltinOutput(BuiltinRoleAttr role, Type type) {
  const BuiltinOutput *output =
      findOutput(role.getBuiltin(), module.entry.getStage());
  assert(output && "declareOutputs refuses the others");
  if (output->isArray || getLanes(type) > maxVectorLanes)
    type = spirv::ArrayType::get(getElementTypeOrSelf(type), getLanes(type));
  Operation *global = module.addGlobal(
      stringifyBuiltin(role.getBuiltin()),
      asArray(type, role, StorageClass::Output), StorageClass::Output);
  bool isIndices = role.getBuiltin() == Builtin::primitive_indices;
  decorateBuiltin(global, spirv::BuiltIn(unsigned(output->variable) +
                                         (isIndices ? getLanes(type) - 1 : 0)));
  if (module.entry.getMesh() && isPerPrimitive(role) && !isIndices)
    decorate(global, Decoration::PerPrimitiveEXT);
  if (isSingleResult(role))
    decorate(global, Decoration::Patch);
  if (role.getInvariant())
    decorate(global, Decoration::Invariant);
  return module.getPointer(global);
}

/// Whether MSL takes the builtin by Metal's name, and not through SPIRV-Cross,
/// which would move the position to the sample and drop the view.
static bool keepsMetalsName(Builtin builtin, Stage stage) {
  BuiltinInput input = describeInput(builtin, stage);
  if (input.source == BuiltinInput::Formula ||
      input.source == BuiltinInput::GroupSize)
    return true;
  return input.hasVariableIn(stage) &&
         llvm::is_contained({Builtin::position, Builtin::amplification_id,
                             Builtin::thread_position_in_threadgroup,
                             Builtin::thread_index_in_threadgroup},
                            builtin);
}

Operation *StageInterface::addBuiltinInput(Builtin builtin, Type type) {
  Stage stage = module.entry.getStage();
  StringRef name = stringifyBuiltin(builtin);
  if (module.options.has(Capability::MetalInterface) &&
      keepsMetalsName(builtin, stage)) {
    Operation *global = module.addGlobal(name, type, StorageClass::Input);
    global->setAttr(builtinAttrName,
                    StringAttr::get(module.getContext(), name));
    return global;
  }
  BuiltinInput input = describeInput(builtin, stage);
  if (!input.hasVariableIn(stage))
    return nullptr;
  Type element = getElementTypeOrSelf(type);
  Operation *global =
      module.addGlobal(name,
                       input.lanes ? withLanes(element, input.lanes)
                                   : spirv::ArrayType::get(element, 1),
                       StorageClass::Input);
  decorateBuiltin(global, input.variable);
  if (stage == Stage::Fragment && input.lanes && element.isInteger(32))
    decorate(global, Decoration::Flat);
  return global;
}

Value StageInterface::getBuiltinInput(Builtin builtin, Type type) {
  Operation *&global = builtinInputs[builtin];
  if (!global)
    global = addBuiltinInput(builtin, type);
  return global ? module.getPointer(global) : nullptr;
}

std::optional<std::pair<Value, unsigned>>
StageInterface::getPushConstant(Builtin builtin) {
  auto *member = llvm::find(pushed, builtin);
  if (member == pushed.end())
    return std::nullopt;
  return {{module.getPointer(pushConstants), member - pushed.begin()}};
}

} // namespace mlir::air
