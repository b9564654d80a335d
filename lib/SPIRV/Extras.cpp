#include "SPIRV/ExtraOps.h"

namespace mlir::air {

Value createInst(OpBuilder &builder, Location loc, StringRef opcode, Type type,
                 ValueRange operands, ArrayRef<uint32_t> literals) {
  DenseI32ArrayAttr words;
  if (!literals.empty())
    words = builder.getDenseI32ArrayAttr(SmallVector<int32_t>(literals));
  return InstOp::create(builder, loc, type, builder.getStringAttr(opcode),
                        operands, words, StringAttr())
      .getResult();
}

Value createGLInst(OpBuilder &builder, Location loc, StringRef name, Type type,
                   ValueRange operands) {
  return createInst(builder, loc, ("GL." + name).str(), type, operands);
}

Type getOpaqueType(MLIRContext *context, const grammar::Instruction &type) {
  return spirv::StructType::getEmpty(context,
                                     type.name.drop_front(strlen("OpType")));
}

const grammar::Instruction *getOpaqueInstruction(Type type) {
  auto standIn = dyn_cast<spirv::StructType>(type);
  if (!standIn || !standIn.isIdentified() || standIn.getNumElements() != 0)
    return nullptr;
  return grammar::findInstruction(("OpType" + standIn.getIdentifier()).str());
}

Type getSamplerType(MLIRContext *context) {
  return getOpaqueType(context, *grammar::findInstruction(spv::OpTypeSampler));
}

static StringRef getAttrName(spirv::Decoration decoration) {
  return grammar::getDecorationAttrName(uint32_t(decoration));
}

void decorate(Operation *op, spirv::Decoration decoration, Attribute value) {
  op->setAttr(getAttrName(decoration),
              value ? value : UnitAttr::get(op->getContext()));
}

void decorate(Operation *op, spirv::Decoration decoration, uint32_t value) {
  decorate(op, decoration, Builder(op).getI32IntegerAttr(value));
}

void decorateParameter(Operation *function, unsigned index,
                       spirv::Decoration decoration) {
  auto func = cast<spirv::FuncOp>(function);
  NamedAttrList all(
      func.getArgAttrOfType<DictionaryAttr>(index, decorationsAttrName));
  all.set(getAttrName(decoration), UnitAttr::get(func.getContext()));
  func.setArgAttr(index, decorationsAttrName,
                  all.getDictionary(func.getContext()));
}

Attribute getDecoration(Operation *op, spirv::Decoration decoration) {
  return op->getAttr(getAttrName(decoration));
}

void setInitializer(Operation *globalVariable, Attribute value) {
  globalVariable->setAttr(initializerAttrName, value);
}

Operation *createSpecOp(OpBuilder &builder, Location loc, StringRef name,
                        StringRef opcode, Type type,
                        ArrayRef<Attribute> operands) {
  SmallVector<Attribute> arguments = {builder.getDenseI32ArrayAttr(
      {int32_t(grammar::findInstruction(opcode)->opcode)})};
  llvm::append_range(arguments, operands);
  return GlobalInstOp::create(builder, loc, name, "OpSpecConstantOp",
                              builder.getArrayAttr(arguments),
                              TypeAttr::get(type));
}

Operation *createWorkgroupSize(OpBuilder &builder, Location loc, StringRef name,
                               ArrayRef<Attribute> components) {
  Operation *size = spirv::SpecConstantCompositeOp::create(
      builder, loc, VectorType::get(3, builder.getI32Type()), name,
      builder.getArrayAttr(components));
  // Upstream's op prints no decorations, so the module names it.
  size->getParentOp()->setAttr(workgroupSizeAttrName,
                               builder.getStringAttr(name));
  return size;
}

Value createReference(OpBuilder &builder, Location loc, Operation *symbol) {
  auto name = FlatSymbolRefAttr::get(SymbolTable::getSymbolName(symbol));
  if (auto variable = dyn_cast<spirv::GlobalVariableOp>(symbol))
    return spirv::AddressOfOp::create(builder, loc, variable.getType(), name);
  if (auto constant = dyn_cast<spirv::SpecConstantOp>(symbol))
    return spirv::ReferenceOfOp::create(
        builder, loc, constant.getDefaultValue().getType(), name);
  if (auto composite = dyn_cast<spirv::SpecConstantCompositeOp>(symbol))
    return spirv::ReferenceOfOp::create(builder, loc, composite.getType(),
                                        name);
  auto global = dyn_cast<GlobalInstOp>(symbol);
  Type none = builder.getNoneType();
  return ValueOfOp::create(
      builder, loc, global ? global.getType().value_or(none) : none, name);
}

spirv::ArrayType getSpecArrayType(Operation *spirvModule, Type element,
                                  FlatSymbolRefAttr length, unsigned stride) {
  SmallVector<Attribute> lengths;
  if (auto known = spirvModule->getAttrOfType<ArrayAttr>(arrayLengthsAttrName))
    lengths.assign(known.begin(), known.end());
  unsigned index = llvm::find(lengths, length) - lengths.begin();
  if (index == lengths.size()) {
    lengths.push_back(length);
    spirvModule->setAttr(arrayLengthsAttrName,
                         ArrayAttr::get(length.getContext(), lengths));
  }
  return spirv::ArrayType::get(element, firstSpecLength + index, stride);
}

FlatSymbolRefAttr getSpecLength(Operation *spirvModule, spirv::ArrayType type) {
  if (type.getNumElements() < firstSpecLength)
    return {};
  unsigned index = type.getNumElements() - firstSpecLength;
  auto lengths = spirvModule->getAttrOfType<ArrayAttr>(arrayLengthsAttrName);
  if (!lengths || index >= lengths.size())
    return {};
  return dyn_cast<FlatSymbolRefAttr>(lengths[index]);
}

} // namespace mlir::air
