#include "AirDialect/Conversion/Module/ModuleBuilder.h"
#include "AirDialect/Dialect/Memory.h"
#include "Conversion/Module/Closures.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace mlir::air {

static spirv::ExecutionModel getExecutionModel(Stage stage) {
  switch (stage) {
  case Stage::Kernel:
    return spirv::ExecutionModel::GLCompute;
  case Stage::Vertex:
    return spirv::ExecutionModel::Vertex;
  case Stage::Fragment:
    return spirv::ExecutionModel::Fragment;
  case Stage::Object:
    return spirv::ExecutionModel::TaskEXT;
  case Stage::Mesh:
    return spirv::ExecutionModel::MeshEXT;
  case Stage::Control:
    return spirv::ExecutionModel::TessellationControl;
  case Stage::Evaluation:
    return spirv::ExecutionModel::TessellationEvaluation;
  }
  llvm_unreachable("unknown stage");
}

Type standInForBFloats(Type type) {
  return getElementTypeOrSelf(type).isBF16()
             ? withElement(type, Float64Type::get(type.getContext()))
             : type;
}

TypedAttr standInForBFloats(TypedAttr value) {
  if (!getElementTypeOrSelf(value.getType()).isBF16())
    return value;
  Type wide = Float64Type::get(value.getContext());
  auto widen = [](APFloat number) {
    bool losesInfo = false;
    number.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven,
                   &losesInfo);
    return number;
  };
  if (auto scalar = dyn_cast<FloatAttr>(value))
    return FloatAttr::get(wide, widen(scalar.getValue()));
  return DenseElementsAttr::get(
      cast<ShapedType>(value.getType()).clone(wide),
      llvm::map_to_vector(cast<DenseElementsAttr>(value).getValues<APFloat>(),
                          widen));
}

ModuleBuilder::ModuleBuilder(EntryOp entry, const Options &options)
    : entry(entry), options(options),
      threadgroupGranule(getThreadgroupGranule(entry)),
      reflection{.name = entry.getSymName().str(),
                 .stage = entry.getStage(),
                 .effect = entry.getEffect(),
                 .tensorLayout = entry.getTensorLayout(),
                 .mesh = entry.getMeshAttr(),
                 .patch = entry.getPatchAttr(),
                 .payloadSize = entry.getPayloadSize()} {
  if (ArrayAttr names = entry.getIntersectionFunctionsAttr())
    llvm::append_range(reflection.intersectionFunctions,
                       names.getAsRange<StringAttr>());
  OpBuilder builder(entry);
  Location loc = entry.getLoc();
  auto created =
      spirv::ModuleOp::create(builder, loc, spirv::AddressingModel::Logical,
                              spirv::MemoryModel::GLSL450);
  builder.setInsertionPointToEnd(created.getBody());
  StringRef name =
      options.has(Capability::MetalInterface) ? entry.getSymName() : "main";
  symbols.try_emplace(name, 0);
  auto main = spirv::FuncOp::create(builder, loc, name,
                                    builder.getFunctionType({}, {}));
  spirv::EntryPointOp::create(builder, loc, getExecutionModel(entry.getStage()),
                              main, ArrayRef<Attribute>());
  module = created;
  function = main;
}

std::string ModuleBuilder::makeSymbol(StringRef name) {
  std::string symbol = name.empty() ? "unnamed" : name.take_front(200).str();
  for (char &character : symbol)
    if (!llvm::isAlnum(character))
      character = '_';
  std::string candidate = symbol;
  while (!symbols.try_emplace(candidate, 0).second)
    candidate = symbol + "_" + std::to_string(++symbols[symbol]);
  return candidate;
}

Operation *ModuleBuilder::addGlobal(StringRef name, Type type,
                                    spirv::StorageClass storage) {
  OpBuilder builder = atModuleLevel();
  return spirv::GlobalVariableOp::create(builder, entry.getLoc(),
                                         spirv::PointerType::get(type, storage),
                                         makeSymbol(name), FlatSymbolRefAttr());
}

Value ModuleBuilder::addLocal(Location loc, Type type) {
  OpBuilder builder = atTop();
  return spirv::VariableOp::create(
      builder, loc,
      spirv::PointerType::get(type, spirv::StorageClass::Function),
      spirv::StorageClass::Function, nullptr);
}

void ModuleBuilder::addMode(spirv::ExecutionMode mode,
                            ArrayRef<int32_t> values) {
  OpBuilder builder = OpBuilder::atBlockEnd(function->getBlock());
  spirv::ExecutionModeOp::create(builder, entry.getLoc(),
                                 cast<spirv::FuncOp>(function), mode, values);
}

void ModuleBuilder::useDeviceAddresses() {
  cast<spirv::ModuleOp>(module).setAddressingModel(
      spirv::AddressingModel::PhysicalStorageBuffer64);
}

Value ModuleBuilder::getPointer(Operation *global) {
  Value &pointer = pointers[global];
  if (!pointer) {
    OpBuilder builder = atTop();
    pointer = createReference(builder, entry.getLoc(), global);
  }
  return pointer;
}

Value ModuleBuilder::getConstant(TypedAttr value) {
  value = standInForBFloats(value);
  Value &constant = constants[value];
  if (constant)
    return constant;
  OpBuilder builder = atTop();
  Type type = value.getType();
  Attribute content = value;
  if (getLanes(type) > maxVectorLanes) {
    type = spirv::ArrayType::get(getElementTypeOrSelf(type), getLanes(type));
    content = builder.getArrayAttr(
        llvm::to_vector(cast<ElementsAttr>(value).getValues<Attribute>()));
  }
  constant = spirv::ConstantOp::create(builder, entry.getLoc(), type, content);
  return constant;
}

Value ModuleBuilder::getConstant(Type type, int64_t number) {
  Value &constant = numbers[{type, number}];
  if (constant)
    return constant;
  Type element = getElementTypeOrSelf(type);
  TypedAttr value;
  if (isa<FloatType>(element))
    value = FloatAttr::get(element, double(number));
  else
    value = IntegerAttr::get(
        element, APInt(64, number, /*isSigned=*/true).trunc(getBits(element)));
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, Attribute(value));
  constant = getConstant(value);
  return constant;
}

LogicalResult ModuleBuilder::finish() {
  ReflectionAttr checked = reflection.getChecked(entry.getLoc());
  if (!checked)
    return failure();
  module->setAttr(reflectionAttrName, checked);
  liftFunctions(entry, function);
  entry.front().eraseArguments(0, entry.getNumArguments());
  function->getRegion(0).takeBody(entry.getBody());
  entry.erase();
  return success();
}

} // namespace mlir::air
