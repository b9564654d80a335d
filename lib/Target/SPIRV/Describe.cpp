// Reflection for a module that was read from SPIR-V, from its decorations.
#include "Target/SPIRV/Reflect.h"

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
                             const TypeDescriber &types,
                             json::Object &resource) {
  json::Object own = types.describeDescriptor(variable);
  bool isSampler = own.getString("kind") == "sampler";
  bool isCombined = !resource.empty() &&
                    isSampler != (resource.getString("kind") == "sampler");
  if (resource.empty() || (isCombined && !isSampler)) {
    for (auto &[key, value] : own)
      resource[key] = std::move(value);
    Type type = stripArrays(getPointee(variable.getType()));
    StringRef name = getDebugName(variable);
    resource["name"] = name.empty() ? types.getName(type) : toUTF8(name);
    if (auto block = dyn_cast<spirv::StructType>(type);
        block && block.hasOffset()) {
      resource["type_name"] = types.getName(block);
      resource["type_size"] = types.getSize(block);
      resource["members"] = types.getMembers(block);
    }
  }
  if (isCombined)
    resource["descriptor"] = "combined_image_sampler";
}

void recordResources(spirv::ModuleOp module) {
  SymbolTable symbols(module);
  DenseMap<StringRef, SmallVector<Value>> addresses;
  module.walk([&](spirv::AddressOfOp address) {
    addresses[address.getVariable()].push_back(address);
  });
  TypeDescriber types(module);
  json::Object reflection{{"resources", json::Array()},
                          {"push_constants", json::Array()}};
  // Variables of one kind on one binding are views of one resource.
  std::map<std::tuple<uint32_t, uint32_t, bool, bool>, Attribute> indices;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    Type type = stripArrays(getPointee(variable.getType()));
    auto block = dyn_cast<spirv::StructType>(type);
    if (block && variable.storageClass() == StorageClass::PushConstant)
      reflection["push_constants"] = types.getMembers(block);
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
      addResource(reflection, variable, {});
    index = variable->getAttr(resourceAttrName);
    json::Object &resource = *findResource(reflection, variable);
    describeResource(variable, types, resource);
    Usage usage = findUsage(addresses[variable.getSymName()], symbols);
    for (auto [key, flag] : {std::pair("used", usage.used),
                             {"read", usage.read},
                             {"written", usage.written}})
      resource[key] = flag || resource.getBoolean(key).value_or(false);
  }
  setReflection(module, std::move(reflection));
}

static std::string getStageName(spirv::ExecutionModel model) {
  if (model == spirv::ExecutionModel::GLCompute)
    return "kernel";
  return llvm::convertToSnakeFromCamelCase(
      spirv::stringifyExecutionModel(model));
}

static std::string getInterpolation(Operation *variable) {
  if (getDecoration(variable, Decoration::Flat))
    return "flat";
  std::string place = getDecoration(variable, Decoration::Centroid) ? "centroid"
                      : getDecoration(variable, Decoration::Sample) ? "sample"
                                                                    : "center";
  return place + (getDecoration(variable, Decoration::NoPerspective)
                      ? "_no_perspective"
                      : "_perspective");
}

static json::Object describeStageVariable(spirv::GlobalVariableOp variable,
                                          spirv::ExecutionModel model,
                                          const TypeDescriber &types) {
  Type type = stripArrays(getPointee(variable.getType()));
  json::Object object{{"name", toUTF8(getDebugName(variable))},
                      {"type_name", types.getName(type)}};
  if (Type scalar = getElementTypeOrSelf(type); scalar.isIntOrFloat()) {
    object["component_type"] = getComponentName(scalar);
    object["components"] =
        scalar == type ? 1 : cast<VectorType>(type).getNumElements();
  }
  auto block = dyn_cast<spirv::StructType>(type);
  if (variable.getBuiltIn() ||
      (block && isDecoratedThroughout(variable, Decoration::BuiltIn))) {
    object["kind"] = "builtin";
    object["builtin"] = llvm::convertToSnakeFromCamelCase(
        variable.getBuiltIn().value_or("PerVertex"));
    return object;
  }
  if (variable.getLocation())
    object["location"] = *variable.getLocation();
  bool isInput = variable.storageClass() == StorageClass::Input;
  if (isInput && model == spirv::ExecutionModel::Vertex) {
    object["kind"] = "attribute";
  } else if (!isInput && model == spirv::ExecutionModel::Fragment) {
    object["kind"] = "color";
    object["index"] =
        getDecorationNumber(variable, Decoration::Index).value_or(0);
  } else {
    object["kind"] = "varying";
    object["interpolation"] = getInterpolation(variable);
  }
  return object;
}

static json::Object describeGroupSize(ArrayRef<Attribute> size,
                                      SymbolTable &symbols) {
  json::Array values, specIds;
  for (Attribute component : size) {
    auto symbol = dyn_cast<FlatSymbolRefAttr>(component);
    Operation *constant = symbol ? symbols.lookup(symbol.getAttr()) : nullptr;
    if (auto id = constant ? getDecorationNumber(constant, Decoration::SpecId)
                           : std::nullopt)
      specIds.push_back(*id);
    if (std::optional<uint32_t> number = getDefaultNumber(component, symbols))
      values.push_back(*number);
  }
  if (specIds.size() == 3)
    return json::Object{{"spec_ids", std::move(specIds)}};
  if (values.size() == 3)
    return json::Object{{"fixed", std::move(values)}};
  return {};
}

void describeInterface(spirv::ModuleOp module, spirv::EntryPointOp entry,
                       json::Object &reflection) {
  SymbolTable symbols(module);
  TypeDescriber types(module);
  reflection["stage"] = getStageName(entry.getExecutionModel());

  json::Array inputs, outputs, constants, entryPoints;
  for (auto listed : entry.getInterface().getAsRange<SymbolRefAttr>()) {
    auto variable =
        symbols.lookup<spirv::GlobalVariableOp>(listed.getRootReference());
    if (variable && (variable.storageClass() == StorageClass::Input ||
                     variable.storageClass() == StorageClass::Output))
      (variable.storageClass() == StorageClass::Input ? inputs : outputs)
          .push_back(describeStageVariable(variable, entry.getExecutionModel(),
                                           types));
  }
  for (auto constant : module.getOps<spirv::SpecConstantOp>()) {
    Type type = constant.getDefaultValue().getType();
    if (auto id = getDecorationNumber(constant, Decoration::SpecId))
      constants.push_back(json::Object{
          {"name", toUTF8(getDebugName(constant))},
          {"index", *id},
          {"type_name", types.getName(type)},
          {"required", false},
          {"spec_ids", json::Array{*id}},
          {"spec_type", type.isF32()                         ? "f32"
                        : type.getIntOrFloatBitWidth() == 64 ? "u64"
                                                             : "u32"}});
  }
  for (auto [other, name] : getEntryPoints(module))
    entryPoints.push_back(
        json::Object{{"name", toUTF8(name)},
                     {"stage", getStageName(other.getExecutionModel())}});
  reflection["inputs"] = std::move(inputs);
  reflection["outputs"] = std::move(outputs);
  reflection["constants"] = std::move(constants);
  reflection["entry_points"] = std::move(entryPoints);
  json::Object size = describeGroupSize(findGroupSize(module, entry), symbols);
  if (!size.empty())
    reflection["group_size"] = std::move(size);
}

} // namespace mlir::air
