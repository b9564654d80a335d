// The arguments and results of an entry, from its metadata.
//
// AIR has one metadata node for each parameter and for each field of the
// returned struct. Its first key says what that is, and becomes a role:
//
//   i16 %id, !{i32 0, !"air.vertex_id", !"air.arg_name", !"id"}
//
//   ->  %id: i32 {air.role = #air.builtin<vertex_id>, air.declared = ...}
//       %narrow = arith.trunci %id : i32 to i16
//
// A function constant may gate a node. If it is known to be off, the parameter
// is zero. Resources.cpp has the parameters that the host binds.
#include "AirDialect/Limits.h"
#include "Import/Importer.h"

namespace mlir::air {

std::optional<int64_t> Importer::getNumber(const Node &node,
                                           unsigned position) {
  std::optional<int64_t> number = node.number(position);
  if (llvm::GlobalVariable *global = node.global(position)) {
    Probe probe = prepared.probes.lookup(global);
    if (!probe.value)
      throw Refusal{("the slot or size of '" + node.name() + "' is open").str(),
                    probe.dependsOn};
    number = probe.value;
  }
  if (number && uint64_t(*number) > limits::resources)
    refuse("the slot or size of '{0}' is past the limit of {1}", node.name(),
           limits::resources);
  return number;
}

unsigned Importer::getLocationIndex(const Node &node) {
  return getNumber(node, node.after("air.location_index")).value_or(0);
}

bool isSignedName(StringRef typeName) {
  typeName.consume_front("packed_");
  return !typeName.starts_with("u") && !typeName.starts_with("bool");
}

//===-- Gates -------------------------------------------------------------===//

DeclaredAttr Importer::readDeclared(const Node &node) {
  GateAttr gate;
  bool isAbsent = false;
  if (llvm::GlobalVariable *global = node.gate().global(0)) {
    Probe probe = prepared.probes.lookup(global);
    isAbsent = probe.value == 0;
    SmallVector<StringAttr> constants;
    for (const std::string &name : probe.dependsOn)
      constants.push_back(e.getStringAttr(name));
    SmallVector<Attribute> reads;
    for (const FunctionConstant &constant : probe.reads)
      reads.push_back(FunctionConstantAttr::get(
          e.getContext(), constant.name, constant.index, constant.typeName,
          constant.required, {}, {}, {}));
    if (!probe.value)
      gate = GateAttr::get(e.getContext(), node.gate().text(2), constants,
                           probe.condition, reads);
  }
  return DeclaredAttr::get(e.getContext(), node.name(), node.typeName(), gate,
                           isAbsent);
}

static ConstantNames getGateConstants(DeclaredAttr declared) {
  ConstantNames names;
  if (GateAttr gate = declared.getGate())
    for (StringAttr name : gate.getConstants())
      names.insert(name.str());
  return names;
}

void requireDecided(DeclaredAttr declared) {
  if (declared.getGate())
    throw Refusal{("whether '" + declared.getName() + "' exists is open").str(),
                  getGateConstants(declared)};
}

/// The same, unless the output can keep the gate.
static void requireDecidedOrKept(DeclaredAttr declared) {
  if (declared.getGate() && declared.getGate().getCondition().empty())
    requireDecided(declared);
}

/// Two textures that may exist in turn cannot share one binding.
static void requireOneTypePerSlot(ArrayRef<Port> ports) {
  DenseMap<std::pair<unsigned, unsigned>, const Port *> taken;
  for (const Port &port : ports) {
    auto handle = dyn_cast<HandleAttr>(port.role);
    if (!handle || port.declared.getAbsent())
      continue;
    const Port *other =
        taken
            .try_emplace({isa<SamplerType>(port.type), handle.getSlot()}, &port)
            .first->second;
    if (other->type != port.type) {
      requireDecidedOrKept(port.declared);
      requireDecidedOrKept(other->declared);
    }
  }
}

//===-- Roles -------------------------------------------------------------===//

static Interpolation readInterpolation(const Node &node, Type type) {
  using enum Interpolation;
  if (node.has("air.vertex_value"))
    return PerVertex;
  if (node.has("air.flat") || getElementTypeOrSelf(type).isInteger())
    return Flat;
  bool isLinear = node.has("air.no_perspective");
  if (node.has("air.centroid"))
    return isLinear ? CentroidNoPerspective : CentroidPerspective;
  if (node.has("air.sample"))
    return isLinear ? SampleNoPerspective : SamplePerspective;
  return isLinear ? CenterNoPerspective : CenterPerspective;
}

/// Null if the node's role is no builtin of Metal's that the dialect has.
static BuiltinRoleAttr readBuiltin(const Node &node, bool isOutput,
                                   MLIRContext *context) {
  constexpr Builtin lastOfMetal = Builtin::stencil;
  std::optional<Builtin> builtin = symbolizeBuiltin(node.role());
  if (!builtin ||
      (*builtin > lastOfMetal && builtin != Builtin::position_in_patch &&
       builtin != Builtin::primitive_culled))
    return nullptr;
  if (builtin == Builtin::barycentric_coord && node.has("air.no_perspective"))
    builtin = Builtin::barycentric_coord_no_perspective;
  return BuiltinRoleAttr::get(
      context, *builtin, isOutput && node.has("air.invariant"),
      builtin == Builtin::sample_mask_in && node.has("air.post_depth_coverage"),
      builtin == Builtin::depth
          ? symbolizeDepthQualifier(node.oneOf({"air.less", "air.greater"}))
          : std::nullopt);
}

Attribute Importer::readInputRole(const Node &node, Type type) {
  MLIRContext *context = e.getContext();
  if (node.role() == "vertex_input")
    return VertexAttributeAttr::get(context, getLocationIndex(node));
  if (node.role() == "fragment_input")
    return VaryingAttr::get(context, node.text(node.afterRole()),
                            readInterpolation(node, type), /*location=*/{});
  if (node.role() == "render_target")
    return ColorInputAttr::get(context,
                               getNumber(node, node.afterRole()).value_or(0));
  return readBuiltin(node, /*isOutput=*/false, context);
}

Attribute Importer::readOutputRole(const Node &node) {
  MLIRContext *context = e.getContext();
  if (node.role() == "vertex_output")
    return VaryingAttr::get(context, node.text(node.afterRole()),
                            /*interpolation=*/{}, /*location=*/{});
  if (node.role() == "render_target")
    return ColorAttr::get(context,
                          getNumber(node, node.afterRole()).value_or(0),
                          getNumber(node, node.afterRole() + 1).value_or(0));
  return readBuiltin(node, /*isOutput=*/true, context);
}

/// The type that stands for `type` in the interface, whose numbers have 32
/// bits.
Type Importer::widen(Type type, Attribute role, const Node &node) {
  if (isReference(type) || getBits(type) > 32)
    refuse("the stage input or output '{0}' must be made of numbers of at most "
           "32 bits",
           node.name());
  Builder builder(type.getContext());
  if (type.isInteger(1) && isa<BuiltinRoleAttr>(role))
    return type;
  return withElement(type, getElementTypeOrSelf(type).isInteger()
                               ? Type(builder.getI32Type())
                               : builder.getF32Type());
}

//===-- Inputs ------------------------------------------------------------===//

static SmallVector<DictionaryAttr> getAttributes(ArrayRef<Port> ports) {
  return llvm::map_to_vector(
      ports, [](const Port &port) { return port.getAttributes(); });
}

Value Importer::addArgument(const Port &port) {
  if (inputPorts.size() >= limits::resources)
    refuse("more than the limit of {0} arguments", limits::resources);
  inputPorts.push_back(port);
  return e.entry.front().addArgument(port.type, e.loc);
}

void Importer::declareArguments() {
  e.entry.setType(e.getFunctionType(e.entry.front().getArgumentTypes(),
                                    e.entry.getResultTypes()));
  e.entry.setAllArgAttrs(getAttributes(inputPorts));
}

/// The type of an interpolant, which only its name and its uses tell.
static Type getInterpolantType(llvm::Argument &parameter, Importer &importer) {
  for (llvm::User *user : parameter.users())
    if (isa<llvm::CallInst>(user) && (user->getType()->isFPOrFPVectorTy() ||
                                      user->getType()->isIntOrIntVectorTy()))
      return importer.convert(user->getType());
  return nullptr;
}

void Importer::importStageInput(const Node &node, llvm::Argument &parameter,
                                DeclaredAttr declared) {
  bool isInterpolant =
      node.has("air.interpolation_function") || node.has("air.vertex_value");
  Type type = isInterpolant ? getInterpolantType(parameter, *this)
                            : convert(parameter.getType());
  if (!type)
    return;
  if (isFetched(node)) {
    requireDecided(declared);
    // The same formats are refused whoever fetches them.
    if (Attribute role = readInputRole(node, type))
      fitToFormat({widen(type, role, node), role, declared},
                  getFormatKind(role, options));
    if (!parameter.use_empty())
      values[&parameter] = {importStageIn(node, type)};
    return;
  }
  Attribute role = readInputRole(node, type);
  if (!role) {
    unsupported[&parameter] = {
        llvm::formatv(
            "the builtin input '{0}' is not supported in {1} functions",
            node.role(), source.stage),
        getGateConstants(declared)};
    return;
  }
  if (isa<VertexAttributeAttr, VaryingAttr>(role))
    requireDecidedOrKept(declared);
  if (StringRef site = node.oneOf({"air.centroid", "air.sample"});
      isa<BuiltinRoleAttr>(role) && !site.empty() && !parameter.use_empty())
    refuse("'{0}' at the {1} is not supported", node.role(), site);

  StringRef kind = getFormatKind(role, options);
  if (kind == "none") {
    values[&parameter] = {e.zero(type)};
    return;
  }
  Term input = e(addArgument(
      fitToFormat({widen(type, role, node), role, declared}, kind)));
  // An interpolant has no value until it is interpolated.
  if (!isInterpolant)
    input = readFormat(input, kind, getElementTypeOrSelf(type));
  values[&parameter] = {input};
}

void Importer::importInput(const Node &node, llvm::Argument &parameter) {
  DeclaredAttr declared = readDeclared(node);
  bool isResource = llvm::is_contained(
      {"buffer", "indirect_buffer", "constant", "texture", "sampler",
       "instance_acceleration_structure", "primitive_acceleration_structure",
       "intersection_function_table"},
      node.role());
  if (declared.getAbsent()) {
    for (const Leaf &leaf : getLeaves(parameter.getType()))
      values[&parameter].push_back(e.zero(convert(leaf.type)));
    // A resource keeps its place in the reflection.
    if (!isResource)
      return;
  }
  if (StringRef feature = getRefusedFeature(node.role());
      !isResource && !feature.empty()) {
    unsupported[&parameter] = {(feature + " are not supported").str(),
                               getGateConstants(declared)};
    return;
  }
  checkKeys(node);
  if (e.entry.getStage() == Stage::Fragment && !parameter.use_empty() &&
      mentions(node, "air.raster_order_group"))
    e.entry.setRasterOrder(true);
  if (isResource)
    importResource(node, parameter, declared);
  else if (!importImageblockInput(node, parameter) &&
           !importMeshInput(node, parameter) &&
           !importPatchInput(node, parameter))
    importStageInput(node, parameter, declared);
}

void Importer::importInputs() {
  // Buffers first: stage_in may be fetched from one of them.
  std::vector<Node> inputs;
  for (bool isStageIn : {false, true})
    llvm::copy_if(
        source.inputs, std::back_inserter(inputs),
        [&](const Node &node) { return isFetched(node) == isStageIn; });
  for (const Node &node : inputs) {
    uint64_t index = node.number(0).value_or(-1);
    if (index >= source.function->arg_size() ||
        values.contains(source.function->getArg(index)))
      refuse("malformed metadata: an input names no parameter of its own");
    importInput(node, *source.function->getArg(index));
  }
  declareArguments();
  requireOneTypePerSlot(inputPorts);
}

//===-- Outputs -----------------------------------------------------------===//

Port Importer::readOutput(const Node &node, llvm::Type *field,
                          DeclaredAttr declared) {
  requireDecided(declared);
  if (StringRef feature = getRefusedFeature(node.role()); !feature.empty())
    refuse("{0} are not supported", feature);
  checkKeys(node);
  Attribute role = readOutputRole(node);
  if (!role)
    refuse("the builtin output '{0}' is not supported in {1} functions",
           node.role(), source.stage);
  // An array of scalars, such as the clip distances, becomes a vector.
  SmallVector<Leaf, 2> leaves = getLeaves(field);
  Type type = convert(leaves[0].type);
  if (leaves.size() > 1 && (isa<VectorType>(type) || !field->isArrayTy()))
    refuse("the output '{0}' is a struct or matrix", node.name());
  type = widen(type, role, node);
  return {leaves.size() > 1 ? withLanes(type, leaves.size()) : type, role,
          declared};
}

void Importer::declareResults(ArrayRef<Port> ports) {
  e.entry.setType(e.getFunctionType(
      e.entry.getArgumentTypes(),
      llvm::map_to_vector(ports, [](Port port) { return port.type; })));
  e.entry.setAllResultAttrs(getAttributes(ports));
}

bool isDropped(Attribute output, const Options &options) {
  auto varying = dyn_cast<VaryingAttr>(output);
  return varying
             ? options.pruneVaryings &&
                   !options.varyingLocations.contains(varying.getKey().str())
             : getFormatKind(output, options) == "none";
}

void Importer::importOutputs() {
  llvm::Type *returned = source.function->getReturnType();
  ArrayRef<llvm::Type *> fields =
      returned->isStructTy() ? returned->subtypes()
                             : ArrayRef(&returned, !returned->isVoidTy());
  // An imageblock's struct that is all the result may not be wrapped.
  if (source.outputs.size() == 1 && fields.size() > 1 &&
      source.outputs[0].role() == "imageblock_data")
    fields = returned;
  if (fields.size() != source.outputs.size())
    refuse("malformed metadata: the outputs do not match the returned type");
  SmallVector<Port> ports;
  unsigned firstLeaf = 0;
  for (auto [node, field] : llvm::zip(source.outputs, fields)) {
    unsigned leaves = getLeaves(field).size();
    if (DeclaredAttr declared = readDeclared(node);
        leaves && !declared.getAbsent() && isStoredOutput(node)) {
      requireDecided(declared);
      checkKeys(node);
      storedOutputs.push_back({node, field, firstLeaf, leaves});
    } else if (leaves && !declared.getAbsent()) {
      Port port = readOutput(node, field, declared);
      // Patches give triangles.
      if (!isDropped(port.role, options) &&
          !(e.entry.getPatch() && node.role() == "point_size")) {
        ports.push_back(fitToFormat(port, getFormatKind(port.role, options)));
        outputLeaves.push_back(
            {firstLeaf, leaves, isSignedName(declared.getTypeName())});
      }
    }
    firstLeaf += leaves;
  }
  declareResults(ports);
}

void Importer::importReturn(llvm::Value *value) {
  Values leaves = value ? getAll(value) : Values(), results;
  if (value)
    for (auto [node, field, first, count] : storedOutputs)
      storeOutput(node, field, ArrayRef(leaves).slice(first, count));
  for (auto [index, place] : llvm::enumerate(outputLeaves)) {
    auto [first, count, hasSign] = place;
    Type type = e.entry.getResultTypes()[index];
    if (!value) {
      results.push_back(e.zero(type));
      continue;
    }
    Term output = e.compose(ArrayRef(leaves).slice(first, count));
    bool isSigned = output.bits() > 1 && hasSign;
    results.push_back(writeFormat(
        convertNumber(output, isSigned, getElementTypeOrSelf(type), isSigned),
        getFormatKind(getResultRole(e.entry, index), options)));
  }
  e.make<ReturnOp>(results);
}

} // namespace mlir::air
