#include "AirDialect/Dialect/Interface.h"

namespace mlir::air {

static Attribute getArgumentAttr(Value value, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return nullptr;
  auto entry = dyn_cast_or_null<EntryOp>(argument.getOwner()->getParentOp());
  return entry ? entry.getArgAttr(argument.getArgNumber(), name) : nullptr;
}

static void setArgumentAttr(BlockArgument argument, StringRef name,
                            Attribute value) {
  cast<EntryOp>(argument.getOwner()->getParentOp())
      .setArgAttr(argument.getArgNumber(), name, value);
}

Attribute getRole(Value value) { return getArgumentAttr(value, roleAttrName); }

Attribute getResultRole(EntryOp entry, unsigned index) {
  return entry.getResultAttr(index, roleAttrName);
}

static DeclaredAttr orEmpty(Attribute declared, MLIRContext *context) {
  return declared ? cast<DeclaredAttr>(declared)
                  : DeclaredAttr::get(context, "");
}

DeclaredAttr getDeclared(Value value) {
  return orEmpty(getArgumentAttr(value, declaredAttrName), value.getContext());
}

DeclaredAttr getResultDeclared(EntryOp entry, unsigned index) {
  return orEmpty(entry.getResultAttr(index, declaredAttrName),
                 entry.getContext());
}

UsageAttr getUsage(Value value) {
  Attribute usage = getArgumentAttr(value, usageAttrName);
  return usage ? cast<UsageAttr>(usage)
               : UsageAttr::get(value.getContext(), BufferUse::None, {}, {});
}

LayoutAttr getLayout(Value value) {
  if (auto buffer = getRole<BufferAttr>(value))
    return buffer.getLayout();
  auto shared = getRole<ThreadgroupBufferAttr>(value);
  return shared ? shared.getLayout() : LayoutAttr::get(value.getContext());
}

bool isUnaliased(Value value) {
  auto buffer = getRole<BufferAttr>(value);
  return buffer && buffer.getNoAlias() &&
         !getUsage(value).has(BufferUse::Escapes);
}

std::optional<Builtin> getBuiltin(Value value) {
  if (auto op = value.getDefiningOp<BuiltinOp>())
    return op.getBuiltin();
  if (auto role = getRole<BuiltinRoleAttr>(value))
    return role.getBuiltin();
  return std::nullopt;
}

bool isArrayedInput(Value value) {
  if (auto patch = getRole<PatchValueAttr>(value))
    return patch.getPerPoint();
  auto varying = getRole<VaryingAttr>(value);
  return varying && varying.getInterpolation() == Interpolation::PerVertex;
}

static bool isOneOf(Attribute role, ArrayRef<Builtin> builtins) {
  auto builtin = dyn_cast<BuiltinRoleAttr>(role);
  return builtin && llvm::is_contained(builtins, builtin.getBuiltin());
}

bool isPerPrimitive(Attribute role) {
  using enum Builtin;
  if (auto varying = dyn_cast<VaryingAttr>(role))
    return varying.getPerPrimitive();
  return isOneOf(role, {render_target_array_index, viewport_array_index,
                        primitive_id, primitive_culled, primitive_indices});
}

bool isSingleResult(Attribute role) {
  using enum Builtin;
  if (auto patch = dyn_cast<PatchValueAttr>(role))
    return !patch.getPerPoint();
  return isOneOf(role,
                 {primitive_count, mesh_grid, edge_factors, inside_factors});
}

unsigned countHandles(Value value) {
  auto handle = getRole<HandleAttr>(value);
  return handle ? handle.getCount().value_or(1) : 1;
}

void setRole(BlockArgument argument, Attribute role) {
  setArgumentAttr(argument, roleAttrName, role);
}

void setUsage(BlockArgument argument, UsageAttr usage) {
  setArgumentAttr(argument, usageAttrName, usage);
}

DictionaryAttr Port::getAttributes() const {
  MLIRContext *context = role.getContext();
  NamedAttrList attributes;
  if (declared && declared != DeclaredAttr::get(context, ""))
    attributes.append(declaredAttrName, declared);
  attributes.append(roleAttrName, role);
  return attributes.getDictionary(context);
}

SmallVector<BlockArgument> addArguments(EntryOp entry, ArrayRef<Port> ports) {
  SmallVector<DictionaryAttr> attributes;
  entry.getAllArgAttrs(attributes);
  SmallVector<BlockArgument> added;
  for (const Port &port : ports) {
    added.push_back(entry.front().addArgument(port.type, entry.getLoc()));
    attributes.push_back(port.getAttributes());
  }
  entry.setType(FunctionType::get(entry.getContext(),
                                  entry.front().getArgumentTypes(),
                                  entry.getResultTypes()));
  entry.setAllArgAttrs(attributes);
  return added;
}

//===-- Verification ------------------------------------------------------===//

// Each of these says what a port lacks, if anything.

static StringRef checkPointer(Type type, ArrayRef<Space> spaces) {
  auto pointer = dyn_cast<PointerType>(type);
  return pointer && llvm::is_contained(spaces, pointer.getSpace())
             ? ""
             : "a pointer into the memory of its role";
}

static StringRef checkNumbers(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isF32() || element.isInteger(32) ? ""
                                                  : "a type of 32-bit numbers";
}

static StringRef checkType(Attribute role, Type type) {
  return TypeSwitch<Attribute, StringRef>(role)
      .Case<BufferAttr, TableRoleAttr, ConstantDataRoleAttr>([&](auto) {
        return checkPointer(type, {Space::Device, Space::Constant});
      })
      .Case([&](ThreadgroupBufferAttr) {
        return checkPointer(type, Space::Threadgroup);
      })
      .Case<HandleAttr, HeapAttr>([&](auto) {
        return isHandle(type) ? "" : "a texture or sampler type";
      })
      .Case([&](BuiltinRoleAttr) {
        return type.isInteger(1) ? "" : checkNumbers(type);
      })
      .Case([&](ColorInputAttr) {
        return isa<TextureType>(type) ? "" : checkNumbers(type);
      })
      .Case<VertexAttributeAttr, VaryingAttr, ColorAttr, PatchValueAttr>(
          [&](auto) { return checkNumbers(type); })
      .Default(StringRef("an air.role that is a role"));
}

static bool suitsStage(Attribute role, Stage stage, bool isResult) {
  if (isa<BuiltinRoleAttr>(role))
    return !isResult || stage != Stage::Kernel;
  if (isa<VaryingAttr>(role))
    return isResult ? givesVaryings(stage) : stage == Stage::Fragment;
  if (isa<PatchValueAttr>(role))
    return stage == Stage::Control ||
           stage == (isResult ? Stage::Vertex : Stage::Evaluation);
  if (isa<ColorAttr>(role))
    return isResult && stage == Stage::Fragment;
  if (isa<ColorInputAttr>(role))
    return !isResult && (stage == Stage::Fragment || stage == Stage::Kernel);
  if (isa<VertexAttributeAttr>(role))
    return !isResult && stage == Stage::Vertex;
  return !isResult;
}

static StringRef checkPort(DictionaryAttr attributes, Type type, Stage stage,
                           bool isResult) {
  Attribute role = attributes ? attributes.get(roleAttrName) : nullptr;
  if (!role)
    return "an air.role";
  for (NamedAttribute attribute : attributes) {
    StringRef name = attribute.getName();
    Attribute value = attribute.getValue();
    if (name.starts_with("air.") && name != roleAttrName &&
        !(name == declaredAttrName && isa<DeclaredAttr>(value)) &&
        !(name == usageAttrName && isa<UsageAttr>(value)))
      return "no attribute of air but its role, an #air.declared and an "
             "#air.usage";
  }
  if (StringRef lack = checkType(role, type); !lack.empty())
    return lack;
  return suitsStage(role, stage, isResult) ? "" : "a role that its stage has";
}

LogicalResult verifyInterface(EntryOp entry) {
  Stage stage = entry.getStage();
  if (entry.getMesh().has_value() != (stage == Stage::Mesh))
    return entry.emitOpError("has a mesh if and only if it is a mesh function");
  if (entry.getPatch().has_value() !=
      (stage == Stage::Control || stage == Stage::Evaluation))
    return entry.emitOpError("has a patch if and only if it is tessellated");
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (StringRef lack = checkPort(entry.getArgAttrDict(index), type,
                                   entry.getStage(), /*isResult=*/false);
        !lack.empty())
      return entry.emitOpError("argument ") << index << " needs " << lack;
  for (auto [index, type] : llvm::enumerate(entry.getResultTypes()))
    if (StringRef lack = checkPort(entry.getResultAttrDict(index), type,
                                   entry.getStage(), /*isResult=*/true);
        !lack.empty())
      return entry.emitOpError("result ") << index << " needs " << lack;
  return success();
}

using ErrorEmitter = function_ref<InFlightDiagnostic()>;

LogicalResult MemberAttr::verify(ErrorEmitter emitError, StringRef, StringRef,
                                 int64_t, int64_t, std::optional<int64_t>,
                                 std::optional<int64_t>,
                                 std::optional<MemberKind> kind,
                                 TextureType texture, ArrayRef<MemberAttr>,
                                 StridesAttr, bool) {
  if (texture && kind != MemberKind::Texture)
    return emitError() << "only a member of the kind texture has a texture";
  return success();
}

LogicalResult BufferAttr::verify(ErrorEmitter emitError, unsigned,
                                 Access access, LayoutAttr, bool) {
  if (access == Access::Sample)
    return emitError() << "a buffer cannot be sampled";
  return success();
}

LogicalResult HandleAttr::verify(ErrorEmitter emitError, unsigned,
                                 std::optional<unsigned> count,
                                 std::optional<unsigned> levels, EmbeddedAttr) {
  if (count == 0u)
    return emitError() << "an array of handles cannot be empty";
  if (levels && (*levels == 0 || !count || *count % *levels))
    return emitError() << "the count must be a multiple of the levels";
  return success();
}

LogicalResult
BuiltinRoleAttr::verify(ErrorEmitter emitError, Builtin builtin, bool,
                        bool postDepthCoverage,
                        std::optional<DepthQualifier> depthQualifier) {
  if (depthQualifier && builtin != Builtin::depth)
    return emitError() << "only depth has a depth_qualifier";
  if (postDepthCoverage && builtin != Builtin::sample_mask_in)
    return emitError() << "only sample_mask_in has post_depth_coverage";
  return success();
}

} // namespace mlir::air
