// A post-tessellation vertex function gives three stages. The draw has one
// vertex for each patch:
//
//   vertex      hands on the numbers of the patch and of the instance
//   control     fetches the patch's attributes and its tessellation factors
//   evaluation  is the function itself
#include "Import/Importer.h"
#include "air-c/AirReflection.h"

namespace mlir::air {

static Port getIdsPort(Builder &builder, bool perPoint) {
  return {withLanes(builder.getI32Type(), 3),
          PatchValueAttr::get(builder.getContext(), 0, perPoint),
          DeclaredAttr::get(builder.getContext(), "patch_ids", "uint3")};
}

static bool isFieldRead(llvm::Function &getter, unsigned field) {
  return llvm::any_of(getter.users(), [&](llvm::User *call) {
    return llvm::any_of(call->users(), [&](llvm::User *user) {
      auto *extract = dyn_cast<llvm::ExtractValueInst>(user);
      return !extract || extract->getIndices()[0] == field;
    });
  });
}

/// Each stage finds the same, and so gives them the same locations.
void Importer::listPatchValues() {
  auto add = [&](const Node &node, llvm::Type *leaf,
                 std::optional<unsigned> field, llvm::Argument *parameter) {
    DeclaredAttr declared = readDeclared(node);
    if (declared.getAbsent())
      return;
    requireDecided(declared);
    auto role = PatchValueAttr::get(e.getContext(), patchValues.size() + 1,
                                    field.has_value());
    Type type = convert(leaf);
    patchValues.push_back({node,
                           type,
                           field,
                           parameter,
                           {widen(type, role, node), role, declared}});
  };
  for (const Node &node : source.inputs) {
    uint64_t index = node.number(0).value_or(-1);
    if (index >= source.function->arg_size())
      continue;
    llvm::Argument *parameter = source.function->getArg(index);
    if (node.role() == "patch_input" && !parameter->use_empty())
      add(node, parameter->getType(), std::nullopt, parameter);
    llvm::Function *getter = node.child(node.afterRole()).function(1);
    if (node.role() != "patch_control_point_input" || !getter)
      continue;
    for (auto [field, leaf] :
         llvm::enumerate(getLeaves(getter->getReturnType()))) {
      Node described = node.child(node.afterRole() + 1 + field);
      if (!described.has("air.location_index"))
        refuse("malformed metadata: a control point's field has no attribute");
      if (isFieldRead(*getter, field))
        add(described, leaf.type, field, parameter);
    }
  }
  if (options.patchStage != PatchStage::Evaluation)
    return;
  patchIds = addArgument(getIdsPort(e, /*perPoint=*/false));
  for (PatchValue &value : patchValues)
    value.argument = addArgument(value.port);
  declareArguments();
}

bool Importer::importPatchInput(const Node &node, llvm::Argument &parameter) {
  if (!patchIds)
    return false;
  constexpr StringLiteral ids[] = {"patch_id", "instance_id", "base_instance"};
  if (const auto *id = llvm::find(ids, node.role());
      id != std::end(ids) && parameter.getType()->isIntegerTy())
    values[&parameter] = {
        e(patchIds)[id - ids].resize(getBits(convert(parameter.getType())))};
  else if (node.role() == "patch_control_point_input")
    unsupported[&parameter] = {"this use of control points is not supported"};
  else if (node.role() != "patch_input")
    return false;
  for (const PatchValue &value : patchValues)
    if (value.parameter == &parameter && !value.field)
      values[&parameter] = {
          readFormat(e(value.argument), "", getElementTypeOrSelf(value.type))};
  return true;
}

Imported Importer::importControlPoint(Call &call) {
  if (!patchIds)
    return std::nullopt;
  unsigned count =
      e.entry.getPatch()->getControlPoints().value_or(maxControlPoints);
  Value index = call.nextInteger().min(std::max(count, 1u) - 1);
  Values fields;
  for (const Leaf &leaf : getLeaves(call.call.getType()))
    fields.push_back(e.zero(convert(leaf.type)));
  for (const PatchValue &value : patchValues)
    if (value.field && *value.field < fields.size())
      fields[*value.field] =
          readFormat(e.term<InputOp>(value.port.type, value.argument, index),
                     "", getElementTypeOrSelf(value.type));
  return fields;
}

void Importer::generatePatchVertex() {
  declareResults(getIdsPort(e, /*perPoint=*/true));
  Values ids{e.builtin(Builtin::vertex_id), e.builtin(Builtin::instance_id),
             e.builtin(Builtin::base_instance)};
  e.make<ReturnOp>(ValueRange(e.compose(ids)));
}

/// Results 1 and 2 are the factors of the edges and of the inside.
void Importer::copyFactors() {
  bool isQuad = e.entry.getPatch()->getDomain() == PatchDomain::Quad;
  unsigned edges = 3 + isQuad, insides = 1 + isQuad;
  Term record = e(addHiddenBuffer(AIR_SLOT_FACTORS, "factors", Access::Read));
  if (unsigned(options.factorStep) & unsigned(FactorStep::Patch))
    record = e.offset(record, e.builtin(Builtin::primitive_id),
                      2 * (edges + insides));
  if (unsigned(options.factorStep) & unsigned(FactorStep::Instance))
    record =
        e.offset(record, e(patchIds)[1] * e.builtin(Builtin::factor_stride));
  auto read = [&](unsigned place) {
    Term factor =
        e.load(e.getF16Type(), e.offset(record, 2 * place), 2).toF32();
    if (options.scaleFactors)
      factor = factor * e.builtin(Builtin::factor_scale).asF32();
    Term level = factor.gt(1).select(factor, 1);
    if (options.partition == Partition::Pow2) {
      constexpr int mantissa = 0x7FFFFF;
      level = ((level.min(64).asInteger() + mantissa) & ~mantissa).asF32();
    }
    // Vulkan rounds up to an odd or even number, which must not pass the
    // greatest.
    unsigned most = options.maxFactor;
    level =
        level.min(options.partition == Partition::FractionalOdd ? (most - 1) | 1
                  : options.partition == Partition::FractionalEven
                      ? std::max(most & ~1u, 2u)
                      : most);
    // An edge without a factor drops the patch.
    return place < edges ? factor.gt(0).select(level, 0) : level;
  };
  for (auto [number, first, count, lanes] :
       {std::array{1u, 0u, edges, 4u}, {2u, edges, insides, 2u}})
    e.make<OutputOp>(
        number, Value(), Value(e.mapLanes(lanes, [&](unsigned lane) {
          return lane < count ? read(first + lane) : e.zero(e.getF32Type());
        })));
}

void Importer::generatePatchControl() {
  MLIRContext *context = e.getContext();
  SmallVector<Port> ports{
      getIdsPort(e, /*perPoint=*/false),
      {withLanes(e.getF32Type(), 4),
       BuiltinRoleAttr::get(context, Builtin::edge_factors)},
      {withLanes(e.getF32Type(), 2),
       BuiltinRoleAttr::get(context, Builtin::inside_factors)}};
  unsigned firstValue = ports.size();
  for (const PatchValue &value : patchValues)
    ports.push_back(value.port);
  declareResults(ports);
  Value given = addArgument(getIdsPort(e, /*perPoint=*/true));
  declareArguments();
  patchIds = e.term<InputOp>(given.getType(), given, Value(e.i32(0)));
  e.make<OutputOp>(0u, Value(), patchIds);
  copyFactors();

  Value point = e.builtin(Builtin::control_point);
  if (llvm::any_of(patchValues,
                   [](const PatchValue &value) { return value.field; })) {
    unsigned count = e.entry.getPatch()->getControlPoints().value_or(0);
    if (!count)
      refuse("the function does not say how many control points a patch has: "
             "give --control-points");
    pointRecord = e(patchIds)[0] * count + point;
    if (unsigned bytes = 2 * unsigned(options.pointIndices))
      pointRecord =
          e.load(
               e.getIntegerType(8 * bytes),
               e.offset(addHiddenBuffer(AIR_SLOT_CONTROL_POINT_INDICES,
                                        "control_point_indices", Access::Read),
                        pointRecord, bytes),
               bytes)
              .resize(32);
  }
  for (auto [index, value] : llvm::enumerate(patchValues)) {
    bool isSigned = isSignedName(value.node.typeName());
    e.make<OutputOp>(
        firstValue + index, value.field ? point : Value(),
        Value(convertNumber(e(importStageIn(value.node, value.type)), isSigned,
                            getElementTypeOrSelf(value.port.type), isSigned)));
  }
  e.make<ReturnOp>(ValueRange());
}

} // namespace mlir::air
