// Computes what a driver would as it makes a pipeline. An operation on vectors
// is the scalar one in each lane:
//
//   OpSpecConstantOp IMul <2, 3>, <4, 4>   =>   <8, 12>
#include "Transforms/Utils/SPIRV/SpecOperations.h"
#include "AirDialect/SPIRV/Instructions.h"

namespace mlir::air {

/// An operation with one operand ignores `b`.
static std::optional<APInt> evaluateScalar(spv::Op opcode, const APInt &a,
                                           const APInt &b, unsigned width) {
  auto flag = [](bool value) { return APInt(1, value); };
  switch (opcode) {
  case spv::OpUConvert:
    return a.zextOrTrunc(width);
  case spv::OpSConvert:
    return a.sextOrTrunc(width);
  case spv::OpShiftLeftLogical:
    return a.shl(b);
  case spv::OpShiftRightLogical:
    return a.lshr(b);
  case spv::OpShiftRightArithmetic:
    return a.ashr(b);
  default:
    if (a.getBitWidth() != b.getBitWidth())
      return std::nullopt;
  }
  // Division by zero is undefined; --guard-division divides by one too.
  APInt divisor = b.isZero() ? APInt(b.getBitWidth(), 1) : b;
  // clang-format off
  switch (opcode) {
  case spv::OpSNegate: return -a;
  case spv::OpNot: case spv::OpLogicalNot: return ~a;
  case spv::OpIAdd: return a + b;
  case spv::OpISub: return a - b;
  case spv::OpIMul: return a * b;
  case spv::OpUDiv: return a.udiv(divisor);
  case spv::OpSDiv: return a.sdiv(divisor);
  case spv::OpUMod: return a.urem(divisor);
  case spv::OpSRem: return a.srem(divisor);
  case spv::OpSMod:
    return a - divisor * llvm::APIntOps::RoundingSDiv(a, divisor, APInt::Rounding::DOWN);
  case spv::OpBitwiseAnd: case spv::OpLogicalAnd: return a & b;
  case spv::OpBitwiseOr: case spv::OpLogicalOr: return a | b;
  case spv::OpBitwiseXor: return a ^ b;
  case spv::OpIEqual: case spv::OpLogicalEqual: return flag(a == b);
  case spv::OpINotEqual: case spv::OpLogicalNotEqual: return flag(a != b);
  case spv::OpULessThan: return flag(a.ult(b));
  case spv::OpSLessThan: return flag(a.slt(b));
  case spv::OpULessThanEqual: return flag(a.ule(b));
  case spv::OpSLessThanEqual: return flag(a.sle(b));
  case spv::OpUGreaterThan: return flag(a.ugt(b));
  case spv::OpSGreaterThan: return flag(a.sgt(b));
  case spv::OpUGreaterThanEqual: return flag(a.uge(b));
  case spv::OpSGreaterThanEqual: return flag(a.sge(b));
  default: return std::nullopt;
  }
  // clang-format on
}

/// Null unless each lane is a value of the vector's element type.
static TypedAttr getVector(VectorType type, ArrayRef<Attribute> lanes) {
  auto fits = [&](Attribute lane) {
    auto value = dyn_cast_or_null<TypedAttr>(lane);
    return value && value.getType() == type.getElementType();
  };
  if (int64_t(lanes.size()) != type.getNumElements() ||
      !llvm::all_of(lanes, fits))
    return {};
  return DenseElementsAttr::get(type, lanes);
}

/// OpVectorShuffle and OpCompositeInsert, which pick lanes by their literals.
static TypedAttr evaluateRearrangement(spv::Op opcode,
                                       ArrayRef<Attribute> operands,
                                       VectorType type) {
  SmallVector<Attribute> inputs;
  SmallVector<uint32_t> literals;
  for (Attribute operand : operands)
    if (auto words = dyn_cast<DenseI32ArrayAttr>(operand))
      llvm::append_range(literals, words.asArrayRef());
    else if (auto vector = dyn_cast<DenseElementsAttr>(operand))
      llvm::append_range(inputs, vector.getValues<Attribute>());
    else
      inputs.push_back(operand);
  if (inputs.empty() || literals.empty())
    return {};

  SmallVector<Attribute> lanes;
  if (opcode == spv::OpVectorShuffle) {
    // A lane that is out of range is undefined, so any value will do.
    for (uint32_t index : literals)
      lanes.push_back(inputs[index < inputs.size() ? index : 0]);
  } else {
    lanes.assign(inputs.begin() + 1, inputs.end());
    if (literals[0] < lanes.size())
      lanes[literals[0]] = inputs.front();
  }
  return getVector(type, lanes);
}

static TypedAttr evaluateVector(spv::Op opcode, ArrayRef<Attribute> arguments,
                                VectorType type) {
  if (!llvm::all_of(arguments,
                    llvm::IsaPred<DenseI32ArrayAttr, DenseElementsAttr,
                                  IntegerAttr, FloatAttr>))
    return {};
  if (opcode == spv::OpVectorShuffle || opcode == spv::OpCompositeInsert)
    return evaluateRearrangement(opcode, arguments.drop_front(), type);
  SmallVector<Attribute> lanes;
  for (unsigned lane : llvm::seq<unsigned>(type.getNumElements())) {
    SmallVector<Attribute> scalars(arguments);
    for (Attribute &argument : scalars)
      if (auto vector = dyn_cast<DenseElementsAttr>(argument);
          vector && lane < vector.size())
        argument = vector.getValues<Attribute>()[lane];
    lanes.push_back(evaluateSpecOperation(scalars, type.getElementType()));
  }
  return getVector(type, lanes);
}

TypedAttr evaluateSpecOperation(ArrayRef<Attribute> arguments, Type type) {
  auto getLiteral = [&](unsigned index) -> std::optional<uint32_t> {
    auto words = dyn_cast<DenseI32ArrayAttr>(arguments[index]);
    return words && !words.empty() ? std::optional(words[0]) : std::nullopt;
  };
  if (arguments.size() < 2 || !getLiteral(0))
    return {};
  auto opcode = spv::Op(*getLiteral(0));
  if (auto lanes = dyn_cast<VectorType>(type))
    return evaluateVector(opcode, arguments, lanes);
  auto vector = dyn_cast<DenseElementsAttr>(arguments[1]);
  if (opcode == spv::OpCompositeExtract && vector && arguments.size() == 3 &&
      getLiteral(2).value_or(-1) < vector.size())
    return cast<TypedAttr>(vector.getValues<Attribute>()[*getLiteral(2)]);
  auto first = dyn_cast<IntegerAttr>(arguments[1]);
  if (first && opcode == spv::OpSelect && arguments.size() == 4)
    return dyn_cast<TypedAttr>(arguments[first.getValue().isZero() ? 3 : 2]);
  auto last = dyn_cast<IntegerAttr>(arguments.back());
  if (!first || !last || !type.isInteger())
    return {};
  unsigned width = type.getIntOrFloatBitWidth();
  std::optional<APInt> result =
      evaluateScalar(opcode, first.getValue(), last.getValue(), width);
  return result && result->getBitWidth() == width
             ? IntegerAttr::get(type, *result)
             : nullptr;
}

/// `compute` gives the value of a symbol.
static Value createInstruction(OpBuilder &builder, GlobalInstOp operation,
                               function_ref<Value(FlatSymbolRefAttr)> compute) {
  Location loc = operation.getLoc();
  SmallVector<Value> operands;
  SmallVector<uint32_t> literals;
  for (Attribute argument : operation.getArguments())
    if (auto words = dyn_cast<DenseI32ArrayAttr>(argument))
      llvm::append_range(literals, words.asArrayRef());
    else if (auto symbol = dyn_cast<FlatSymbolRefAttr>(argument))
      operands.push_back(compute(symbol));
    else
      operands.push_back(spirv::ConstantOp::create(
          builder, loc, cast<TypedAttr>(argument).getType(), argument));
  return createInst(
      builder, loc, grammar::findInstruction(spv::Op(literals[0]))->name,
      *operation.getType(), operands, ArrayRef(literals).drop_front());
}

void computeSpecOperations(spirv::ModuleOp module) {
  auto operations =
      llvm::filter_to_vector(module.getOps<GlobalInstOp>(), [](Operation *op) {
        return getOpcode(op) == spv::OpSpecConstantOp;
      });
  if (operations.empty())
    return;
  SymbolTable symbols(module);
  for (auto function : module.getOps<spirv::FuncOp>()) {
    SmallVector<Operation *> references;
    llvm::SetVector<Operation *> needed;
    auto need = [&](Attribute symbol) {
      auto name = dyn_cast_or_null<FlatSymbolRefAttr>(symbol);
      Operation *named = name ? symbols.lookup(name.getAttr()) : nullptr;
      return getOpcode(named) == spv::OpSpecConstantOp &&
             (needed.insert(named), true);
    };
    function.walk([&](Operation *op) {
      if (need(getReferencedSymbol(op)))
        references.push_back(op);
    });
    if (references.empty())
      continue;
    for (size_t next = 0; next < needed.size(); ++next)
      llvm::for_each(cast<GlobalInstOp>(needed[next]).getArguments(), need);
    SmallVector<Operation *> ordered = needed.takeVector();
    llvm::sort(ordered, [](auto *a, auto *b) { return a->isBeforeInBlock(b); });

    auto builder = OpBuilder::atBlockBegin(&function.front());
    DenseMap<Operation *, Value> values;
    auto compute = [&](FlatSymbolRefAttr symbol) {
      Operation *named = symbols.lookup(symbol.getAttr());
      Value known = values.lookup(named);
      return known ? known : createReference(builder, named->getLoc(), named);
    };
    for (Operation *operation : ordered) {
      Value value =
          createInstruction(builder, cast<GlobalInstOp>(operation), compute);
      values[operation] = value;
    }
    for (Operation *reference : references) {
      reference->getResult(0).replaceAllUsesWith(
          compute(getReferencedSymbol(reference)));
      reference->erase();
    }
  }
  DenseSet<Attribute> named;
  for (Operation &op : *module.getBody())
    if (getOpcode(&op) != spv::OpSpecConstantOp)
      op.getAttrDictionary().walk(
          [&](FlatSymbolRefAttr symbol) { named.insert(symbol); });
  if (auto lengths = module->getAttrOfType<ArrayAttr>(arrayLengthsAttrName))
    named.insert_range(lengths);
  for (GlobalInstOp operation : llvm::reverse(operations))
    if (named.contains(FlatSymbolRefAttr::get(operation.getSymNameAttr())))
      named.insert_range(operation.getArguments());
    else
      operation.erase();
}

} // namespace mlir::air
