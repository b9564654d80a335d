// Reflection for a module that was read from SPIR-V, from its decorations.
#include "Target/Reflection/ReflectionFile.h"

namespace mlir::air {
namespace {

using spirv::Decoration;
using spirv::StorageClass;

struct Usage {
  bool used = false, read = false, written = false;
};

} // namespace

/// Follows pointers and handles to what is done with them.
static Usage findUsage(ArrayRef<Value> addresses, SymbolTable &symbols) {
  Usage usage;
  llvm::SetVector<Value> reached(llvm::from_range, addresses);
  for (size_t next = 0; next < reached.size(); ++next) {
    for (OpOperand &use : Value(reached[next]).getUses()) {
      Operation *op = use.getOwner();
      spv::Op opcode = getOpcode(op);
      Type result = op->getNumResults() ? op->getResult(0).getType() : Type();
      bool isPointer = isa<spirv::PointerType>(use.get().getType());
      usage.used = true;
      if (auto call = dyn_cast<spirv::FunctionCallOp>(op)) {
        auto callee = symbols.lookup<spirv::FuncOp>(call.getCallee());
        if (callee && use.getOperandNumber() < callee.getNumArguments())
          reached.insert(callee.getArgument(use.getOperandNumber()));
      } else if (result &&
                 (isHandleType(stripArrays(result)) ||
                  (isa<spirv::PointerType>(result) && opcode != spv::OpLoad))) {
        reached.insert(op->getResult(0));
      } else if (opcode == spv::OpStore || opcode == spv::OpAtomicStore ||
                 opcode == spv::OpImageWrite) {
        usage.written = true;
      } else if (opcode != spv::OpArrayLength) {
        usage.read = true;
        usage.written |= isPointer && opcode != spv::OpLoad &&
                         opcode != spv::OpAtomicLoad &&
                         opcode != spv::OpExtInst;
      }
    }
  }
  return usage;
}

/// Adds what one variable says to the resource of its binding. An image and a
/// sampler on one binding are the halves of a combined descriptor.
static void describeResource(spirv::GlobalVariableOp variable,
                             const TypeDescriber &types, Resource &resource) {
  Resource own = types.describeDescriptor(variable);
  bool isFirst = !resource.descriptor;
  bool isSampler = own.kind == ResourceKind::Sampler;
  bool isCombined =
      !isFirst && isSampler != (resource.kind == ResourceKind::Sampler);
  if (isFirst || (isCombined && !isSampler)) {
    MLIRContext *context = variable.getContext();
    Type type = stripArrays(getPointee(variable.getType()));
    std::string typeName = types.getName(type);
    StringRef name = getDebugName(variable);
    auto block = dyn_cast<spirv::StructType>(type);
    if (block && block.hasOffset())
      own.layout = LayoutAttr::get(context, /*size=*/{}, types.getSize(block),
                                   /*type_align=*/{}, types.getMembers(block));
    own.declared = DeclaredAttr::get(context, name.empty() ? typeName : name,
                                     own.layout ? typeName : StringRef());
    own.count = own.count ? own.count : resource.count;
    own.used = resource.used;
    own.read = resource.read;
    own.written = resource.written;
    resource = std::move(own);
  }
  if (isCombined)
    resource.descriptor = Descriptor::CombinedImageSampler;
}

void recordResources(spirv::ModuleOp module) {
  SymbolTable symbols(module);
  DenseMap<StringRef, SmallVector<Value>> addresses;
  module.walk([&](spirv::AddressOfOp address) {
    addresses[address.getVariable()].push_back(address);
  });
  TypeDescriber types(module);
  Reflection reflection;
  // Variables of one kind on one binding are views of one resource.
  std::map<std::tuple<uint32_t, uint32_t, bool, bool>, Attribute> indices;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    Type type = stripArrays(getPointee(variable.getType()));
    auto block = dyn_cast<spirv::StructType>(type);
    if (block && variable.storageClass() == StorageClass::PushConstant)
      reflection.pushConstants = types.getMembers(block);
    if (!variable.getBinding())
      continue;
    bool isStorage = isStorageImage(getImageType(type)) ||
                     isStorageBuffer(variable.getType());
    Attribute &index =
        indices[{variable.getDescriptorSet().value_or(0),
                 *variable.getBinding(), isHandleType(type), isStorage}];
    if (index)
      variable->setAttr(resourceAttrName, index);
    else
      reflection.addResource(variable, {});
    index = variable->getAttr(resourceAttrName);
    Resource &resource = *reflection.findResource(variable);
    describeResource(variable, types, resource);
    Usage usage = findUsage(addresses[variable.getSymName()], symbols);
    resource.used |= usage.used;
    resource.read |= usage.read;
    resource.written |= usage.written;
  }
  reflection.store(module);
}

static Interpolation getInterpolation(Operation *variable) {
  using enum Interpolation;
  if (getDecoration(variable, Decoration::Flat))
    return Flat;
  bool isLinear = bool(getDecoration(variable, Decoration::NoPerspective));
  if (getDecoration(variable, Decoration::Centroid))
    return isLinear ? CentroidNoPerspective : CentroidPerspective;
  if (getDecoration(variable, Decoration::Sample))
    return isLinear ? SampleNoPerspective : SamplePerspective;
  return isLinear ? CenterNoPerspective : CenterPerspective;
}

static ReflectedPort describeStageVariable(spirv::GlobalVariableOp variable,
                                           spirv::ExecutionModel model,
                                           const TypeDescriber &types) {
  Type type = stripArrays(getPointee(variable.getType()));
  ReflectedPort port{.name = getDebugName(variable).str(),
                     .typeName = types.getName(type)};
  if (Type scalar = getElementTypeOrSelf(type); scalar.isIntOrFloat()) {
    port.componentType = getComponentType(scalar);
    port.components =
        scalar == type ? 1 : cast<VectorType>(type).getNumElements();
  }
  if (variable.getBuiltIn() ||
      (isa<spirv::StructType>(type) &&
       isDecoratedThroughout(variable, Decoration::BuiltIn))) {
    port.builtin = llvm::convertToSnakeFromCamelCase(
        variable.getBuiltIn().value_or("PerVertex"));
    return port;
  }
  port.location = variable.getLocation();
  bool isInput = variable.storageClass() == StorageClass::Input;
  if (isInput && model == spirv::ExecutionModel::Vertex) {
    port.kind = "attribute";
  } else if (!isInput && model == spirv::ExecutionModel::Fragment) {
    port.kind = "color";
    port.index = getDecorationNumber(variable, Decoration::Index).value_or(0);
  } else {
    port.kind = "varying";
    port.interpolation = getInterpolation(variable);
  }
  return port;
}

/// Null unless all three axes are specialized, or all have a value.
static GroupSizeAttr describeGroupSize(ArrayRef<Attribute> size,
                                       SymbolTable &symbols) {
  SmallVector<unsigned> values, specIds;
  for (Attribute component : size) {
    auto symbol = dyn_cast<FlatSymbolRefAttr>(component);
    Operation *constant = symbol ? symbols.lookup(symbol.getAttr()) : nullptr;
    if (auto id = constant ? getDecorationNumber(constant, Decoration::SpecId)
                           : std::nullopt)
      specIds.push_back(*id);
    if (std::optional<uint32_t> number = getDefaultNumber(component, symbols))
      values.push_back(*number);
  }
  MLIRContext *context = symbols.getOp()->getContext();
  if (specIds.size() == 3)
    return GroupSizeAttr::get(context, {}, specIds, {});
  if (values.size() == 3)
    return GroupSizeAttr::get(context, values, {}, {});
  return nullptr;
}

static FunctionConstantAttr describeConstant(spirv::SpecConstantOp constant,
                                             unsigned id,
                                             const TypeDescriber &types) {
  Type type = constant.getDefaultValue().getType();
  SpecType specType = type.isF32()                         ? SpecType::F32
                      : type.getIntOrFloatBitWidth() == 64 ? SpecType::U64
                                                           : SpecType::U32;
  return FunctionConstantAttr::get(
      constant.getContext(), getDebugName(constant), id, types.getName(type),
      /*required=*/false, id, specType, /*defined_spec_id=*/{});
}

void describeInterface(spirv::ModuleOp module, spirv::EntryPointOp entry,
                       ReflectionFile &file) {
  SymbolTable symbols(module);
  TypeDescriber types(module);
  ForeignInterface interface{entry.getExecutionModel()};
  for (auto listed : entry.getInterface().getAsRange<SymbolRefAttr>()) {
    auto variable =
        symbols.lookup<spirv::GlobalVariableOp>(listed.getRootReference());
    if (variable && variable.storageClass() == StorageClass::Input)
      file.inputPorts.push_back(
          describeStageVariable(variable, interface.model, types));
    if (variable && variable.storageClass() == StorageClass::Output)
      file.outputPorts.push_back(
          describeStageVariable(variable, interface.model, types));
  }
  for (auto [other, name] : getEntryPoints(module))
    interface.entryPoints.emplace_back(name, other.getExecutionModel());
  file.foreign = std::move(interface);
  for (auto constant : module.getOps<spirv::SpecConstantOp>())
    if (auto id = getDecorationNumber(constant, Decoration::SpecId))
      file.constants.push_back(describeConstant(constant, *id, types));
  file.groupSize = describeGroupSize(findGroupSize(module, entry), symbols);
}

} // namespace mlir::air
