// The arith dialect, and the math functions that are instructions.
#include "Conversion/Converter.h"

namespace mlir::air {

using namespace arith;

template <typename Op>
static DenseMap<TypeID, StringRef>::value_type row(StringRef name) {
  return {TypeID::get<Op>(), name};
}

static StringRef getCounterpart(Operation *op) {
  static const DenseMap<TypeID, StringRef> rows = {
      row<AddIOp>("spirv.IAdd"),
      row<SubIOp>("spirv.ISub"),
      row<MulIOp>("spirv.IMul"),
      row<DivUIOp>("spirv.UDiv"),
      row<DivSIOp>("spirv.SDiv"),
      row<RemUIOp>("spirv.UMod"),
      row<AndIOp>("spirv.BitwiseAnd"),
      row<OrIOp>("spirv.BitwiseOr"),
      row<XOrIOp>("spirv.BitwiseXor"),
      row<ShLIOp>("spirv.ShiftLeftLogical"),
      row<ShRUIOp>("spirv.ShiftRightLogical"),
      row<ShRSIOp>("spirv.ShiftRightArithmetic"),
      row<MinSIOp>("spirv.GL.SMin"),
      row<MinUIOp>("spirv.GL.UMin"),
      row<MaxSIOp>("spirv.GL.SMax"),
      row<MaxUIOp>("spirv.GL.UMax"),
      row<AddFOp>("spirv.FAdd"),
      row<SubFOp>("spirv.FSub"),
      row<MulFOp>("spirv.FMul"),
      row<DivFOp>("spirv.FDiv"),
      row<NegFOp>("spirv.FNegate"),
      row<ExtUIOp>("spirv.UConvert"),
      row<ExtSIOp>("spirv.SConvert"),
      row<TruncIOp>("spirv.UConvert"),
      row<ExtFOp>("spirv.FConvert"),
      row<TruncFOp>("spirv.FConvert"),
      row<UIToFPOp>("spirv.ConvertUToF"),
      row<SIToFPOp>("spirv.ConvertSToF"),
      row<FPToUIOp>("spirv.ConvertFToU"),
      row<FPToSIOp>("spirv.ConvertFToS"),
      row<BitcastOp>("spirv.Bitcast")};
  return rows.lookup(op->getName().getTypeID());
}

// In the order of arith's predicates.
constexpr StringLiteral integerTests[] = {
    "spirv.IEqual",           "spirv.INotEqual",      "spirv.SLessThan",
    "spirv.SLessThanEqual",   "spirv.SGreaterThan",   "spirv.SGreaterThanEqual",
    "spirv.ULessThan",        "spirv.ULessThanEqual", "spirv.UGreaterThan",
    "spirv.UGreaterThanEqual"};
constexpr StringLiteral floatTests[] = {
    "Equal",    "GreaterThan",   "GreaterThanEqual",
    "LessThan", "LessThanEqual", "NotEqual"};

Value Converter::select(Value condition, Value a, Value b) {
  // Before SPIR-V 1.4 each lane needs its own condition.
  if (getLanes(condition.getType()) != getLanes(a.getType()))
    condition = compose(Values(getLanes(a.getType()), condition));
  return spirv::SelectOp::create(*this, loc, a.getType(), condition, a, b);
}

Value Converter::emitExtended(StringRef name, Type type, ValueRange operands) {
  if (name.consume_front("Op"))
    return emit(("spirv." + name).str(), type, operands);
  std::string upstream = ("spirv.GL." + name).str();
  return RegisteredOperationName::lookup(upstream, context)
             ? emit(upstream, type, operands)
             : createGLInst(*this, loc, name, type, operands);
}

Value Converter::compareFloats(CmpFOp op, Value a, Value b, Type type) {
  using enum CmpFPredicate;
  CmpFPredicate predicate = op.getPredicate();
  if (predicate == AlwaysFalse || predicate == AlwaysTrue)
    return constant(type, predicate == AlwaysTrue);
  if (a == b && (predicate == OEQ || predicate == UNE))
    predicate = predicate == OEQ ? ORD : UNO;
  if (predicate == ORD || predicate == UNO) {
    Value isNaN = emit("spirv.IsNan", type, a);
    if (a != b && !matchPattern(op.getRhs(), m_AnyZeroFloat()))
      isNaN =
          emit("spirv.LogicalOr", type, {isNaN, emit("spirv.IsNan", type, b)});
    return predicate == UNO ? isNaN : emit("spirv.LogicalNot", type, isNaN);
  }
  bool isOrdered = predicate < ORD;
  StringRef test = floatTests[int(predicate) - int(isOrdered ? OEQ : UEQ)];
  return emit(((isOrdered ? "spirv.FOrd" : "spirv.FUnord") + test).str(), type,
              {a, b});
}

/// For an op that takes or gives i1 as a number. Null if it does not.
Value Converter::convertBooleans(Operation *op, ValueRange in, Type type) {
  auto toBoolean = [&](Value number) {
    Value one = constant(number.getType(), 1);
    return emit(
        "spirv.IEqual", type,
        {emit("spirv.BitwiseAnd", number.getType(), {number, one}), one});
  };
  if (getBits(in[0].getType()) != 1)
    return isa<TruncIOp>(op) && getBits(type) == 1 ? toBoolean(in[0]) : nullptr;
  if (isa<ExtUIOp, UIToFPOp, ExtSIOp, SIToFPOp>(op))
    return select(in[0], constant(type, isa<ExtUIOp, UIToFPOp>(op) ? 1 : -1),
                  constant(type, 0));
  if (isa<XOrIOp>(op) && matchInteger(op->getOperand(1)) == -1)
    return emit("spirv.LogicalNot", type, in[0]);
  if (isa<XOrIOp, AddIOp, SubIOp>(op))
    return emit("spirv.LogicalNotEqual", type, in);
  if (isa<AndIOp, MulIOp, MinUIOp, MaxSIOp, OrIOp, MaxUIOp, MinSIOp>(op))
    return emit(isa<OrIOp, MaxUIOp, MinSIOp>(op) ? "spirv.LogicalOr"
                                                 : "spirv.LogicalAnd",
                type, in);
  // A shift by 0 or a division by 1 is all that is defined.
  if (isa<ShLIOp, ShRUIOp, ShRSIOp, DivUIOp, DivSIOp>(op))
    return in[0];
  if (!isa<CmpIOp>(op))
    return isa<RemUIOp, RemSIOp>(op) ? constant(type, 0) : nullptr;
  Type wide = withElement(type, getI32Type());
  auto widen = [&](Value x) {
    return select(x, constant(wide, -1), constant(wide, 0));
  };
  Value lhs = widen(in[0]);
  return emit(integerTests[int(cast<CmpIOp>(op).getPredicate())], type,
              {lhs, widen(in[1])});
}

/// The bits of a 16-bit value that may be set.
static uint16_t getPossibleBits(Value value, unsigned depth = 0) {
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<ExtUIOp>(op))
    return llvm::maskTrailingOnes<uint16_t>(
        getBits(op->getOperand(0).getType()));
  APInt constant;
  if (depth > 2 || !isa_and_nonnull<ShLIOp, ShRUIOp, AndIOp>(op) ||
      !matchPattern(op->getOperand(1), m_ConstantInt(&constant)))
    return UINT16_MAX;
  unsigned bits = getPossibleBits(op->getOperand(0), depth + 1),
           amount = constant.getZExtValue();
  return isa<AndIOp>(op)   ? bits & amount
         : amount >= 16    ? UINT16_MAX
         : isa<ShLIOp>(op) ? bits << amount
                           : bits >> amount;
}

static bool joinsBytes(Operation *op) {
  return isa<OrIOp, XOrIOp>(op) && getBits(op->getResult(0).getType()) == 16 &&
         !(getPossibleBits(op->getOperand(0)) &
           getPossibleBits(op->getOperand(1)));
}

Value Converter::convertLanes(Operation *op, ValueRange in, Type type) {
  if (isa<SelectOp>(op))
    return select(in[0], in[1], in[2]);
  if (auto math = dyn_cast<MathOp>(op)) {
    StringRef instruction = getSignature(math.getFunction()).instruction;
    if (math.getFast() && !instruction.empty())
      return emitExtended(instruction, type, in);
    // The MSL writer takes the decoration to mean Metal's precise function.
    if (options.target == Target::Metal && !instruction.empty()) {
      Value result = emitExtended(instruction, type, in);
      decorate(result.getDefiningOp(), spirv::Decoration::NoContraction);
      return result;
    }
  } else if (Value result = convertBooleans(op, in, type)) {
    return result;
  }
  if (auto test = dyn_cast<CmpIOp>(op))
    return emit(integerTests[int(test.getPredicate())], type, in);
  if (auto test = dyn_cast<CmpFOp>(op)) {
    if (isVulkan() || test.getFastmath() != FastMathFlags::fast)
      preciseWidths.insert(getBits(in[0].getType()));
    return compareFloats(test, in[0], in[1], type);
  }
  if (isa<RemSIOp>(op)) {
    // Vulkan leaves OpSRem undefined for negative operands.
    Value magnitude = emit("spirv.GL.SAbs", type, in[0]);
    APInt divisor;
    bool isPositive =
        matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) &&
        divisor.isStrictlyPositive();
    Value rest = emit(
        "spirv.UMod", type,
        {magnitude, isPositive ? in[1] : emit("spirv.GL.SAbs", type, in[1])});
    Value isNegative = emit("spirv.SLessThan", withElement(type, getI1Type()),
                            {in[0], constant(type, 0)});
    return select(isNegative, emit("spirv.SNegate", type, rest), rest);
  }
  if (isa<BitcastOp>(op) && in[0].getType() == type)
    return in[0];
  StringRef name = getCounterpart(op);
  if (name.empty() || getElementTypeOrSelf(type).isBF16() ||
      getBits(type) > 64) {
    refuse("'" + op->getName().getStringRef() +
           "' is not in a form that SPIR-V has; --lower-air makes it so");
    return constant(type, 0);
  }
  // NVIDIA's compiler gives garbage for a 16-bit byte swap that it recognizes.
  if (joinsBytes(op))
    name = "spirv.IAdd";
  // It also miscounts a loop that a narrow maximum bounds. In MSL, a product of
  // two ushorts is one of ints, which may overflow.
  if (isVulkan()
          ? isa<MinSIOp, MaxSIOp, MinUIOp, MaxUIOp>(op) && getBits(type) < 32
          : isa<MulIOp>(op) && type.isInteger(16)) {
    Type wide = withElement(type, getI32Type());
    StringRef extend =
        isa<MinSIOp, MaxSIOp>(op) ? "spirv.SConvert" : "spirv.UConvert";
    Values widened{emit(extend, wide, in[0]), emit(extend, wide, in[1])};
    return emit("spirv.UConvert", type, emit(name, wide, widened));
  }
  Value result = emit(name, type, in);
  if (!isa<AddFOp, SubFOp, MulFOp, DivFOp>(op))
    return result;
  // Metal has one mode for a whole function, and its fast one allows anything.
  bool isMetal = options.target == Target::Metal;
  if (!bitEnumContainsAll(
          cast<ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue(),
          isMetal ? FastMathFlags::fast
                  : FastMathFlags::reassoc | FastMathFlags::contract)) {
    preciseWidths.insert(getBits(type));
    if (!isMetal)
      decorate(result.getDefiningOp(), spirv::Decoration::NoContraction);
  }
  return result;
}

Value Converter::convertArithmetic(Operation *op) {
  Type type = op->getResult(0).getType();
  Values operands = getAll(op->getOperands());
  if (isRefused)
    return nullptr;
  computesHalves |= !isa<BitcastOp, SelectOp>(op) &&
                    (getElementTypeOrSelf(type).isF16() ||
                     getElementTypeOrSelf(op->getOperand(0)).isF16());
  if (getLanes(type) <= 4)
    return convertLanes(op, operands, type);
  Values lanes;
  for (unsigned lane : llvm::seq(getLanes(type))) {
    Values scalars;
    for (Value operand : operands)
      scalars.push_back(extract(operand, lane));
    lanes.push_back(convertLanes(op, scalars, getElementTypeOrSelf(type)));
  }
  return compose(lanes);
}

} // namespace mlir::air
