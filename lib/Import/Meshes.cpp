// Object and mesh functions. The fields of a mesh become results of the entry,
// which its setters write:
//
//   call @air.set_position_mesh(%mesh, %i, %p)   ->   air.output %p to 0[%i]
#include "Dialect/DeclaredType.h"
#include "Import/Importer.h"

namespace mlir::air {

/// Metal's limits.
constexpr int64_t maxVertices = 256, maxPrimitives = 512;

static MeshAttr readMesh(const Node &info, MLIRContext *context) {
  std::optional<Topology> topology =
      symbolizeTopology(info.oneOf({"air.point", "air.line", "air.triangle"}));
  int64_t vertices = info.number(3).value_or(-1),
          primitives = info.number(4).value_or(-1);
  if (!topology || vertices < 0 || vertices > maxVertices || primitives < 0 ||
      primitives > maxPrimitives)
    refuse("malformed metadata: the mesh is not one that Metal has");
  // Vulkan has no empty arrays.
  return MeshAttr::get(context, *topology, std::max<int64_t>(vertices, 1),
                       std::max<int64_t>(primitives, 1));
}

void Importer::importMeshOutputs() {
  MLIRContext *context = e.getContext();
  SmallVector<Port> ports;
  auto addBuiltin = [&](StringRef setter, Builtin builtin, unsigned lanes) {
    meshResults[{setter.str(), 0}] = ports.size();
    ports.push_back({withLanes(e.getI32Type(), lanes),
                     BuiltinRoleAttr::get(context, builtin)});
  };
  if (!source.function->getReturnType()->isVoidTy())
    refuse("malformed metadata: a {0} function returns a value", source.stage);
  if (e.entry.getStage() == Stage::Object) {
    addBuiltin("threadgroups_per_grid", Builtin::mesh_grid, 3);
    return declareResults(ports);
  }
  auto mesh = std::ranges::find(source.inputs, "mesh", &Node::role);
  if (mesh == source.inputs.end())
    refuse("a mesh function without a mesh is not supported");
  Node info = mesh->child(mesh->afterRole());
  e.entry.setMeshAttr(readMesh(info, context));
  for (bool isOfPrimitive : {false, true})
    for (const Node &field : info.child(1 + isOfPrimitive).children()) {
      DeclaredAttr declared = readDeclared(field);
      if (declared.getAbsent())
        continue;
      requireDecided(declared);
      checkKeys(field);
      StringRef setter = field.role();
      bool isData = setter == (isOfPrimitive ? "mesh_primitive_data"
                                             : "mesh_vertex_data");
      Attribute role =
          isData ? VaryingAttr::get(context, field.text(field.afterRole() + 1),
                                    {}, {}, isOfPrimitive)
                 : readOutputRole(field);
      auto type = DeclaredType::ofNumber(field.typeName(), context);
      if (!role || !type || !type->number || setter == "clip_distance" ||
          isPerPrimitive(role) != isOfPrimitive)
        refuse("the mesh's field '{0}' is not supported", field.name());
      setter.consume_front("mesh_");
      bool isKept = !isDropped(role, options);
      meshResults[{setter.str(),
                   isData ? field.number(field.afterRole()).value_or(-1) : 0}] =
          isKept ? ports.size() : ~0u;
      if (isKept)
        ports.push_back({setter == "primitive_culled"
                             ? e.getI1Type()
                             : widen(type->number, role, field),
                         role, declared});
    }
  addBuiltin("indices", Builtin::primitive_indices,
             unsigned(e.entry.getMesh()->getTopology()) + 1);
  addBuiltin("primitive_count", Builtin::primitive_count, 1);
  declareResults(ports);
}

bool Importer::importMeshInput(const Node &node, llvm::Argument &parameter) {
  if (!sharesResults(e.entry.getStage()))
    return false;
  if (node.role() == "mesh" || node.role() == "mesh_grid_properties") {
    unsupported[&parameter] = {"this use of a mesh is not supported"};
    return true;
  }
  if (node.role() != "payload")
    return false;
  int64_t declared = node.number(node.after("air.arg_type_size")).value_or(0);
  if (declared <= 0 || declared > maxPayloadBytes || e.entry.getPayloadSize() ||
      !parameter.getType()->isPointerTy())
    refuse("malformed metadata: the payload is not one that Metal has");
  unsigned bytes = options.payloadSize.value_or(declared);
  if (bytes < declared)
    refuse("--payload-size: '{0}' takes {1} bytes", node.name(), declared);
  e.entry.setPayloadSize(bytes);
  Term payload = e.variable(Space::Threadgroup, bytes);
  payload.getDefiningOp<VariableOp>().setPayload(true);
  values[&parameter] = {payload};
  return true;
}

Imported Importer::importMeshCall(Call &call) {
  StringRef setter = call.stem;
  if (!sharesResults(e.entry.getStage()) || !setter.consume_front("set_") ||
      !(setter.consume_back("_mesh") ||
        setter.consume_back("_mesh_properties")))
    return std::nullopt;
  call.skipHandle();
  if (setter == "index")
    setter = "indices";
  auto found = meshResults.find(
      {setter.str(), setter.ends_with("_data") ? call.nextConstant() : 0});
  if (found == meshResults.end())
    return std::nullopt;
  unsigned number = found->second;
  if (number == ~0u)
    return Values();
  Value index;
  if (!isSingleResult(getResultRole(e.entry, number)))
    index = call.nextInteger();
  Term value = call.next();
  Type type = e.entry.getResultTypes()[number];
  bool byLane = setter == "indices",
       isSigned =
           !byLane && value.bits() > 1 &&
           isSignedName(getResultDeclared(e.entry, number).getTypeName());
  if (call.remaining() ||
      value.isFloat() == getElementTypeOrSelf(type).isInteger() ||
      (!byLane && getLanes(type) != getLanes(value.getType())))
    call.malformed();
  value = convertNumber(value, isSigned, getElementTypeOrSelf(type), isSigned);
  e.make<OutputOp>(number, index, Value(value), byLane);
  return Values();
}

} // namespace mlir::air
