#include "Conversion/Patterns/Pattern.h"
#include "SPIRV/ExtraOps.h"

namespace mlir::air {

std::optional<int64_t> matchConvertedInteger(Value value) {
  if (auto constant = value.getDefiningOp<spirv::ConstantOp>())
    if (auto integer = dyn_cast<IntegerAttr>(constant.getValue()))
      return integer.getValue().getSExtValue();
  return std::nullopt;
}

Value SPIRVEmitter::emit(OperationName name, Type type, ValueRange operands,
                         ArrayRef<NamedAttribute> attributes) {
  return create(OperationState(loc, name, operands, type, attributes))
      ->getResult(0);
}

Value SPIRVEmitter::reference(ArrayRef<Operation *> symbols) {
  return compose(llvm::map_to_vector(symbols, [&](Operation *symbol) {
    return createReference(*this, loc, symbol);
  }));
}

Value SPIRVEmitter::select(Value condition, Value ifTrue, Value ifFalse) {
  // Before SPIR-V 1.4 each lane needs its own condition.
  unsigned lanes = getLanes(ifTrue.getType());
  if (getLanes(condition.getType()) != lanes)
    condition = compose(SmallVector<Value>(lanes, condition));
  return emit<spirv::SelectOp>(ifTrue.getType(), {condition, ifTrue, ifFalse});
}

Value SPIRVEmitter::bitcast(Value value, Type element) {
  Type type = withElement(value.getType(), element);
  return type == value.getType() ? value : emit<spirv::BitcastOp>(type, value);
}

Value SPIRVEmitter::narrow(Value value, Type element) {
  Type type = withElement(value.getType(), element);
  Operation *op = value.getDefiningOp();
  if (type == value.getType())
    return value;
  if (isa_and_nonnull<spirv::FConvertOp, spirv::UConvertOp, spirv::SConvertOp>(
          op) &&
      op->getOperand(0).getType() == type)
    return op->getOperand(0);
  return element.isInteger() ? emit<spirv::UConvertOp>(type, value)
                             : emit<spirv::FConvertOp>(type, value);
}

Value SPIRVEmitter::widen(Value value, Type element, bool isSigned) {
  Type type = withElement(value.getType(), element);
  if (type == value.getType())
    return value;
  return !element.isInteger() ? emit<spirv::FConvertOp>(type, value)
         : isSigned           ? emit<spirv::SConvertOp>(type, value)
                              : emit<spirv::UConvertOp>(type, value);
}

Value SPIRVEmitter::callMetal(StringRef spelling, Type type, ValueRange inputs,
                              bool isPure, unsigned since) {
  return MetalOp::create(*this, loc, type, spelling, inputs, isPure,
                         since ? getI32IntegerAttr(since) : nullptr)
      .getResult();
}

Value SPIRVEmitter::extract(Value composite, unsigned lane) {
  auto type = dyn_cast<spirv::CompositeType>(composite.getType());
  if (!type)
    return composite;
  if (auto parts = composite.getDefiningOp<spirv::CompositeConstructOp>();
      parts && parts.getNumOperands() == type.getNumElements())
    return parts.getOperand(lane);
  if (auto known = composite.getDefiningOp<spirv::ConstantOp>())
    if (auto lanes = dyn_cast<ArrayAttr>(known.getValue()))
      return module.getConstant(cast<TypedAttr>(lanes[lane]));
  return spirv::CompositeExtractOp::create(*this, loc, composite,
                                           int32_t(lane));
}

Value SPIRVEmitter::compose(ValueRange lanes) {
  if (lanes.size() == 1)
    return lanes[0];
  Type element = lanes[0].getType();
  return emit<spirv::CompositeConstructOp>(
      lanes.size() > maxVectorLanes
          ? spirv::ArrayType::get(element, lanes.size())
          : withLanes(element, lanes.size()),
      lanes);
}

Value SPIRVEmitter::resize(Value vector, unsigned lanes) {
  unsigned given = getLanes(vector.getType());
  if (given == lanes)
    return vector;
  SmallVector<Value> parts;
  for (unsigned lane : llvm::seq(lanes))
    parts.push_back(lane < given ? extract(vector, lane)
                                 : constant(getElementTypeOrSelf(vector), 0));
  return compose(parts);
}

Value SPIRVEmitter::atomic(Combine kind, Value pointer, ValueRange inputs,
                           spirv::Scope scope) {
  Type type = getPointeeType(pointer);
  auto update = [&](OperationName name,
                    ArrayRef<StringRef> semantics = {"semantics"}) {
    SmallVector<Value> operands{pointer};
    llvm::append_range(operands, inputs);
    NamedAttrList attributes;
    attributes.append("memory_scope", getAttr<spirv::ScopeAttr>(scope));
    for (StringRef key : semantics)
      attributes.append(key, getAttr<spirv::MemorySemanticsAttr>(
                                 spirv::MemorySemantics::None));
    return emit(name, type, operands, attributes);
  };
  switch (kind) {
  case Combine::Load:
    return inst("OpAtomicLoad", type, {pointer, i32(int(scope)), i32(0)});
  case Combine::Store:
    inst("OpAtomicStore", nullptr,
         {pointer, i32(int(scope)), i32(0), inputs[0]});
    return inputs[0];
  case Combine::Add:
    return update(type.isF32() ? getName<spirv::EXTAtomicFAddOp>()
                               : getName<spirv::AtomicIAddOp>());
  case Combine::Sub:
    return update(getName<spirv::AtomicISubOp>());
  case Combine::And:
    return update(getName<spirv::AtomicAndOp>());
  case Combine::Or:
    return update(getName<spirv::AtomicOrOp>());
  case Combine::Xor:
    return update(getName<spirv::AtomicXorOp>());
  case Combine::Min:
    return update(getName<spirv::AtomicSMinOp>());
  case Combine::Max:
    return update(getName<spirv::AtomicSMaxOp>());
  case Combine::UMin:
    return update(getName<spirv::AtomicUMinOp>());
  case Combine::UMax:
    return update(getName<spirv::AtomicUMaxOp>());
  case Combine::Exchange:
    return update(getName<spirv::AtomicExchangeOp>());
  case Combine::CompareExchange:
    return update(getName<spirv::AtomicCompareExchangeOp>(),
                  {"equal_semantics", "unequal_semantics"});
  case Combine::Mul:
    break;
  }
  llvm_unreachable("no atomic multiplies");
}

SmallVector<Value> remap(ConversionPatternRewriter &rewriter,
                         ValueRange values) {
  SmallVector<Value> converted;
  [[maybe_unused]] LogicalResult result =
      rewriter.getRemappedValues(values, converted);
  assert(succeeded(result) && "their types have conversions");
  return converted;
}

} // namespace mlir::air
