// Reads the condition of a bounds test. The tests of neighbouring words differ
// by a constant, so they are one family of provisos, and two comparisons stand
// for all of them:
//
//   i < n, i + 1 < n, ..., i + 19 < n     <=>     i <= i + 19 && i + 19 < n
//
// A guarded position is often clamped as well, which under the guard does
// nothing:
//
//   %at = UMin %i, %last
//   if (%i <= %last) load a[%at]          is a load of a[%i]
#include "Analysis/SPIRV/BoundsTests.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

/// A longer conjunction has the rest as one part, which keeps the work linear.
constexpr unsigned maxParts = 8;

namespace {

struct Part {
  OpOperand *test;
  bool isNegated;
};

/// `low < high`, or `low <= high`.
struct Comparison {
  OpOperand *low, *high;
  bool isSigned, isStrict;
};

struct ComparisonRow {
  spv::Op opcode;
  bool isSigned, isStrict, isSwapped;
};

} // namespace

constexpr ComparisonRow comparisons[] = {
    {spv::OpULessThan, false, true, false},
    {spv::OpULessThanEqual, false, false, false},
    {spv::OpUGreaterThan, false, true, true},
    {spv::OpUGreaterThanEqual, false, false, true},
    {spv::OpSLessThan, true, true, false},
    {spv::OpSLessThanEqual, true, false, false},
    {spv::OpSGreaterThan, true, true, true},
    {spv::OpSGreaterThanEqual, true, false, true}};

static SmallVector<Part> split(const Guard &guard) {
  SmallVector<Part> parts, pending = {{guard.condition, guard.isNegated}};
  for (unsigned steps = 0; !pending.empty(); ++steps) {
    auto [test, isNegated] = pending.pop_back_val();
    spv::Op opcode = steps < 2 * maxParts ? getOpcode(test->get()) : spv::OpNop;
    if (opcode != spv::OpLogicalNot &&
        opcode != (isNegated ? spv::OpLogicalOr : spv::OpLogicalAnd)) {
      parts.push_back({test, isNegated});
      continue;
    }
    for (OpOperand &operand : test->get().getDefiningOp()->getOpOperands())
      pending.push_back({&operand, isNegated != (opcode == spv::OpLogicalNot)});
  }
  return parts;
}

static std::optional<Comparison> matchComparison(Part part) {
  Value test = part.test->get();
  const ComparisonRow *row =
      llvm::find_if(comparisons, [opcode = getOpcode(test)](const auto &row) {
        return row.opcode == opcode;
      });
  if (row == std::end(comparisons) ||
      test.getDefiningOp()->getNumOperands() != 2)
    return std::nullopt;
  MutableArrayRef<OpOperand> operands = test.getDefiningOp()->getOpOperands();
  bool isSwapped = row->isSwapped != part.isNegated;
  if (!operands[0].get().getType().isInteger())
    return std::nullopt;
  return Comparison{&operands[isSwapped], &operands[!isSwapped], row->isSigned,
                    row->isStrict != part.isNegated};
}

static unsigned getWidth(OpOperand *integer) {
  return integer->get().getType().getIntOrFloatBitWidth();
}

/// The operands of the op that defines `value`, if it is that instruction.
static std::optional<std::pair<Value, Value>> matchBinary(Value value,
                                                          StringRef name) {
  Operation *op = value.getDefiningOp();
  const grammar::Instruction *instruction = op ? getInstruction(op) : nullptr;
  if (!instruction || instruction->name != name || op->getNumOperands() != 2)
    return std::nullopt;
  return std::pair(op->getOperand(0), op->getOperand(1));
}

/// What a test of alignment depends on: it is the same for neighbours.
static SmallVector<uint64_t> describeLowBitsTest(Value test,
                                                 LinearForms &forms) {
  auto equality = matchBinary(test, "OpIEqual");
  auto masked =
      equality ? matchBinary(equality->first, "OpBitwiseAnd") : std::nullopt;
  if (!masked || getConstantInt(equality->second) != 0)
    return {};
  uint64_t mask = getConstantInt(masked->second).value_or(0);
  if (!llvm::isMask_64(mask))
    return {};
  LinearForm low = forms.get(masked->first, llvm::popcount(mask));
  SmallVector<uint64_t> key = {spv::OpIEqual, mask, low.constant};
  low.appendTerms(key);
  return key;
}

SmallVector<Proviso, 0>
splitCondition(const Guard &guard, ValueNumbers &numbers, LinearForms &forms) {
  SmallVector<Proviso, 0> provisos;
  for (Part part : split(guard)) {
    Proviso &proviso =
        provisos.emplace_back(Proviso{part.test, part.isNegated});
    SmallVector<uint64_t> key = describeLowBitsTest(part.test->get(), forms);
    if (std::optional<Comparison> comparison = matchComparison(part)) {
      proviso.ordered = comparison->low;
      proviso.isSigned = comparison->isSigned;
      // A shift keeps the order of what is shifted.
      auto shift = matchBinary(proviso.ordered->get(), "OpShiftRightLogical");
      uint64_t amount = shift ? getConstantInt(shift->second).value_or(0) : 0;
      if (amount) {
        proviso.ordered =
            &proviso.ordered->get().getDefiningOp()->getOpOperand(0);
        proviso.isSigned = false;
      }
      LinearForm sum =
          forms.get(proviso.ordered->get(), getWidth(proviso.ordered));
      proviso.step =
          llvm::SignExtend64(sum.constant, getWidth(proviso.ordered));
      key = {spv::OpULessThan, comparison->isSigned, comparison->isStrict,
             amount, numbers.get(comparison->high->get())};
      sum.appendTerms(key);
    } else if (key.empty()) {
      key = {spv::OpNop, numbers.get(part.test->get()), part.isNegated};
    } else {
      key.push_back(part.isNegated);
    }
    // No other key starts with this.
    key.insert(key.begin(), UINT64_MAX);
    proviso.family = numbers.get(key);
  }
  return provisos;
}

namespace {
/// What holds in a guard's arm.
class Facts {
public:
  Facts(const Guard &guard, ValueNumbers &numbers)
      : guard(guard), numbers(numbers) {}

  /// What a clamped position equals there: a value, or null for zero.
  std::optional<Value> findUnclamped(Value position) {
    if (!isa_and_nonnull<spirv::GLUMinOp, spirv::BitwiseXorOp, InstOp>(
            position.getDefiningOp()))
      return std::nullopt;
    if (auto minimum = matchBinary(position, "GL.UMin")) {
      if (isAtMost(minimum->first, minimum->second))
        return minimum->first;
      if (isAtMost(minimum->second, minimum->first))
        return minimum->second;
    }
    return findBlended(position);
  }

private:
  bool isSame(Value a, Value b) { return numbers.get(a) == numbers.get(b); }

  /// Whether `value` is `limit`, or is the same with `max(x, y)` for an `x`
  /// that is at least `y`.
  bool isLimit(Value value, Value limit) {
    auto sum = matchBinary(value, "OpIAdd"),
         other = matchBinary(limit, "OpIAdd");
    auto maximum = sum ? matchBinary(sum->first, "GL.UMax") : std::nullopt;
    return isSame(value, limit) ||
           (maximum && other && isSame(sum->second, other->second) &&
            isSame(maximum->first, other->first) &&
            isAtMost(maximum->second, maximum->first, /*isPlain=*/true));
  }

  bool isAtMost(Value low, Value high, bool isPlain = false) {
    return llvm::any_of(split(guard), [&](Part part) {
      std::optional<Comparison> known = matchComparison(part);
      return known && !known->isSigned && isSame(known->low->get(), low) &&
             (isPlain ? isSame(high, known->high->get())
                      : isLimit(high, known->high->get()));
    });
  }

  /// In `other ^ ((wanted ^ other) & mask)`, where the guard makes the mask.
  std::optional<Value> findBlended(Value position) {
    auto outer = matchBinary(position, "OpBitwiseXor");
    auto masked =
        outer ? matchBinary(outer->second, "OpBitwiseAnd") : std::nullopt;
    auto mask =
        masked ? masked->second.getDefiningOp<spirv::SelectOp>() : nullptr;
    if (!mask || guard.isNegated ||
        mask.getCondition() != guard.condition->get() ||
        getConstantInt(mask.getTrueValue()) != UINT64_MAX)
      return std::nullopt;
    if (masked->first == outer->first)
      return Value();
    auto inner = matchBinary(masked->first, "OpBitwiseXor");
    if (!inner ||
        (inner->first != outer->first && inner->second != outer->first))
      return std::nullopt;
    return inner->first == outer->first ? inner->second : inner->first;
  }

  const Guard &guard;
  ValueNumbers &numbers;
};
} // namespace

void noteConfinedValues(Block *arm, ValueNumbers &numbers) {
  Guard guard = Guard::of(arm);
  if (!guard)
    return;
  Facts facts(guard, numbers);
  auto isInArm = [&](Operation *user) { return user->getBlock() == arm; };
  DenseSet<Value> seen;
  for (Operation &op : *arm)
    for (Value operand : op.getOperands())
      if (std::optional<Value> unclamped = facts.findUnclamped(operand);
          unclamped && seen.insert(operand).second &&
          llvm::all_of(operand.getUsers(), isInArm))
        numbers.noteEqual(operand, *unclamped);
}

} // namespace mlir::air
