// LLVM's integer instructions and intrinsics, at any width.
#include "Run/Reference/Operation.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace mlir::air::reference {

/// Where division is undefined, Metal's translation divides by one.
static APInt getDivisor(const APInt &a, const APInt &b, bool isSigned) {
  return b.isZero() || (isSigned && a.isMinSignedValue() && b.isAllOnes())
             ? APInt(b.getBitWidth(), 1)
             : b;
}

static APInt like(const APInt &a, uint64_t value) {
  return APInt(a.getBitWidth(), value);
}

/// The bits of `high` and `low` together, from bit `shift` on.
static APInt funnel(const APInt &high, const APInt &low, unsigned shift) {
  return high.concat(low).extractBits(low.getBitWidth(), shift);
}

namespace {
struct IntegerOperation {
  /// The opcode, the intrinsic without "llvm.", or an operation of `atomicrmw`.
  StringRef name;
  unsigned arity;
  APInt (*apply)(const APInt &, const APInt &, const APInt &);
  /// The result is poison unless the second operand is less than the width.
  bool shifts = false;
};
} // namespace

#define OF(expression)                                                         \
  [](const APInt &a, const APInt &b, const APInt &c) -> APInt {                \
    return expression;                                                         \
  }
constexpr IntegerOperation integerOperations[] = {
    {"add", 2, OF(a + b)},
    {"sub", 2, OF(a - b)},
    {"mul", 2, OF((a * b))},
    {"and", 2, OF((a & b))},
    {"or", 2, OF(a | b)},
    {"xor", 2, OF(a ^ b)},
    {"udiv", 2, OF(a.udiv(getDivisor(a, b, false)))},
    {"sdiv", 2, OF(a.sdiv(getDivisor(a, b, true)))},
    {"urem", 2, OF(a.urem(getDivisor(a, b, false)))},
    {"srem", 2, OF(a.srem(getDivisor(a, b, true)))},
    {"shl", 2, OF(a.shl(b)), true},
    {"lshr", 2, OF(a.lshr(b)), true},
    {"ashr", 2, OF(a.ashr(b)), true},
    {"abs", 1, OF(a.abs())},
    {"umin", 2, OF(a.ult(b) ? a : b)},
    {"umax", 2, OF(a.ugt(b) ? a : b)},
    {"smin", 2, OF(a.slt(b) ? a : b)},
    {"smax", 2, OF(a.sgt(b) ? a : b)},
    {"ucmp", 2, OF(APInt(128, a.ugt(b) - a.ult(b), true))},
    {"scmp", 2, OF(APInt(128, a.sgt(b) - a.slt(b), true))},
    {"uadd.sat", 2, OF(a.uadd_sat(b))},
    {"usub.sat", 2, OF(a.usub_sat(b))},
    {"sadd.sat", 2, OF(a.sadd_sat(b))},
    {"ssub.sat", 2, OF(a.ssub_sat(b))},
    {"ushl.sat", 2, OF(a.ushl_sat(b)), true},
    {"sshl.sat", 2, OF(a.sshl_sat(b)), true},
    {"ctpop", 1, OF(like(a, a.popcount()))},
    {"ctlz", 1, OF(like(a, a.countl_zero()))},
    {"cttz", 1, OF(like(a, a.countr_zero()))},
    {"bitreverse", 1, OF(a.reverseBits())},
    {"bswap", 1, OF(a.byteSwap())},
    {"fshl", 3, OF(funnel(a, b, a.getBitWidth() - c.urem(a.getBitWidth())))},
    {"fshr", 3, OF(funnel(a, b, c.urem(a.getBitWidth())))},
    {"nand", 2, OF(~(a & b))},
    {"uinc_wrap", 2, OF(a.uge(b) ? like(a, 0) : a + 1)},
    {"udec_wrap", 2, OF(a.isZero() || a.ugt(b) ? b : a - 1)},
    {"usub_cond", 2, OF(a.uge(b) ? a - b : a)},
    {"usub_sat", 2, OF(a.usub_sat(b))},
};
#undef OF

static const IntegerOperation *findOperation(StringRef name) {
  for (const IntegerOperation &operation : integerOperations)
    if (name == operation.name)
      return &operation;
  return nullptr;
}

Combiner getIntegerCombiner(StringRef name, unsigned width) {
  const IntegerOperation *operation = findOperation(name);
  if (!operation)
    return {};
  return [operation, width](Bits a, Bits b) {
    APInt second = toInteger(b, width);
    return toBits(operation->apply(toInteger(a, width), second, second));
  };
}

static Step decodeWithOverflow(const Operation &op, WithOverflowInst &call) {
  const IntegerOperation *operation =
      findOperation(Instruction::getOpcodeName(call.getBinaryOp()));
  return eachLane([operation, isSigned = call.isSigned(), a = op[0], b = op[1],
                   value = op.getResultPart(0),
                   overflows = op.getResultPart(1)](unsigned lane) {
    for (unsigned index = 0; index < value.count; ++index) {
      auto widen = [&](const Register &operand) {
        APInt x = operand.getInteger(lane, index);
        return isSigned ? x.sext(2 * a.width + 1) : x.zext(2 * a.width + 1);
      };
      APInt exact = operation->apply(widen(a), widen(b), APInt());
      value.set(lane, index, toBits(exact));
      overflows.set(
          lane, index,
          !(isSigned ? exact.isSignedIntN(a.width) : exact.isIntN(a.width)));
    }
  });
}

std::optional<Step> decodeIntegerMath(const Operation &op) {
  if (auto *call = dyn_cast<WithOverflowInst>(&op.instruction))
    return decodeWithOverflow(op, *call);
  StringRef name = op.name;
  if (auto *call = dyn_cast<IntrinsicInst>(&op.instruction))
    name = Intrinsic::getBaseName(call->getIntrinsicID()).split('.').second;
  const IntegerOperation *operation = findOperation(name);
  if (!operation || op.isAir())
    return std::nullopt;
  return eachScalar(
      op.result, [operation, &machine = op.machine, a = op[0],
                  b = op[operation->arity > 1],
                  c = op[operation->arity - 1]](unsigned lane, unsigned index) {
        APInt second = b.getInteger(lane, index);
        if (operation->shifts && second.uge(a.width))
          return toInteger(machine.getGarbage(), a.width);
        return operation->apply(a.getInteger(lane, index), second,
                                operation->arity > 2 ? c.getInteger(lane, index)
                                                     : second);
      });
}

} // namespace mlir::air::reference
