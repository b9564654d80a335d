// Proves divisors safe from the few ops that define them: constants, the idioms
// `y | 1` and `max(y, 1)`, and zero extensions. The selects of
// --guard-division are among the proofs, so a second run adds nothing.
#include "AirDialect/Analysis/SPIRV/Divisors.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

using LaneTest = function_ref<bool(const APInt &)>;

static bool isZero(const APInt &lane) { return lane.isZero(); }
static bool isOne(const APInt &lane) { return lane.isOne(); }
static bool isMinusOne(const APInt &lane) { return lane.isAllOnes(); }
static bool isLowest(const APInt &lane) { return lane.isMinSignedValue(); }

/// Whether `value` is a number or vector all of whose lanes pass `test`.
static bool allLanes(Attribute value, LaneTest test) {
  if (auto lanes = dyn_cast<DenseIntElementsAttr>(value))
    return llvm::all_of(lanes, test);
  auto scalar = dyn_cast<IntegerAttr>(value);
  return scalar && test(scalar.getValue());
}

/// Whether `value` is a constant all of whose lanes pass `test`.
static bool allLanes(Value value, LaneTest test) {
  auto constant = value.getDefiningOp<spirv::ConstantOp>();
  return constant && allLanes(constant.getValue(), test);
}

/// Whether `condition` is `value == c`, for a constant that passes `test`.
static bool isComparison(Value condition, Value value, LaneTest test) {
  Operation *op = condition.getDefiningOp();
  return getOpcode(op) == spv::OpIEqual && op->getNumOperands() == 2 &&
         op->getOperand(0) == value && allLanes(op->getOperand(1), test);
}

/// Whether `condition` holds wherever `value` is zero.
static bool coversZero(Value condition, Value value) {
  Operation *op = condition.getDefiningOp();
  if (getOpcode(op) == spv::OpLogicalOr && op->getNumOperands() == 2)
    condition = op->getOperand(0);
  return isComparison(condition, value, isZero);
}

/// Looks through at most `depth` ops.
static bool isNonZero(Value value, unsigned depth) {
  if (allLanes(value, std::not_fn(isZero)))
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

bool mayBeZero(Value divisor) { return !isNonZero(divisor, /*depth=*/3); }

/// Whether `value` was widened with zeros, which makes it neither -1 nor the
/// lowest number.
static bool isZeroExtended(Value value) {
  auto conversion = value.getDefiningOp<spirv::UConvertOp>();
  auto width = [](Value of) {
    return getElementTypeOrSelf(of).getIntOrFloatBitWidth();
  };
  return conversion && width(conversion.getOperand()) < width(value);
}

/// Whether `divisor` is `(... || (dividend == lowest && y == -1)) ? 1 : y`.
static bool isOneOnOverflow(Value dividend, Value divisor) {
  auto select = divisor.getDefiningOp<spirv::SelectOp>();
  if (!select || !allLanes(select.getTrueValue(), isOne))
    return false;
  Value condition = select.getCondition();
  if (auto either = condition.getDefiningOp<spirv::LogicalOrOp>())
    condition = either.getOperand2();
  auto both = condition.getDefiningOp<spirv::LogicalAndOp>();
  return both && isComparison(both.getOperand1(), dividend, isLowest) &&
         isComparison(both.getOperand2(), select.getFalseValue(), isMinusOne);
}

bool mayOverflow(Value dividend, Value divisor) {
  return !allLanes(divisor, std::not_fn(isMinusOne)) &&
         !allLanes(dividend, std::not_fn(isLowest)) &&
         !isZeroExtended(dividend) && !isZeroExtended(divisor) &&
         !isOneOnOverflow(dividend, divisor);
}

bool isSafeDivisor(Attribute divisor, bool isSigned) {
  return allLanes(divisor, [&](const APInt &lane) {
    return !isZero(lane) && !(isSigned && isMinusOne(lane));
  });
}

} // namespace mlir::air
