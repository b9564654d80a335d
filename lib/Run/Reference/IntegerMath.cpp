// Integer instructions and intrinsics, computed in 128 bits and truncated.
#include "Run/Reference/Operation.h"

using namespace llvm;

namespace mlir::air::reference {
namespace {

using Wide = __int128;
using Unsigned = unsigned __int128;

struct Inputs {
  Wide a, b, c, d;
  unsigned width;
  bool isSigned;

  Wide getMask(Wide bits) const {
    return (Wide(1) << std::clamp<Wide>(bits, 0, width)) - 1;
  }
  Wide saturate(Wide x) const {
    Wide high = getMask(width - isSigned);
    return std::clamp(x, isSigned ? -high - 1 : 0, high);
  }
  /// Where division is undefined, Metal's translation divides by one.
  Wide getDivisor() const { return !b || saturate(a / b) != a / b ? 1 : b; }
  Wide multiplyHigh() const { return Unsigned(a) * Unsigned(b) >> width; }
  Wide multiplyAddSaturated() const {
    Wide result;
    bool overflows = __builtin_mul_overflow(a, b, &result) ||
                     __builtin_add_overflow(result, c, &result);
    return overflows ? getMask(width) : saturate(result);
  }
  Wide funnel(Wide high, Wide low, Wide shift) const {
    return (Unsigned(high) << width | low) >> shift;
  }
  Wide extractBits() const {
    unsigned count = std::min<uint32_t>(c, width);
    uint64_t field = a >> std::min<uint32_t>(b, width) & getMask(count);
    return isSigned && count ? Wide(SignExtend64(field, count)) : field;
  }
  Wide insertBits() const {
    unsigned offset = std::min<uint32_t>(c, width);
    Unsigned field = Unsigned(getMask(uint32_t(d))) << offset;
    return (a & ~field) | (Unsigned(b) << offset & field);
  }
};

enum Sign { ByName, Signed };

struct IntegerFunction {
  StringRef name, llvmName;
  unsigned arity;
  Sign sign;
  Wide (*apply)(const Inputs &);
};

} // namespace

#define OF(expression) [](const Inputs &x) -> Wide { return expression; }
constexpr IntegerFunction integerFunctions[] = {
    {"add", "", 2, ByName, OF(x.a + x.b)},
    {"sub", "", 2, ByName, OF(x.a - x.b)},
    {"mul", "", 2, ByName, OF(uint64_t(x.a) * uint64_t(x.b))},
    {"and", "", 2, ByName, OF((x.a & x.b))},
    {"or", "", 2, ByName, OF(x.a | x.b)},
    {"xor", "", 2, ByName, OF(x.a ^ x.b)},
    {"udiv", "", 2, ByName, OF(x.a / x.getDivisor())},
    {"sdiv", "", 2, Signed, OF(x.a / x.getDivisor())},
    {"urem", "", 2, ByName, OF(x.a % x.getDivisor())},
    {"srem", "", 2, Signed, OF(x.a % x.getDivisor())},
    {"abs", "", 1, ByName, OF(x.a < 0 ? -x.a : x.a)},
    {"min", "umin", 2, ByName, OF(std::min(x.a, x.b))},
    {"max", "umax", 2, ByName, OF(std::max(x.a, x.b))},
    {"smin", "", 2, Signed, OF(std::min(x.a, x.b))},
    {"smax", "", 2, Signed, OF(std::max(x.a, x.b))},
    {"min3", "", 3, ByName, OF(std::min({x.a, x.b, x.c}))},
    {"max3", "", 3, ByName, OF(std::max({x.a, x.b, x.c}))},
    {"median3", "", 3, ByName,
     OF(std::clamp(x.c, std::min(x.a, x.b), std::max(x.a, x.b)))},
    {"clamp", "", 3, ByName, OF(std::min(std::max(x.a, x.b), x.c))},
    {"abs_diff", "", 2, ByName, OF(std::max(x.a - x.b, x.b - x.a))},
    {"hadd", "", 2, ByName, OF((x.a + x.b) >> 1)},
    {"rhadd", "", 2, ByName, OF((x.a + x.b + 1) >> 1)},
    {"mul_hi", "", 2, ByName, OF(x.multiplyHigh())},
    {"mul24", "", 2, ByName, OF(x.a * x.b)},
    {"mad24", "", 3, ByName, OF(x.a * x.b + x.c)},
    {"mad_hi", "", 3, ByName, OF(x.multiplyHigh() + x.c)},
    {"mad_sat", "", 3, ByName, OF(x.multiplyAddSaturated())},
    {"add_sat", "uadd", 2, ByName, OF(x.saturate(x.a + x.b))},
    {"sub_sat", "usub", 2, ByName, OF(x.saturate(x.a - x.b))},
    {"sadd", "", 2, Signed, OF(x.saturate(x.a + x.b))},
    {"ssub", "", 2, Signed, OF(x.saturate(x.a - x.b))},
    {"popcount", "ctpop", 1, ByName,
     OF(std::popcount(uint64_t(x.a & x.getMask(x.width))))},
    {"clz", "ctlz", 1, ByName,
     OF(x.width - std::bit_width(uint64_t(x.a & x.getMask(x.width))))},
    {"ctz", "cttz", 1, ByName,
     OF(x.a ? std::countr_zero(uint64_t(x.a)) : x.width)},
    {"reverse_bits", "bitreverse", 1, ByName,
     OF(reverseBits(uint64_t(x.a)) >> (64 - x.width))},
    {"bswap", "", 1, ByName, OF(byteswap(uint64_t(x.a)) >> (64 - x.width))},
    {"rotate", "", 2, ByName,
     OF(x.funnel(x.a, x.a & x.getMask(x.width),
                 x.width - uint64_t(x.b) % x.width))},
    {"fshl", "", 3, ByName,
     OF(x.funnel(x.a, x.b, x.width - uint64_t(x.c) % x.width))},
    {"fshr", "", 3, ByName, OF(x.funnel(x.a, x.b, uint64_t(x.c) % x.width))},
    {"extract_bits", "", 3, ByName, OF(x.extractBits())},
    {"insert_bits", "", 4, ByName, OF(x.insertBits())},
    {"normalize_function_constant_predicate", "", 1, ByName, OF(x.a != 0)},
};
#undef OF

static const IntegerFunction *findFunction(StringRef name) {
  for (const IntegerFunction &function : integerFunctions)
    if (!name.empty() && (name == function.name || name == function.llvmName))
      return &function;
  return nullptr;
}

static Step decodeShift(const Operation &op) {
  unsigned opcode = op.instruction.getOpcode();
  return eachScalar(op.result,
                    [opcode, &machine = op.machine, a = op[0],
                     b = op[1]](unsigned lane, unsigned index) -> uint64_t {
                      uint64_t count = b.get(lane, index);
                      if (count >= a.width)
                        return machine.getGarbage();
                      if (opcode == Instruction::AShr)
                        return a.getSigned(lane, index) >> count;
                      return opcode == Instruction::Shl
                                 ? a.get(lane, index) << count
                                 : a.get(lane, index) >> count;
                    });
}

std::optional<Step> decodeIntegerMath(const Operation &op) {
  if (op.instruction.isShift())
    return decodeShift(op);
  if (op.stem == "any" || op.stem == "all")
    return eachScalar(op.result, [a = op[0], isAll = op.stem == "all"](
                                     unsigned lane, unsigned) {
      unsigned falses = std::count(a.of(lane), a.of(lane) + a.count, 0);
      return isAll ? falses == 0 : falses < a.count;
    });
  const IntegerFunction *function = findFunction(op.stem);
  if (!function || !op.instruction.getType()->isIntOrIntVectorTy())
    return std::nullopt;
  bool isSigned = function->sign == Signed || op.has("s") ||
                  op.name.starts_with("llvm.abs");
  std::array<Register, 4> in;
  for (unsigned index = 0; index < function->arity; ++index)
    in[index] = op[index];
  return eachScalar(
      op.result, [in, isSigned, function](unsigned lane, unsigned index) {
        auto get = [&](unsigned operand) -> Wide {
          if (operand >= function->arity)
            return 0;
          return isSigned ? Wide(in[operand].getSigned(lane, index))
                          : in[operand].get(lane, index);
        };
        return uint64_t(function->apply(
            {get(0), get(1), get(2), get(3), in[0].width, isSigned}));
      });
}

Combiner getCombiner(StringRef name, const Register &like, bool isSigned) {
  name = name == "sum" ? "add" : name == "product" ? "mul" : name;
  if (!like.real) {
    const IntegerFunction *function = findFunction(name);
    if (!function || function->arity != 2)
      return {};
    return [function, isSigned, width = like.width](uint64_t a, uint64_t b) {
      auto extend = [&](uint64_t x) {
        return isSigned ? Wide(SignExtend64(x, width)) : x;
      };
      return uint64_t(function->apply(
                 {extend(a), extend(b), 0, 0, width, isSigned})) &
             maskTrailingOnes<uint64_t>(width);
    };
  }
  if (!is_contained({"add", "sub", "mul", "min", "max"}, name))
    return {};
  return [name, real = *like.real](uint64_t a, uint64_t b) {
    double x = decodeFloat(real, a), y = decodeFloat(real, b);
    return encodeFloat(real, name == "add"   ? x + y
                             : name == "sub" ? x - y
                             : name == "mul" ? x * y
                             : name == "min" ? std::fmin(x, y)
                                             : std::fmax(x, y));
  };
}

} // namespace mlir::air::reference
