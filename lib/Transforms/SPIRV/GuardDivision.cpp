#include "AirDialect/SPIRV/Passes.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

#define GEN_PASS_DEF_GUARDDIVISION
#include "AirDialect/SPIRV/Passes.h.inc"

/// Whether `value` is a constant all of whose lanes pass `test`.
static bool allLanes(Value value, function_ref<bool(const APInt &)> test) {
  auto constant = value.getDefiningOp<spirv::ConstantOp>();
  if (!constant)
    return false;
  if (auto lanes = dyn_cast<DenseIntElementsAttr>(constant.getValue()))
    return llvm::all_of(lanes, test);
  auto scalar = dyn_cast<IntegerAttr>(constant.getValue());
  return scalar && test(scalar.getValue());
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

struct GuardDivision : impl::GuardDivisionBase<GuardDivision> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (op->getNumOperands() != 2 ||
          !getElementTypeOrSelf(op->getOperand(1)).isInteger())
        return;
      spv::Op opcode = getOpcode(op);
      if (opcode == spv::OpUDiv || opcode == spv::OpUMod)
        guard(op, /*isSigned=*/false);
      if (opcode == spv::OpSDiv || opcode == spv::OpSRem ||
          opcode == spv::OpSMod)
        guard(op, /*isSigned=*/true);
    });
  }
};

} // namespace
} // namespace mlir::air
