// Buffers, textures and samplers. SPIRV-Cross would give each view of a buffer
// a struct and a slot. Here one view is the original's parameter, and the
// others are casts of it:
//
//   kernel void f(device float4* out [[buffer(3)]]) {
//     device raw_ushort* out_ushort = (device raw_ushort*)out;
#include "Dialect/DeclaredType.h"
#include "Target/MSL/MSLStandIn.h"

namespace mlir::air {

using cross::SPIRVariable;

const cross::SPIRType &StandIn::getElementType(Id view) {
  const SPIRType *type = &get_variable_data_type(get<SPIRVariable>(view));
  if (type->basetype == SPIRType::Struct && type->array.empty())
    type = &get<SPIRType>(type->member_types[0]);
  return views[view].isReference ? *type : get<SPIRType>(type->parent_type);
}

void StandIn::addBuffer(spirv::GlobalVariableOp variable, Id id,
                        const Resource &resource) {
  bool isShared = variable.storageClass() == spirv::StorageClass::Workgroup;
  Buffer &buffer = buffers[&resource];
  bool isConst =
      isDecoratedThroughout(variable, spirv::Decoration::NonWritable) &&
      resource.access == Access::Read;
  buffer.addressSpace =
      isShared                                   ? "threadgroup"
      : resource.addressSpace == Space::Constant ? "constant"
      : isDecoratedAnywhere(variable, spirv::Decoration::Coherent)
          ? "coherent(device) device"
      : isConst ? "const device"
                : "device";
  set_remapped_variable_state(id, true);
  View &view = views[id];
  if (!view.spelling.empty()) {
    auto block = dyn_cast<spirv::StructType>(getPointee(variable.getType()));
    view.isReference =
        block && !isa<spirv::RuntimeArrayType>(block.getElementType(0));
    buffer.views.insert(buffer.views.begin(), id);
    return;
  }
  buffer.views.push_back(id);
  if (const SPIRType &word = getElementType(id); word.width > 8)
    wordTypes.insert(type_to_glsl(word));
}

void StandIn::addResource(spirv::GlobalVariableOp variable, Id id,
                          const Resource &resource) {
  // The stages' structs are called `in` and `out`.
  std::string name = toIdentifier(resource.getName());
  bool isTaken =
      reflection.stage != Stage::Kernel && (name == "in" || name == "out");
  set_name(id, isPlainName(name) && !isTaken ? name : "the_" + name);
  if (resource.state)
    return remap_constexpr_sampler(id, getConstexprSampler(resource));
  gates[&resource] = addGate(resource.declared);
  if (resource.kind == ResourceKind::ColorInput)
    return addColorInput(id, resource);
  auto spelling = variable->getAttrOfType<StringAttr>(spellingAttrName);
  views[id] = {&resource, spelling ? spelling.str() : ""};
  if (isBufferArgument(resource))
    addBuffer(variable, id, resource);
  else if (resource.read && resource.written)
    readWriteTextures.emplace_back(
        id, resource.declared ? resource.declared.getGate() : nullptr);
}

/// Whether memory is seen as several types, which C++ would assume do not
/// overlap.
bool StandIn::needsMayAlias() const {
  return wordTypes.size() > 1 || llvm::any_of(views, [](const auto &view) {
           return isBufferArgument(*view.second.resource) &&
                  !view.second.spelling.empty();
         });
}

std::string StandIn::getParameterType(Id id) {
  const View &view = views[id];
  if (!isBufferArgument(*view.resource)) {
    const SPIRType &type = get_variable_data_type(get<SPIRVariable>(id));
    if (view.spelling.empty())
      return type_to_glsl(type, id);
    return view.resource->count
               ? llvm::formatv("array<{0}, {1}>", view.spelling,
                               *view.resource->count)
               : view.spelling;
  }
  const Buffer &buffer = buffers[view.resource];
  if (id == buffer.address)
    return "ulong";
  const SPIRType &element = getElementType(id);
  std::string held = view.spelling;
  if (held.empty() || element.basetype == SPIRType::Struct)
    held = type_to_glsl(element);
  if (view.spelling.empty() && wordTypes.contains(held) && needsMayAlias())
    held.insert(0, "raw_");
  return buffer.addressSpace + " " + held + (view.isReference ? "&" : "*");
}

void StandIn::declareResources(SmallVectorImpl<std::string> &parameters) {
  SmallVector<std::pair<const Resource *, Id>> bound;
  for (const auto &[id, view] : views)
    if (!isBufferArgument(*view.resource) ||
        buffers[view.resource].views.front() == id)
      bound.emplace_back(view.resource, id);
  // In the order of the original's parameters.
  llvm::sort(bound);
  for (auto [resource, id] : bound)
    parameters.push_back(llvm::formatv(
        "{0} {1} [[{2}({3}){4}]]", getParameterType(id), to_name(id),
        resource->kind == ResourceKind::ThreadgroupBuffer
            ? "threadgroup"
            : stringifyEnum(resource->kind),
        resource->slot.value_or(0), gates[resource]));
}

void StandIn::emit_entry_point_declarations() {
  MSLCompiler::emit_entry_point_declarations();
  for (const Buffer &buffer : llvm::make_second_range(buffers)) {
    Id first = buffer.views.front();
    std::string pointer =
        (views[first].isReference ? "&" : "") + to_name(first);
    if (buffer.address)
      statement("ulong ", to_name(buffer.address),
                " = reinterpret_cast<ulong>(", pointer, ");");
    for (Id view : llvm::drop_begin(buffer.views))
      statement(getParameterType(view), " ", to_name(view), " = (",
                getParameterType(view), ")", pointer, ";");
  }
  if (!outputs.empty())
    statement(getStructName("out"), " out = {};");
}

/// SPIRV-Cross has added a parameter for each global that the function uses.
void StandIn::emitCalleePrototype(cross::SPIRFunction &function) {
  add_function_overload(function);
  local_variable_names.clear();
  SmallVector<std::string> parameters;
  for (cross::SPIRFunction::Parameter &parameter : function.arguments) {
    auto &variable = get<SPIRVariable>(parameter.id);
    variable.parameter = &parameter;
    Id named = parameter.alias_global_variable && variable.basevariable
                   ? Id(variable.basevariable)
                   : Id(parameter.id);
    add_local_variable_name(named);
    parameters.push_back(views.contains(named)
                             ? getParameterType(named) + " " + to_name(named)
                             : argument_decl(parameter));
  }
  statement("static ", func_type_decl(get<SPIRType>(function.return_type)), " ",
            to_name(function.self), "(", llvm::join(parameters, ", "), ")");
}

void StandIn::emit_struct_member(const SPIRType &type, uint32_t memberType,
                                 uint32_t index, const std::string &qualifier,
                                 uint32_t offset) {
  ArrayAttr spellings = hints.memberSpellings.lookup(type.self);
  const SPIRType &member = get<SPIRType>(memberType);
  if (!spellings && member.basetype == SPIRType::Double)
    return statement(variable_decl(member, to_member_name(type, index)), ";");
  if (!spellings || index >= spellings.size())
    return MSLCompiler::emit_struct_member(type, memberType, index, qualifier,
                                           offset);
  std::string declaration =
      fillIn(cast<StringAttr>(spellings[index]),
             [&](unsigned, bool) { return to_member_name(type, index); });
  // A struct may have been renamed.
  if (member.basetype == SPIRType::Struct) {
    size_t start =
        declaration.starts_with("alignas(") ? declaration.find(' ') + 1 : 0;
    declaration.replace(start, declaration.find(' ', start) - start,
                        to_name(member.self));
  }
  statement(declaration, ";");
}

std::string StandIn::to_member_reference(uint32_t base, const SPIRType &type,
                                         uint32_t index, bool isResolved) {
  // A view is a plain pointer or reference here, with no block around it.
  return views.contains(base) && has_decoration(type.self, spv::DecorationBlock)
             ? ""
             : MSLCompiler::to_member_reference(base, type, index, isResolved);
}

std::string StandIn::getAddressSpace(Id pointer) {
  SPIRVariable *variable = maybe_get_backing_variable(pointer);
  const Resource *resource = nullptr;
  if (variable && expression_type(pointer).storage !=
                      spv::StorageClassPhysicalStorageBuffer)
    resource = views.lookup(variable->self).resource;
  return resource ? buffers[resource].addressSpace
                  : MSLCompiler::getAddressSpace(pointer);
}

} // namespace mlir::air
