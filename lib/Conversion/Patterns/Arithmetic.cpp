// The arith dialect, the math functions that are instructions, and the ops on
// lanes. Most have a counterpart, and are a row of the table at the end. SPIR-V
// has no arithmetic on i1, and no vector of more than four lanes:
//
//   arith.addi %a, %b : i1             spirv.LogicalNotEqual %a, %b
//   arith.addi %a, %b : vector<8xi32>  a spirv.IAdd for each lane of two arrays
#include "AirDialect/Conversion/Module/ExecutionModes.h"
#include "Conversion/Patterns/Pattern.h"
#include "Dialect/DeclaredType.h"

#include "mlir/IR/Matchers.h"

namespace mlir::air {

using namespace arith;

static bool isBoolean(Value value) { return getBits(value.getType()) == 1; }

static Value compareIntegers(SPIRVEmitter &e, CmpIPredicate predicate,
                             Value lhs, Value rhs) {
  switch (predicate) {
  case CmpIPredicate::eq:
    return e.compare<spirv::IEqualOp>(lhs, rhs);
  case CmpIPredicate::ne:
    return e.compare<spirv::INotEqualOp>(lhs, rhs);
  case CmpIPredicate::slt:
    return e.compare<spirv::SLessThanOp>(lhs, rhs);
  case CmpIPredicate::sle:
    return e.compare<spirv::SLessThanEqualOp>(lhs, rhs);
  case CmpIPredicate::sgt:
    return e.compare<spirv::SGreaterThanOp>(lhs, rhs);
  case CmpIPredicate::sge:
    return e.compare<spirv::SGreaterThanEqualOp>(lhs, rhs);
  case CmpIPredicate::ult:
    return e.compare<spirv::ULessThanOp>(lhs, rhs);
  case CmpIPredicate::ule:
    return e.compare<spirv::ULessThanEqualOp>(lhs, rhs);
  case CmpIPredicate::ugt:
    return e.compare<spirv::UGreaterThanOp>(lhs, rhs);
  case CmpIPredicate::uge:
    return e.compare<spirv::UGreaterThanEqualOp>(lhs, rhs);
  }
  llvm_unreachable("unknown predicate");
}

static Value isEitherNaN(SPIRVEmitter &e, Value lhs, Value rhs, Type type) {
  Value isNaN = e.emit<spirv::IsNanOp>(type, lhs);
  if (lhs == rhs || matchPattern(rhs, m_AnyZeroFloat()))
    return isNaN;
  return e.emit<spirv::LogicalOrOp>(isNaN, e.emit<spirv::IsNanOp>(type, rhs));
}

static Value compareFloats(SPIRVEmitter &e, CmpFPredicate predicate, Value lhs,
                           Value rhs, Type type) {
  using enum CmpFPredicate;
  if (lhs == rhs && (predicate == OEQ || predicate == UNE))
    predicate = predicate == OEQ ? ORD : UNO;
  switch (predicate) {
  case AlwaysFalse:
  case AlwaysTrue:
    return e.constant(type, predicate == AlwaysTrue);
  case UNO:
    return isEitherNaN(e, lhs, rhs, type);
  case ORD:
    return e.emit<spirv::LogicalNotOp>(type, isEitherNaN(e, lhs, rhs, type));
  case OEQ:
    return e.compare<spirv::FOrdEqualOp>(lhs, rhs);
  case OGT:
    return e.compare<spirv::FOrdGreaterThanOp>(lhs, rhs);
  case OGE:
    return e.compare<spirv::FOrdGreaterThanEqualOp>(lhs, rhs);
  case OLT:
    return e.compare<spirv::FOrdLessThanOp>(lhs, rhs);
  case OLE:
    return e.compare<spirv::FOrdLessThanEqualOp>(lhs, rhs);
  case ONE:
    return e.compare<spirv::FOrdNotEqualOp>(lhs, rhs);
  case UEQ:
    return e.compare<spirv::FUnordEqualOp>(lhs, rhs);
  case UGT:
    return e.compare<spirv::FUnordGreaterThanOp>(lhs, rhs);
  case UGE:
    return e.compare<spirv::FUnordGreaterThanEqualOp>(lhs, rhs);
  case ULT:
    return e.compare<spirv::FUnordLessThanOp>(lhs, rhs);
  case ULE:
    return e.compare<spirv::FUnordLessThanEqualOp>(lhs, rhs);
  case UNE:
    return e.compare<spirv::FUnordNotEqualOp>(lhs, rhs);
  }
  llvm_unreachable("unknown predicate");
}

/// An instruction as Math.def names it.
static Value emitMath(SPIRVEmitter &e, StringRef name, Type type,
                      ValueRange operands) {
  std::string upstream =
      (name.consume_front("Op") ? "spirv." + name : "spirv.GL." + name).str();
  if (auto op = RegisteredOperationName::lookup(upstream, e.getContext()))
    return e.emit(*op, type, operands);
  return createGLInst(e, e.loc, name, type, operands);
}

namespace {
/// A rule for an op whose lanes are independent. It gets scalars or short
/// vectors, and is applied to each lane of a long one.
struct Lanewise : WithState<ConversionPattern> {
  Lanewise(ConversionState &state, StringRef root, PatternBenefit benefit = 1)
      : WithState(state, root, benefit, state.module.getContext()) {}

  virtual LogicalResult match(Operation *op, RewriterBase &rewriter) const {
    return success();
  }
  virtual Value convert(SPIRVEmitter &e, Operation *op, ValueRange in,
                        Type type) const = 0;

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const final {
    if (failed(match(op, rewriter)))
      return failure();
    SPIRVEmitter e = before(op, rewriter);
    Type type = standInForBFloats(op->getResult(0).getType());
    if (getLanes(type) <= maxVectorLanes) {
      rewriter.replaceOp(op, convert(e, op, operands, type));
      return success();
    }
    SmallVector<Value> lanes;
    for (unsigned lane : llvm::seq(getLanes(type))) {
      auto scalars = llvm::map_to_vector(
          operands, [&](Value operand) { return e.extract(operand, lane); });
      lanes.push_back(convert(e, op, scalars, getElementTypeOrSelf(type)));
    }
    rewriter.replaceOp(op, e.compose(lanes));
    return success();
  }
};

//===-- Numbers -----------------------------------------------------------===//

/// A rule for an op that neither takes nor gives i1 as a number.
struct OnNumbers : Lanewise {
  using Lanewise::Lanewise;

  LogicalResult match(Operation *op, RewriterBase &rewriter) const override {
    if (isBoolean(op->getOperand(0)) ||
        (isBoolean(op->getResult(0)) && !isa<CmpIOp>(op)))
      return rewriter.notifyMatchFailure(op, "it computes with i1");
    return success();
  }
};

struct ConvertToCounterpart : OnNumbers {
  ConvertToCounterpart(ConversionState &state, StringRef from, StringRef to)
      : OnNumbers(state, from), counterpart(to, getContext()) {}

  Value convert(SPIRVEmitter &e, Operation *op, ValueRange in,
                Type type) const override {
    if (isa<TruncFOp, TruncIOp>(op) &&
        state.options.has(Capability::MetalInterface))
      return e.narrow(in[0], getElementTypeOrSelf(type));
    // `i - 1u` reads better than `i + 4294967295u`.
    if (std::optional<int64_t> addend =
            isa<AddIOp>(op) ? matchConvertedInteger(in[1]) : std::nullopt;
        addend < 0 && addend > INT32_MIN && state.options.keepsSourceForm())
      return e.emit<spirv::ISubOp>(in[0], e.constant(type, -*addend));
    Value result = e.emit(counterpart, type, in);
    // Metal has a mode for the whole function instead.
    if (isExact(op, state.options) && !state.options.has(Capability::MetalMath))
      decorate(result.getDefiningOp(), spirv::Decoration::NoContraction);
    return result;
  }

  OperationName counterpart;
};

struct ConvertCmpI : OnNumbers {
  using OnNumbers::OnNumbers;

  Value convert(SPIRVEmitter &e, Operation *op, ValueRange in,
                Type) const override {
    return compareIntegers(e, cast<CmpIOp>(op).getPredicate(), in[0], in[1]);
  }
};

/// Vulkan leaves OpSRem undefined for negative operands, so the remainder is
/// taken of magnitudes.
struct ConvertRemSI : OnNumbers {
  using OnNumbers::OnNumbers;

  Value convert(SPIRVEmitter &e, Operation *, ValueRange in,
                Type type) const override {
    Value dividend = e.emit<spirv::GLSAbsOp>(type, in[0]), divisor = in[1];
    if (APInt known; !matchPattern(divisor, m_ConstantInt(&known)) ||
                     !known.isStrictlyPositive())
      divisor = e.emit<spirv::GLSAbsOp>(type, divisor);
    Value rest = e.emit<spirv::UModOp>(dividend, divisor);
    Value isNegative =
        e.compare<spirv::SLessThanOp>(in[0], e.constant(type, 0));
    return e.select(isNegative, e.emit<spirv::SNegateOp>(type, rest), rest);
  }
};

struct ConvertCmpF : Lanewise {
  using Lanewise::Lanewise;

  Value convert(SPIRVEmitter &e, Operation *op, ValueRange in,
                Type type) const override {
    return compareFloats(e, cast<CmpFOp>(op).getPredicate(), in[0], in[1],
                         type);
  }
};

struct ConvertSelect : Lanewise {
  using Lanewise::Lanewise;

  Value convert(SPIRVEmitter &e, Operation *, ValueRange in,
                Type) const override {
    return e.select(in[0], in[1], in[2]);
  }
};

struct ConvertBitcast : Lanewise {
  using Lanewise::Lanewise;

  Value convert(SPIRVEmitter &e, Operation *, ValueRange in,
                Type type) const override {
    if (getBits(type) == getBits(in[0].getType()))
      return e.bitcast(in[0], getElementTypeOrSelf(type));
    // One side only stands in for bfloats.
    return e.callMetal("as_type<" + spellNumber(type) + ">({0})", type, in);
  }
};

struct ConvertMath : Lanewise {
  using Lanewise::Lanewise;

  LogicalResult match(Operation *op, RewriterBase &rewriter) const override {
    auto math = cast<MathOp>(op);
    if (math.getFast() && !getSignature(math.getFunction()).instruction.empty())
      return success();
    return refuse(op, rewriter,
                  "the function '" + stringifyMathFunction(math.getFunction()) +
                      "' is no instruction; --expand-math rewrites it");
  }

  Value convert(SPIRVEmitter &e, Operation *op, ValueRange in,
                Type type) const override {
    return emitMath(e, getSignature(cast<MathOp>(op).getFunction()).instruction,
                    type, in);
  }
};

//===-- Booleans ----------------------------------------------------------===//

/// A rule for an op that takes i1 as a number. That is rare, so it is tried
/// after the op's rule for other numbers.
struct OnBooleans : Lanewise {
  OnBooleans(ConversionState &state, StringRef root, PatternBenefit benefit = 0)
      : Lanewise(state, root, benefit) {}

  LogicalResult match(Operation *op, RewriterBase &rewriter) const override {
    if (!isBoolean(op->getOperand(0)))
      return rewriter.notifyMatchFailure(op, "it takes no i1");
    return success();
  }
};

struct ConvertToLogical : OnBooleans {
  ConvertToLogical(ConversionState &state, StringRef from, StringRef to)
      : OnBooleans(state, from), counterpart(to, getContext()) {}

  Value convert(SPIRVEmitter &e, Operation *, ValueRange in,
                Type type) const override {
    return e.emit(counterpart, type, in);
  }

  OperationName counterpart;
};

struct ConvertNot : OnBooleans {
  explicit ConvertNot(ConversionState &state)
      : OnBooleans(state, XOrIOp::getOperationName(), /*benefit=*/2) {}

  LogicalResult match(Operation *op, RewriterBase &rewriter) const override {
    if (matchConvertedInteger(op->getOperand(1)) != -1)
      return rewriter.notifyMatchFailure(op, "it inverts no scalar");
    return OnBooleans::match(op, rewriter);
  }

  Value convert(SPIRVEmitter &e, Operation *, ValueRange in,
                Type type) const override {
    return e.emit<spirv::LogicalNotOp>(type, in[0]);
  }
};

/// A shift by 0 and a division by 1 are all that is defined.
struct ConvertBooleanDivision : OnBooleans {
  using OnBooleans::OnBooleans;

  Value convert(SPIRVEmitter &e, Operation *op, ValueRange in,
                Type type) const override {
    return isa<RemUIOp, RemSIOp>(op) ? e.constant(type, 0) : in[0];
  }
};

struct ConvertBooleanCompare : OnBooleans {
  using OnBooleans::OnBooleans;

  Value convert(SPIRVEmitter &e, Operation *op, ValueRange in,
                Type type) const override {
    Type wide = withElement(type, e.getI32Type());
    Value lhs = e.select(in[0], e.constant(wide, -1), e.constant(wide, 0));
    Value rhs = e.select(in[1], e.constant(wide, -1), e.constant(wide, 0));
    return compareIntegers(e, cast<CmpIOp>(op).getPredicate(), lhs, rhs);
  }
};

struct ConvertFromBoolean : OnBooleans {
  using OnBooleans::OnBooleans;

  Value convert(SPIRVEmitter &e, Operation *op, ValueRange in,
                Type type) const override {
    Value ifTrue = e.constant(type, isa<ExtSIOp, SIToFPOp>(op) ? -1 : 1);
    return e.select(in[0], ifTrue, e.constant(type, 0));
  }
};

struct ConvertToBoolean : Lanewise {
  using Lanewise::Lanewise;

  LogicalResult match(Operation *op, RewriterBase &rewriter) const override {
    if (!isBoolean(op->getResult(0)))
      return rewriter.notifyMatchFailure(op, "it gives no i1");
    return success();
  }

  Value convert(SPIRVEmitter &e, Operation *, ValueRange in,
                Type) const override {
    Value one = e.constant(in[0].getType(), 1);
    return e.compare<spirv::IEqualOp>(e.emit<spirv::BitwiseAndOp>(in[0], one),
                                      one);
  }
};

//===-- Lanes -------------------------------------------------------------===//

struct ConvertExtract : ToSPIRV<ExtractOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(ExtractOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(
        op, before(op, rewriter).extract(adaptor.getVector(), op.getLane()));
    return success();
  }
};

struct ConvertCompose : ToSPIRV<ComposeOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(ComposeOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, before(op, rewriter).compose(adaptor.getLanes()));
    return success();
  }
};

//===-- The table ---------------------------------------------------------===//

struct Row {
  StringLiteral label, from, to;
  /// What the op is on i1, if that is one op too.
  StringLiteral logical;
};
} // namespace

template <typename From, typename To>
static constexpr Row row(StringLiteral label, StringLiteral logical = "") {
  return {label, From::getOperationName(), To::getOperationName(), logical};
}

constexpr StringLiteral logicalAnd = spirv::LogicalAndOp::getOperationName(),
                        logicalOr = spirv::LogicalOrOp::getOperationName(),
                        logicalXor =
                            spirv::LogicalNotEqualOp::getOperationName();

constexpr Row counterparts[] = {
    row<AddIOp, spirv::IAddOp>("convert-addi", logicalXor),
    row<SubIOp, spirv::ISubOp>("convert-subi", logicalXor),
    row<MulIOp, spirv::IMulOp>("convert-muli", logicalAnd),
    row<DivUIOp, spirv::UDivOp>("convert-divui"),
    row<DivSIOp, spirv::SDivOp>("convert-divsi"),
    row<RemUIOp, spirv::UModOp>("convert-remui"),
    row<AndIOp, spirv::BitwiseAndOp>("convert-andi", logicalAnd),
    row<OrIOp, spirv::BitwiseOrOp>("convert-ori", logicalOr),
    row<XOrIOp, spirv::BitwiseXorOp>("convert-xori", logicalXor),
    row<ShLIOp, spirv::ShiftLeftLogicalOp>("convert-shli"),
    row<ShRUIOp, spirv::ShiftRightLogicalOp>("convert-shrui"),
    row<ShRSIOp, spirv::ShiftRightArithmeticOp>("convert-shrsi"),
    row<MinSIOp, spirv::GLSMinOp>("convert-minsi", logicalOr),
    row<MinUIOp, spirv::GLUMinOp>("convert-minui", logicalAnd),
    row<MaxSIOp, spirv::GLSMaxOp>("convert-maxsi", logicalAnd),
    row<MaxUIOp, spirv::GLUMaxOp>("convert-maxui", logicalOr),
    row<AddFOp, spirv::FAddOp>("convert-addf"),
    row<SubFOp, spirv::FSubOp>("convert-subf"),
    row<MulFOp, spirv::FMulOp>("convert-mulf"),
    row<DivFOp, spirv::FDivOp>("convert-divf"),
    row<NegFOp, spirv::FNegateOp>("convert-negf"),
    row<ExtUIOp, spirv::UConvertOp>("convert-extui"),
    row<ExtSIOp, spirv::SConvertOp>("convert-extsi"),
    row<TruncIOp, spirv::UConvertOp>("convert-trunci"),
    row<ExtFOp, spirv::FConvertOp>("convert-extf"),
    row<TruncFOp, spirv::FConvertOp>("convert-truncf"),
    row<UIToFPOp, spirv::ConvertUToFOp>("convert-uitofp"),
    row<SIToFPOp, spirv::ConvertSToFOp>("convert-sitofp"),
    row<FPToUIOp, spirv::ConvertFToUOp>("convert-fptoui"),
    row<FPToSIOp, spirv::ConvertFToSOp>("convert-fptosi")};

/// Adds one rule for each of the ops.
template <typename Rule, typename... Ops>
static void addRule(RewritePatternSet &patterns, StringRef label,
                    ConversionState &state) {
  (addPattern<Rule>(patterns, label, state, Ops::getOperationName()), ...);
}

void populateArithmeticToSPIRVPatterns(RewritePatternSet &patterns,
                                       ConversionState &state) {
  for (const auto &[label, from, to, logical] : counterparts) {
    addPattern<ConvertToCounterpart>(patterns, label, state, from, to);
    if (!logical.empty())
      addPattern<ConvertToLogical>(patterns, "convert-logical", state, from,
                                   logical);
  }
  addRule<ConvertCmpI, CmpIOp>(patterns, "convert-cmpi", state);
  addRule<ConvertCmpF, CmpFOp>(patterns, "convert-cmpf", state);
  addRule<ConvertRemSI, RemSIOp>(patterns, "convert-remsi", state);
  addRule<ConvertSelect, SelectOp>(patterns, "convert-select", state);
  addRule<ConvertBitcast, BitcastOp>(patterns, "convert-bitcast", state);
  addRule<ConvertMath, MathOp>(patterns, "convert-fast-math", state);

  addPattern<ConvertNot>(patterns, "convert-not", state);
  addRule<ConvertBooleanDivision, ShLIOp, ShRUIOp, ShRSIOp, DivUIOp, DivSIOp,
          RemUIOp, RemSIOp>(patterns, "convert-boolean-division", state);
  addRule<ConvertBooleanCompare, CmpIOp>(patterns, "convert-boolean-compare",
                                         state);
  addRule<ConvertFromBoolean, ExtUIOp, ExtSIOp, UIToFPOp, SIToFPOp>(
      patterns, "convert-from-boolean", state);
  addRule<ConvertToBoolean, TruncIOp>(patterns, "convert-to-boolean", state);

  addPattern<ConvertExtract>(patterns, "convert-extract", state);
  addPattern<ConvertCompose>(patterns, "convert-compose", state);
}

} // namespace mlir::air
