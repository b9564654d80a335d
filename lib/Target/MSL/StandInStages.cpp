// The entry's prototype, with the structs and the builtins of its stage. Metal
// links two stages by the `user` attributes of their members, or else by their
// names and types, so those are the original's.
#include "AirDialect/Text.h"
#include "Dialect/DeclaredType.h"
#include "Target/MSL/MSLStandIn.h"

namespace mlir::air {

using cross::SPIRVariable;

static std::string quote(StringRef text) {
  std::string quoted = "\"";
  for (unsigned char c : toUTF8(text)) {
    if (isIdentifierCharacter(c))
      quoted += c;
    else
      quoted +=
          {'\\', char('0' + c / 64), char('0' + c / 8 % 8), char('0' + c % 8)};
  }
  return quoted + '"';
}

static StringRef getName(StagePortAttr port) {
  return port.getDeclared() ? port.getDeclared().getName() : "";
}

/// Metal's builtin that a variable is, if it is one.
static std::optional<Builtin> findBuiltin(spirv::GlobalVariableOp variable) {
  using enum Builtin;
  if (auto name = variable->getAttrOfType<StringAttr>(builtinAttrName))
    return symbolizeBuiltin(name);
  bool isInput = variable.storageClass() == spirv::StorageClass::Input;
  auto name = dyn_cast_or_null<StringAttr>(
      getDecoration(variable, spirv::Decoration::BuiltIn));
  return llvm::StringSwitch<std::optional<Builtin>>(name ? name.getValue() : "")
      .Case("VertexIndex", vertex_id)
      .Case("InstanceIndex", instance_id)
      .Case("BaseVertex", base_vertex)
      .Case("BaseInstance", base_instance)
      .Case("Position", position)
      .Case("PointSize", point_size)
      .Case("ClipDistance", clip_distance)
      .Case("Layer", render_target_array_index)
      .Case("ViewportIndex", viewport_array_index)
      .Case("FrontFacing", front_facing)
      .Case("HelperInvocation", helper_thread)
      .Case("PointCoord", point_coord)
      .Case("PrimitiveId", primitive_id)
      .Case("BaryCoordKHR", barycentric_coord)
      .Case("BaryCoordNoPerspKHR", barycentric_coord_no_perspective)
      .Case("SampleId", sample_id)
      .Case("SampleMask", isInput ? sample_mask_in : sample_mask)
      .Case("FragDepth", depth)
      .Case("FragStencilRefEXT", stencil)
      .Default(std::nullopt);
}

static std::string spellBuiltin(BuiltinRoleAttr role) {
  switch (role.getBuiltin()) {
  case Builtin::sample_mask_in:
    return role.getPostDepthCoverage() ? "sample_mask, post_depth_coverage"
                                       : "sample_mask";
  case Builtin::barycentric_coord_no_perspective:
    return "barycentric_coord, center_no_perspective";
  case Builtin::depth: {
    std::optional<DepthQualifier> qualifier = role.getDepthQualifier();
    return ("depth(" + (qualifier ? stringifyEnum(*qualifier) : "any") + ")")
        .str();
  }
  default:
    return (stringifyEnum(role.getBuiltin()) +
            (role.getInvariant() ? ", invariant" : ""))
        .str();
  }
}

/// Whether Metal takes the name, though SPIRV-Cross would not. Stages link by
/// their names, so it is kept.
static bool isOnlyMetals(StringRef name) {
  auto isWide = [](char each) { return !llvm::isASCII(each); };
  return (name.contains("__") || name.starts_with("gl_") ||
          llvm::any_of(name, isWide)) &&
         !llvm::isDigit(name[0]) && !name.starts_with("__") &&
         escapeText(name) == name && llvm::all_of(name, [&](char each) {
           return isWide(each) || isIdentifierCharacter(each);
         });
}

static std::string toLinkName(StringRef name) {
  return isOnlyMetals(name) ? name.str() : toIdentifier(name);
}

static std::string spellRole(Attribute role, bool interpolates) {
  if (auto builtin = dyn_cast<BuiltinRoleAttr>(role))
    return spellBuiltin(builtin);
  if (auto attribute = dyn_cast<VertexAttributeAttr>(role))
    return llvm::formatv("attribute({0})", attribute.getLocation());
  if (auto color = dyn_cast<ColorAttr>(role))
    return llvm::formatv("color({0}){1}", color.getLocation(),
                         color.getIndex() ? ", index(1)" : "");
  auto varying = cast<VaryingAttr>(role);
  SmallVector<std::string> attributes;
  if (StringRef key = varying.getKey(); !key.starts_with("generated(")) {
    if (key.consume_front("user("))
      key.consume_back(")");
    attributes.push_back("user(" + toLinkName(key) + ")");
  }
  if (std::optional<Interpolation> how = varying.getInterpolation();
      interpolates && how && how != Interpolation::CenterPerspective)
    attributes.emplace_back(stringifyEnum(*how));
  return llvm::join(attributes, ", ");
}

/// `variable` is zero for what the function does not use.
StandIn::Field StandIn::describePort(StagePortAttr port, Id variable,
                                     bool isInput) {
  Field field{variable, "", toLinkName(getName(port))};
  DeclaredAttr declared = port.getDeclared();
  MLIRContext *context = port.getContext();
  if (variable) {
    const SPIRType *type = &get_variable_data_type(get<SPIRVariable>(variable));
    if (!type->array.empty()) {
      if (type->array[0] == 1)
        scalars.insert(variable);
      else
        field.bounds = llvm::formatv(" [{0}]", type->array[0]);
      type = &get<SPIRType>(type->parent_type);
    }
    field.type = type_to_glsl(*type);
  } else if (auto type = DeclaredType::ofNumber(
                 declared ? declared.getTypeName() : "", context)) {
    field.type = type->spelling;
  } else {
    Builder builder(context);
    field.type = spellNumber(withLanes(port.getComponentType() == Texel::Float
                                           ? Type(builder.getF32Type())
                                           : builder.getI32Type(),
                                       port.getComponents()),
                             port.getComponentType() == Texel::Int);
  }
  auto varying = dyn_cast<VaryingAttr>(port.getRole());
  // Stages link by type too.
  if (varying && declared && declared.getTypeName() == "bool")
    field.type = "bool";
  bool isPulled = varying && interpolants.contains(variable);
  if (isPulled)
    field.type = llvm::formatv(
        "interpolant<{0}, interpolation::{1}perspective>", field.type,
        stringifyEnum(varying.getInterpolation().value_or(Interpolation::Flat))
                .contains("no_")
            ? "no_"
            : "");
  field.attributes = spellRole(port.getRole(), isInput && !isPulled);
  if (std::string gate = addGate(declared); !gate.empty())
    field.attributes += field.attributes.empty() ? gate.substr(2) : gate;
  if (field.name.empty())
    field.name = isa<ColorAttr>(port.getRole())
                     ? "color"
                     : StringRef(field.attributes)
                           .take_while(isIdentifierCharacter)
                           .str();
  return field;
}

void StandIn::addMember(SmallVectorImpl<Field> &members, Field field,
                        StringRef owner) {
  if (!isMemberName(field.name) && !isOnlyMetals(field.name))
    field.name = toIdentifier("the_" + field.name);
  while (llvm::any_of(
      members, [&](const Field &other) { return other.name == field.name; }))
    field.name += std::to_string(members.size());
  if (field.variable)
    set_qualified_name(field.variable, owner.str() + "." + field.name);
  members.push_back(std::move(field));
}

void StandIn::addStageVariables(spirv::ModuleOp module) {
  module.walk([&](Operation *op) {
    auto call = dyn_cast<MetalOp>(op);
    auto generic = dyn_cast<InstOp>(op);
    if ((call && call.getSpelling().starts_with("{0}.interpolate_at_")) ||
        (generic && generic.getOpcode().starts_with("GL.InterpolateAt")))
      if (auto of = op->getNumOperands()
                        ? op->getOperand(0).getDefiningOp<spirv::AddressOfOp>()
                        : nullptr)
        interpolants.insert(
            hints.symbols.lookup(of.getVariableAttr().getAttr()));
  });
  SmallVector<spirv::GlobalVariableOp> unclaimed;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if ((variable.storageClass() == spirv::StorageClass::Input ||
         variable.storageClass() == spirv::StorageClass::Output) &&
        (variable.getLocation() || findBuiltin(variable)))
      unclaimed.push_back(variable);
  auto hide = [&](spirv::GlobalVariableOp variable) {
    Id id = hints.symbols.lookup(variable.getSymNameAttr());
    unset_decoration(id, spv::DecorationBuiltIn);
    set_remapped_variable_state(id, true);
    return id;
  };
  auto claim = [&](StagePortAttr port, bool isInput) -> Id {
    auto role = dyn_cast<BuiltinRoleAttr>(port.getRole());
    auto color = dyn_cast<ColorAttr>(port.getRole());
    auto *found = llvm::find_if(unclaimed, [&](spirv::GlobalVariableOp each) {
      if ((each.storageClass() == spirv::StorageClass::Input) != isInput)
        return false;
      if (role)
        return findBuiltin(each) == role.getBuiltin();
      // Gated inputs may share a location, and are declared in order.
      return port.getUsed() != false &&
             each.getLocation() == port.getLocation() &&
             getDecorationNumber(each, spirv::Decoration::Index).value_or(0) ==
                 (color ? color.getIndex() : 0);
    });
    if (found == unclaimed.end())
      return 0;
    Id id = hide(*found);
    unclaimed.erase(found);
    return id;
  };
  auto addBuiltin = [&](Field field) {
    if (!isPlainName(field.name) || field.name == "in" ||
        (field.name == "out" && !reflection.outputs.empty()))
      field.name = toIdentifier("the_" + field.name);
    if (field.variable)
      set_name(field.variable, field.name);
    builtins.push_back(std::move(field));
  };

  for (StagePortAttr port : reflection.inputs) {
    Field field = describePort(port, claim(port, true), true);
    auto role = dyn_cast<BuiltinRoleAttr>(port.getRole());
    if (!role)
      addMember(inputs, std::move(field), "in");
    // To declare the sample's number is to run for each sample.
    else if (field.variable || role.getBuiltin() == Builtin::sample_id)
      addBuiltin(std::move(field));
  }
  for (StagePortAttr port : reflection.outputs)
    addMember(outputs, describePort(port, claim(port, false), false), "out");
  // The builtins that the lowering reads, and the original did not declare.
  for (spirv::GlobalVariableOp variable : unclaimed) {
    std::optional<Builtin> builtin = findBuiltin(variable);
    if (!builtin)
      throw cross::CompilerError(
          "the reflection lacks a variable of the stage");
    Id id = hide(variable);
    if (builtin == Builtin::helper_thread) {
      set_qualified_name(id, "simd_is_helper_thread()");
      continue;
    }
    MLIRContext *context = module.getContext();
    addBuiltin(describePort(
        StagePortAttr::get(context, BuiltinRoleAttr::get(context, *builtin),
                           DeclaredAttr(), Texel::Uint, 1, std::nullopt),
        id, true));
  }
}

/// It has the type of the output for the same target, as Metal demands.
void StandIn::addColorInput(Id id, const Resource &resource) {
  const SPIRType &image = get_variable_data_type(get<SPIRVariable>(id));
  std::string texel = type_to_glsl(get<SPIRType>(image.image.type));
  std::string attribute =
      llvm::formatv("color({0})", resource.slot.value_or(0));
  Field field{0, texel + "4", get_name(id) + "_before",
              attribute + gates[&resource]};
  for (const Field &output : outputs)
    if (output.attributes == attribute)
      field.type = output.type;
  std::string lanes = field.name;
  int count = llvm::isDigit(field.type.back()) ? field.type.back() - '0' : 1;
  if (field.type != texel + "4") {
    lanes = llvm::formatv("{0}{1}({2})", texel,
                          count > 1 ? std::to_string(count) : "", lanes);
    for (int lane = count; lane < 4; ++lane)
      lanes += ", 0";
    if (count < 4)
      lanes = texel + "4(" + lanes + ")";
  }
  set_qualified_name(id, lanes);
  builtins.push_back(std::move(field));
}

std::string StandIn::getStructName(StringRef suffix) const {
  return toIdentifier(
      (isPlainName(reflection.name) ? reflection.name : "spvEntry") + "_" +
      suffix.str());
}

void StandIn::emitStageStruct(ArrayRef<Field> members, StringRef suffix) {
  if (members.empty())
    return;
  statement("struct ", getStructName(suffix));
  begin_scope();
  for (const Field &member : members)
    statement(member.type, " ", member.name,
              member.attributes.empty() ? "" : " [[" + member.attributes + "]]",
              member.bounds, ";");
  end_scope_decl();
  statement("");
}

void StandIn::emitEntryPrototype(cross::SPIRFunction &function) {
  emitStageStruct(inputs, "in");
  emitStageStruct(outputs, "out");
  SmallVector<std::string> parameters;
  if (!inputs.empty())
    parameters.push_back(getStructName("in") + " in [[stage_in]]");
  for (const Field &builtin : builtins)
    if (!builtin.variable)
      resource_names.insert(builtin.name);
  declareResources(parameters);
  for (const Field &builtin : builtins) {
    if (builtin.variable)
      add_resource_name(builtin.variable);
    parameters.push_back(llvm::formatv(
        "{0} {1} [[{2}]]", builtin.type,
        builtin.variable ? to_name(builtin.variable) : builtin.name,
        builtin.attributes));
  }
  local_variable_names = resource_names;
  auto &locals = function.local_variables;
  locals.resize(
      llvm::remove_if(locals, [&](Id local) { return views.contains(local); }) -
      locals.begin());

  StringRef name = reflection.name;
  bool keepsName = isPlainName(name) && !constantNames.contains(name.str());
  if (!keepsName)
    statement("[[host_name(", quote(name), ")]]");
  GroupSizeAttr groupSize = reflection.groupSize;
  if (auto most = groupSize ? groupSize.getMaxThreads() : std::nullopt;
      most && (*most < 1024 || limitsThreads))
    statement("[[max_total_threads_per_threadgroup(", *most, ")]]");
  if (reflection.earlyFragmentTests)
    statement("[[early_fragment_tests]]");
  statement(stringifyStage(reflection.stage.value_or(Stage::Kernel)).str(), " ",
            outputs.empty() ? "void" : getStructName("out"), " ",
            keepsName ? name.str() : "spvEntry", "(",
            parameters.empty() ? "" : "\n    ",
            llvm::join(parameters, ",\n    "), ")");
}

void StandIn::emit_fixup() {
  if (!outputs.empty())
    statement("return out;");
}

} // namespace mlir::air
