#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "Transforms/Utils/SPIRV/WebGPUInterface.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITINSTRUCTIONSTOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

namespace {

/// Builds an op's replacement, in front of it.
class Expander {
public:
  Expander(spirv::ModuleOp module, Operation *op)
      : module(module), op(op), builder(op), loc(op->getLoc()) {}
  void run();

private:
  Value build(StringRef opcode, ValueRange operands, Type type = {}) {
    return createInst(builder, loc, opcode, type ? type : operands[0].getType(),
                      operands);
  }
  Value constant(Value like, uint64_t value) {
    return createConstantInt(builder, loc, like.getType(), value);
  }
  Value buildPair(Value first, Value second) {
    return build("OpCompositeConstruct", {first, second},
                 op->getResultTypes()[0]);
  }
  Value buildIsBelow(Value a, Value b);
  Value buildHighProduct(Value a, Value b, bool isSigned);
  Value buildModulo(Value a, Value b);
  Value buildCopy(Value value, Type type);
  Value buildFractionAndExponent(Value x);
  Value buildTwoResults(Value first, Value second);
  void buildDiscard();
  Value buildFromBits(Attribute constant);
  Value buildFetchWithoutOffset();
  Value buildReplacement(spv::Op opcode);

  spirv::ModuleOp module;
  Operation *op;
  OpBuilder builder;
  Location loc;
};

} // namespace

/// One where `a < b`, and zero elsewhere.
Value Expander::buildIsBelow(Value a, Value b) {
  Type flags = builder.getI1Type();
  if (auto vector = dyn_cast<VectorType>(a.getType()))
    flags = vector.clone(flags);
  return build(
      "OpSelect",
      {build("OpULessThan", {a, b}, flags), constant(a, 1), constant(a, 0)},
      a.getType());
}

Value Expander::buildHighProduct(Value a, Value b, bool isSigned) {
  auto high = [&](Value x) {
    return build("OpShiftRightLogical", {x, constant(x, 16)});
  };
  auto low = [&](Value x) {
    return build("OpBitwiseAnd", {x, constant(x, 0xffff)});
  };
  auto multiplyAdd = [&](Value x, Value y, Value z) {
    return build("OpIAdd", {build("OpIMul", {x, y}), z});
  };
  Value first =
      multiplyAdd(high(a), low(b), high(build("OpIMul", {low(a), low(b)})));
  Value second = multiplyAdd(low(a), high(b), low(first));
  Value product = build(
      "OpIAdd", {multiplyAdd(high(a), high(b), high(first)), high(second)});
  if (!isSigned)
    return product;
  for (auto [x, y] : {std::pair(a, b), {b, a}}) {
    Value isNegative = build("OpShiftRightLogical", {x, constant(x, 31)});
    product = build("OpISub", {product, build("OpIMul", {isNegative, y})});
  }
  return product;
}

/// wgpu would take the quotient in floats.
Value Expander::buildModulo(Value a, Value b) {
  Value rest =
      build("OpISub", {a, build("OpIMul", {build("OpSDiv", {a, b}), b})});
  Value signsDiffer =
      build("OpShiftRightLogical",
            {build("OpBitwiseXor", {rest, b}), constant(a, 31)});
  Value wraps =
      build("OpBitwiseAnd", {signsDiffer, buildIsBelow(constant(a, 0), rest)});
  return build("OpIAdd", {rest, build("OpIMul", {wraps, b})});
}

Value Expander::buildCopy(Value value, Type type) {
  auto from = dyn_cast<spirv::CompositeType>(value.getType());
  auto to = dyn_cast<spirv::CompositeType>(type);
  if (!from || !to || from == to)
    return value;
  auto array = dyn_cast<spirv::ArrayType>(from);
  SmallVector<Value> parts;
  for (uint32_t index :
       llvm::seq(array ? getArrayLength(module, array).value_or(0)
                       : from.getNumElements()))
    parts.push_back(
        buildCopy(createInst(builder, loc, "OpCompositeExtract",
                             from.getElementType(index), value, index),
                  to.getElementType(index)));
  return build("OpCompositeConstruct", parts, type);
}

/// Gives the second result through the op's pointer, or else in a struct.
Value Expander::buildTwoResults(Value first, Value second) {
  if (op->getNumOperands() == 1)
    return buildPair(first, second);
  spirv::StoreOp::create(builder, loc, op->getOperand(1), second);
  return first;
}

/// Takes a denormal for zero, as WebGPU allows.
Value Expander::buildFractionAndExponent(Value x) {
  Type type =
      op->getNumOperands() == 1
          ? cast<spirv::StructType>(op->getResultTypes()[0]).getElementType(1)
          : getPointee(op->getOperand(1).getType());
  Value bits = build("OpBitcast", x, type);
  Value biased =
      build("OpShiftRightLogical",
            {build("OpBitwiseAnd", {bits, constant(bits, 0x7f800000)}),
             constant(bits, 23)});
  Value isNormal = buildIsBelow(constant(bits, 0), biased);
  Value fraction = build(
      "OpBitwiseOr", {build("OpBitwiseAnd", {bits, constant(bits, 0x807fffff)}),
                      constant(bits, 0x3f000000)});
  return buildTwoResults(
      build("OpBitcast", build("OpIMul", {fraction, isNormal}), x.getType()),
      build("OpIMul",
            {build("OpISub", {biased, constant(bits, 126)}), isNormal}));
}

/// WebGPU has no literal for infinity or NaN. Returns null for other constants.
Value Expander::buildFromBits(Attribute constant) {
  Type type = op->getResultTypes()[0], word = builder.getI32Type();
  if (!getElementTypeOrSelf(type).isF32())
    return {};
  TypedAttr bits;
  auto isFinite = [](const APFloat &number) { return number.isFinite(); };
  if (auto scalar = dyn_cast<FloatAttr>(constant);
      scalar && !isFinite(scalar.getValue()))
    bits = IntegerAttr::get(word, getBits(scalar));
  if (auto lanes = dyn_cast<DenseFPElementsAttr>(constant);
      lanes && !llvm::all_of(lanes, isFinite))
    bits = lanes.bitcast(word);
  if (!bits)
    return {};
  return build("OpBitcast",
               {spirv::ConstantOp::create(builder, loc, bits.getType(), bits)},
               type);
}

/// OpKill ends its block, so it gets a branch that is always taken. WebGPU
/// defines it as a demotion.
void Expander::buildDiscard() {
  Value always = spirv::ConstantOp::getOne(builder.getI1Type(), loc, builder);
  SelectionBuilder selection(builder, loc, {});
  Block *discard = selection.addArm(), *never = selection.addArm();
  spirv::BranchConditionalOp::create(builder, loc, always, discard, {}, never,
                                     {});
  builder.setInsertionPointToEnd(discard);
  spirv::KillOp::create(builder, loc);
  selection.fillArm(never, [] { return SmallVector<Value>(); });
}

/// wgpu would ignore the offset. Returns null if there is none.
Value Expander::buildFetchWithoutOffset() {
  const uint32_t offsets =
      spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask;
  SmallVector<uint32_t, 4> literals = getLiterals(op);
  uint32_t mask = literals.empty() ? 0 : literals[0];
  unsigned place = 2 + bool(mask & spv::ImageOperandsLodMask);
  if (!(mask & offsets) || place >= op->getNumOperands())
    return {};
  SmallVector<Value> operands(op->getOperands());
  Value &coordinate = operands[1], offset = operands[place];
  // The layer has no offset. wgpu cannot fold a vector made of a vector.
  auto wanted = dyn_cast<VectorType>(coordinate.getType());
  auto given = dyn_cast<VectorType>(offset.getType());
  if (wanted && given && given.getNumElements() < wanted.getNumElements()) {
    Type element = given.getElementType();
    SmallVector<Value> lanes;
    for (int32_t lane : llvm::seq<int32_t>(given.getNumElements()))
      lanes.push_back(
          spirv::CompositeExtractOp::create(builder, loc, offset, lane));
    lanes.push_back(createConstantInt(builder, loc, element, 0));
    offset = build("OpCompositeConstruct", lanes, wanted.clone(element));
  }
  coordinate = build(
      "OpIAdd",
      {coordinate, createBitcast(builder, loc, offset, coordinate.getType())});
  operands.erase(operands.begin() + place);
  mask &= ~offsets;
  return createInst(builder, loc, "OpImageFetch", op->getResultTypes()[0],
                    operands, ArrayRef(&mask, mask != 0));
}

Value Expander::buildReplacement(spv::Op opcode) {
  if (auto constant = dyn_cast<spirv::ConstantOp>(op))
    return buildFromBits(constant.getValue());
  if (op->getNumOperands() == 0)
    return {};
  Value a = op->getOperand(0), b = op->getOperands().back();
  Type type = op->getResultTypes()[0];
  // WebGPU would take an unordered comparison for the ordered one.
  auto invert = [&](StringRef opposite) {
    return build("OpLogicalNot", build(opposite, {a, b}, type));
  };
  switch (opcode) {
  case spv::OpFUnordLessThan:
    return invert("OpFOrdGreaterThanEqual");
  case spv::OpFUnordLessThanEqual:
    return invert("OpFOrdGreaterThan");
  case spv::OpFUnordGreaterThan:
    return invert("OpFOrdLessThanEqual");
  case spv::OpFUnordGreaterThanEqual:
    return invert("OpFOrdLessThan");
  case spv::OpFUnordNotEqual:
    return invert("OpFOrdEqual");
  case spv::OpFUnordEqual:
    return build(
        "OpLogicalNot",
        build("OpLogicalOr", {build("OpFOrdLessThan", {a, b}, type),
                              build("OpFOrdGreaterThan", {a, b}, type)}));
  case spv::OpSMod:
    return buildModulo(createBitcast(builder, loc, a, type),
                       createBitcast(builder, loc, b, type));
  case spv::OpIAddCarry: {
    Value sum = build("OpIAdd", {a, b});
    return buildPair(sum, buildIsBelow(sum, a));
  }
  case spv::OpISubBorrow:
    return buildPair(build("OpISub", {a, b}), buildIsBelow(a, b));
  case spv::OpUMulExtended:
  case spv::OpSMulExtended: {
    Value high = buildHighProduct(a, b, opcode == spv::OpSMulExtended);
    return buildPair(build("OpIMul", {a, b}), high);
  }
  case spv::OpExtInst:
    if (getInstruction(op)->name.starts_with("GL.Modf")) {
      Value whole = build("GL.Trunc", a);
      return buildTwoResults(build("OpFSub", {a, whole}), whole);
    }
    return getInstruction(op)->name.starts_with("GL.Frexp") &&
                   getElementTypeOrSelf(a).isF32()
               ? buildFractionAndExponent(a)
               : Value();
  case spv::OpImageFetch:
    return buildFetchWithoutOffset();
  case spv::OpCopyLogical:
    return buildCopy(a, type);
  default:
    return {};
  }
}

void Expander::run() {
  spv::Op opcode = getOpcode(op);
  if (opcode == spv::OpDemoteToHelperInvocation)
    buildDiscard();
  else if (opcode == spv::OpTerminateInvocation)
    spirv::KillOp::create(builder, loc);
  else if (op->getNumResults() != 1)
    return;
  else if (Value replacement = buildReplacement(opcode))
    op->getResult(0).replaceAllUsesWith(replacement);
  else
    return;
  op->erase();
}

/// The signedness that an instruction gives its integers, if it gives any.
/// Where either will do, the operand and the result must still agree.
static std::optional<IntegerType::SignednessSemantics>
getSignedness(StringRef name) {
  if (llvm::is_contained({"OpSDiv", "OpSRem", "OpSMod", "OpSNegate",
                          "OpShiftRightArithmetic", "OpConvertSToF",
                          "OpConvertFToS", "OpBitFieldSExtract", "GL.SAbs",
                          "GL.SSign", "GL.SMin", "GL.SMax", "GL.SClamp",
                          "GL.FindSMsb", "GL.Ldexp"},
                         name))
    return IntegerType::Signed;
  if (llvm::is_contained(
          {"OpUDiv", "OpUMod", "OpShiftRightLogical", "OpConvertUToF",
           "OpConvertFToU", "OpBitFieldUExtract", "GL.UMin", "GL.UMax",
           "GL.UClamp", "GL.FindUMsb", "GL.FindILsb", "OpBitCount"},
          name))
    return IntegerType::Signless;
  return std::nullopt;
}

/// WebGPU takes an operation's signedness from its types, not from its opcode.
static void matchSignedness(Operation *op) {
  const grammar::Instruction *instruction = getInstruction(op);
  if (!instruction || op->getNumResults() != 1)
    return;
  Value result = op->getResult(0);
  auto signedness = getSignedness(instruction->name);
  if (!signedness)
    return;
  auto convert = [&](Type type) -> Type {
    auto scalar = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
    if (!scalar)
      return type;
    scalar =
        IntegerType::get(type.getContext(), scalar.getWidth(), *signedness);
    auto vector = dyn_cast<VectorType>(type);
    return vector ? Type(vector.clone(scalar)) : scalar;
  };
  OpBuilder builder(op);
  Location loc = op->getLoc();
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return createBitcast(builder, loc, operand, convert(operand.getType()));
  });
  Value matched = createInst(builder, loc, instruction->name,
                             convert(result.getType()), operands);
  result.replaceAllUsesWith(
      createBitcast(builder, loc, matched, result.getType()));
  op->erase();
}

/// `type` without the layout of any struct whose matrices WebGPU cannot
/// declare. No buffer has such a struct any more, but values may.
static Type dropMatrixLayouts(Type type, DenseMap<Type, Type> &known) {
  if (Type found = known.lookup(type))
    return found;
  Type result = known[type] = type;
  auto drop = [&](Type part) { return dropMatrixLayouts(part, known); };
  if (auto pointer = dyn_cast<spirv::PointerType>(type)) {
    result = spirv::PointerType::get(drop(pointer.getPointeeType()),
                                     pointer.getStorageClass());
  } else if (auto function = dyn_cast<FunctionType>(type)) {
    result = function.clone(llvm::map_to_vector(function.getInputs(), drop),
                            llvm::map_to_vector(function.getResults(), drop));
  } else if (auto array = dyn_cast<spirv::ArrayType>(type)) {
    if (Type element = drop(array.getElementType());
        element != array.getElementType())
      result = spirv::ArrayType::get(element, array.getNumElements());
  } else if (auto members = dyn_cast<spirv::StructType>(type)) {
    auto parts = llvm::map_to_vector(members.getElementTypes(), drop);
    if (!llvm::equal(parts, members.getElementTypes()) ||
        hasForeignMatrix(members))
      result = spirv::StructType::get(parts);
  }
  return known[type] = result;
}

static void dropMatrixLayouts(spirv::ModuleOp module) {
  DenseMap<Type, Type> known;
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      value.setType(dropMatrixLayouts(value.getType(), known));
  };
  module.walk([&](Block *block) {
    retype(block->getArguments());
    for (Operation &op : *block) {
      retype(op.getResults());
      if (op.getParentOp() != module || isa<TypeInfoOp>(op))
        continue;
      for (StringRef name : {"type", "function_type"})
        if (auto type = op.getAttrOfType<TypeAttr>(name))
          op.setAttr(name,
                     TypeAttr::get(dropMatrixLayouts(type.getValue(), known)));
    }
  });
}

/// To cut the layer off a coordinate, wgpu looks for the shorter vector among
/// the module's types, and panics if it is not there.
static void declareCoordinateTypes(spirv::ModuleOp module) {
  auto hasImage = [](spirv::GlobalVariableOp variable) {
    return bool(getImageType(variable));
  };
  if (llvm::none_of(module.getOps<spirv::GlobalVariableOp>(), hasImage))
    return;
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  for (auto signedness : {IntegerType::Signed, IntegerType::Signless})
    for (int lanes : {2, 3}) {
      std::string name =
          llvm::formatv("coordinate_type_{0}_{1}", int(signedness), lanes);
      Type type = VectorType::get(
          lanes, IntegerType::get(module.getContext(), 32, signedness));
      if (!module.lookupSymbol(name))
        GlobalInstOp::create(builder, module.getLoc(), name, "OpConstantNull",
                             builder.getArrayAttr({}), TypeAttr::get(type));
    }
}

static LogicalResult fitInstructions(spirv::ModuleOp module) {
  // What is left decides the capabilities now.
  module->removeAttr(capabilitiesAttrName);
  module->removeAttr(extensionsAttrName);
  if (failed(fitInterfaceToWebGPU(module)))
    return failure();
  dropMatrixLayouts(module);
  declareCoordinateTypes(module);
  module.walk([&](Operation *op) {
    for (StringRef hint :
         {"aliased", "coherent", "volatile", "no_contraction", "non_uniform",
          "user_semantic", "user_type_google", "counter_buffer"})
      if (!op->getRawDictionaryAttrs().empty())
        op->removeDiscardableAttr(hint);
    if (getOpcode(op) == spv::OpSourceContinued)
      op->erase();
    else if (op != module)
      Expander(module, op).run();
  });
  // Last, since the expansions shift signed numbers too.
  module.walk(matchSignedness);
  return success();
}

namespace {

struct FitInstructionsToWebGPU
    : impl::FitInstructionsToWebGPUBase<FitInstructionsToWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (failed(fitInstructions(module)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
