#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "SPIRV/Queries.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::air {

#define GEN_PASS_DEF_GUARDDIVISION
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

/// On a specialization constant: it is a divisor that this pass has made.
constexpr StringLiteral safeDivisorAttrName = "air.safe_divisor";

static bool isSignedDivision(spv::Op opcode) {
  return llvm::is_contained({spv::OpSDiv, spv::OpSRem, spv::OpSMod}, opcode);
}

static bool isDivision(spv::Op opcode) {
  return opcode == spv::OpUDiv || opcode == spv::OpUMod ||
         isSignedDivision(opcode);
}

/// Whether `value` is a number or vector all of whose lanes pass `test`.
static bool allLanes(Attribute value, function_ref<bool(const APInt &)> test) {
  if (auto lanes = dyn_cast<DenseIntElementsAttr>(value))
    return llvm::all_of(lanes, test);
  auto scalar = dyn_cast<IntegerAttr>(value);
  return scalar && test(scalar.getValue());
}

/// Whether `value` is a constant all of whose lanes pass `test`.
static bool allLanes(Value value, function_ref<bool(const APInt &)> test) {
  auto constant = value.getDefiningOp<spirv::ConstantOp>();
  return constant && allLanes(constant.getValue(), test);
}

static bool isOne(const APInt &lane) { return lane.isOne(); }
static bool isZero(const APInt &lane) { return lane.isZero(); }

/// Whether `test` holds wherever `value` is zero.
static bool coversZero(Value test, Value value) {
  Operation *op = test.getDefiningOp();
  if (getOpcode(op) == spv::OpLogicalOr)
    op = op->getOperand(0).getDefiningOp();
  return getOpcode(op) == spv::OpIEqual && op->getOperand(0) == value &&
         allLanes(op->getOperand(1), isZero);
}

static bool isNonZero(Value value, unsigned depth = 3) {
  if (allLanes(value, [](const APInt &lane) { return !lane.isZero(); }))
    return true;
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0)
    return false;
  auto isNonZeroOperand = [&](Value operand) {
    return isNonZero(operand, depth - 1);
  };
  if (isa<spirv::BitwiseOrOp, spirv::GLUMaxOp>(op))
    return llvm::any_of(op->getOperands(), isNonZeroOperand);
  if (auto select = dyn_cast<spirv::SelectOp>(op))
    return isNonZeroOperand(select.getTrueValue()) &&
           (isNonZeroOperand(select.getFalseValue()) ||
            coversZero(select.getCondition(), select.getFalseValue()));
  return false;
}

/// Whether `value` was widened with zeros, which makes it neither -1 nor the
/// lowest number.
static bool isZeroExtended(Value value) {
  auto conversion = value.getDefiningOp<spirv::UConvertOp>();
  auto width = [](Value of) {
    return getElementTypeOrSelf(of).getIntOrFloatBitWidth();
  };
  return conversion && width(conversion.getOperand()) < width(value);
}

/// Whether `divisor` is the guard that this pass gives a signed division.
static bool isSignedGuard(Value dividend, Value divisor) {
  auto select = divisor.getDefiningOp<spirv::SelectOp>();
  if (!select || !allLanes(select.getTrueValue(), isOne))
    return false;
  Value test = select.getCondition();
  if (auto either = test.getDefiningOp<spirv::LogicalOrOp>())
    test = either.getOperand2();
  auto both = test.getDefiningOp<spirv::LogicalAndOp>();
  auto compares = [](Value comparison, Value value, auto isConstant) {
    auto equal = comparison.getDefiningOp<spirv::IEqualOp>();
    return equal && equal.getOperand1() == value &&
           allLanes(equal.getOperand2(), isConstant);
  };
  return both &&
         compares(both.getOperand1(), dividend,
                  [](const APInt &lane) { return lane.isMinSignedValue(); }) &&
         compares(both.getOperand2(), select.getFalseValue(),
                  [](const APInt &lane) { return lane.isAllOnes(); });
}

static bool mayOverflow(Value dividend, Value divisor) {
  return !allLanes(divisor,
                   [](const APInt &lane) { return !lane.isAllOnes(); }) &&
         !allLanes(
             dividend,
             [](const APInt &lane) { return !lane.isMinSignedValue(); }) &&
         !isZeroExtended(dividend) && !isZeroExtended(divisor) &&
         !isSignedGuard(dividend, divisor);
}

static void guard(Operation *division, bool isSigned) {
  Value dividend = division->getOperand(0), divisor = division->getOperand(1);
  OpBuilder builder(division);
  Location loc = division->getLoc();
  auto equals = [&](Value value, uint64_t number) -> Value {
    return spirv::IEqualOp::create(
        builder, loc, value,
        createConstantInt(builder, loc, value.getType(), number));
  };

  Value isUndefined = isNonZero(divisor) ? Value() : equals(divisor, 0);
  if (isSigned && mayOverflow(dividend, divisor)) {
    unsigned width = getElementTypeOrSelf(divisor).getIntOrFloatBitWidth();
    Value isLowest = equals(dividend, uint64_t(1) << (width - 1));
    Value overflows = spirv::LogicalAndOp::create(builder, loc, isLowest,
                                                  equals(divisor, -1));
    isUndefined =
        isUndefined
            ? spirv::LogicalOrOp::create(builder, loc, isUndefined, overflows)
            : overflows;
  }
  if (!isUndefined)
    return;
  // Selecting on the result would be too late: the division has already run.
  Value one = createConstantInt(builder, loc, divisor.getType(), 1);
  division->setOperand(
      1, spirv::SelectOp::create(builder, loc, isUndefined, one, divisor));
}

namespace {

/// Guards an OpSpecConstantOp with further ones.
struct GuardSpecDivisor : OpRewritePattern<GlobalInstOp> {
  GuardSpecDivisor(MLIRContext *context, SymbolTable &symbols)
      : OpRewritePattern(context), symbols(symbols) {}

  Operation *findSymbol(Attribute argument) const {
    auto symbol = dyn_cast<FlatSymbolRefAttr>(argument);
    return symbol ? symbols.lookup(symbol.getAttr()) : nullptr;
  }

  /// Integers of either signedness may be operands.
  Type getType(Attribute argument, Type otherwise) const {
    Operation *symbol = findSymbol(argument);
    if (auto constant = dyn_cast_or_null<spirv::SpecConstantOp>(symbol))
      argument = constant.getDefaultValue();
    if (auto type = symbol ? symbol->getAttrOfType<TypeAttr>("type") : nullptr)
      return type.getValue();
    auto number = dyn_cast<TypedAttr>(argument);
    return number ? number.getType() : otherwise;
  }

  LogicalResult matchAndRewrite(GlobalInstOp op,
                                PatternRewriter &rewriter) const override {
    SmallVector<Attribute> arguments(op.getArguments().getValue());
    auto opcode =
        getOpcode(op) == spv::OpSpecConstantOp && arguments.size() == 3
            ? dyn_cast<DenseI32ArrayAttr>(arguments[0])
            : nullptr;
    if (!opcode || opcode.empty() || !isDivision(spv::Op(opcode[0])))
      return rewriter.notifyMatchFailure(op, "not a division");
    bool isSigned = isSignedDivision(spv::Op(opcode[0]));
    Attribute dividend = arguments[1], divisor = arguments[2];
    Operation *source = findSymbol(divisor);
    if ((source && source->hasAttr(safeDivisorAttrName)) ||
        allLanes(divisor, [&](const APInt &lane) {
          return !lane.isZero() && !(isSigned && lane.isAllOnes());
        }))
      return rewriter.notifyMatchFailure(op, "divisor is known to be safe");

    Type type = getType(divisor, *op.getType()), flags = rewriter.getI1Type();
    auto element = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
    if (!element)
      return rewriter.notifyMatchFailure(op, "validation will refuse it");
    auto vector = dyn_cast<VectorType>(type);
    if (vector)
      flags = vector.clone(flags);
    auto constant = [&](const APInt &value) -> Attribute {
      Attribute scalar = IntegerAttr::get(element, value);
      return vector ? DenseElementsAttr::get(vector, scalar) : scalar;
    };
    auto create = [&](StringRef name, Type result,
                      ArrayRef<Attribute> operands) -> Attribute {
      Operation *part = createSpecOp(rewriter, op.getLoc(),
                                     (op.getSymName() + "_guard").str(), name,
                                     result, operands);
      part->setAttr(nameAttrName, rewriter.getStringAttr(""));
      return FlatSymbolRefAttr::get(symbols.insert(part));
    };
    unsigned width = element.getWidth();
    Attribute isUndefined =
        create("OpIEqual", flags, {divisor, constant(APInt::getZero(width))});
    if (isSigned) {
      Attribute overflows =
          create("OpLogicalAnd", flags,
                 {create("OpIEqual", flags,
                         {dividend, constant(APInt::getSignedMinValue(width))}),
                  create("OpIEqual", flags,
                         {divisor, constant(APInt::getAllOnes(width))})});
      isUndefined = create("OpLogicalOr", flags, {isUndefined, overflows});
    }
    arguments[2] = create("OpSelect", type,
                          {isUndefined, constant(APInt(width, 1)), divisor});
    findSymbol(arguments[2])
        ->setAttr(safeDivisorAttrName, rewriter.getUnitAttr());
    rewriter.modifyOpInPlace(
        op, [&] { op.setArgumentsAttr(rewriter.getArrayAttr(arguments)); });
    return success();
  }

  SymbolTable &symbols;
};

struct GuardDivision : impl::GuardDivisionBase<GuardDivision> {
  void runOnOperation() override {
    auto modules = getOperation().getOps<spirv::ModuleOp>();
    if (modules.empty())
      getOperation()->setAttr(guardsDivisionAttrName,
                              UnitAttr::get(&getContext()));
    else
      getOperation()->removeAttr(guardsDivisionAttrName);
    for (spirv::ModuleOp module : modules) {
      module.walk([](Operation *op) {
        if (op->getNumOperands() == 2 &&
            getElementTypeOrSelf(op->getOperand(1)).isInteger() &&
            isDivision(getOpcode(op)))
          guard(op, isSignedDivision(getOpcode(op)));
      });
      SymbolTable symbols(module);
      RewritePatternSet patterns(&getContext());
      patterns.add<GuardSpecDivisor>(&getContext(), symbols);
      walkAndApplyPatterns(module, std::move(patterns));
    }
  }
};

} // namespace
} // namespace mlir::air
