// AIR's integer functions, computed in 128 bits and truncated.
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

/// Whether the name must give a sign.
enum Sign { Any, Needed };

struct IntegerFunction {
  StringRef name;
  unsigned arity;
  Sign sign;
  Wide (*apply)(const Inputs &);
};

} // namespace

#define OF(expression) [](const Inputs &x) -> Wide { return expression; }
constexpr IntegerFunction integerFunctions[] = {
    {"abs", 1, Needed, OF(x.a < 0 ? -x.a : x.a)},
    {"min", 2, Needed, OF(std::min(x.a, x.b))},
    {"max", 2, Needed, OF(std::max(x.a, x.b))},
    {"min3", 3, Needed, OF(std::min({x.a, x.b, x.c}))},
    {"max3", 3, Needed, OF(std::max({x.a, x.b, x.c}))},
    {"median3", 3, Needed,
     OF(std::clamp(x.c, std::min(x.a, x.b), std::max(x.a, x.b)))},
    {"clamp", 3, Needed, OF(std::min(std::max(x.a, x.b), x.c))},
    {"abs_diff", 2, Needed, OF(std::max(x.a - x.b, x.b - x.a))},
    {"hadd", 2, Needed, OF((x.a + x.b) >> 1)},
    {"rhadd", 2, Needed, OF((x.a + x.b + 1) >> 1)},
    {"mul_hi", 2, Needed, OF(x.multiplyHigh())},
    {"mul24", 2, Any, OF(x.a * x.b)},
    {"mad24", 3, Any, OF(x.a * x.b + x.c)},
    {"mad_hi", 3, Needed, OF(x.multiplyHigh() + x.c)},
    {"mad_sat", 3, Needed, OF(x.multiplyAddSaturated())},
    {"add_sat", 2, Needed, OF(x.saturate(x.a + x.b))},
    {"sub_sat", 2, Needed, OF(x.saturate(x.a - x.b))},
    {"popcount", 1, Any, OF(std::popcount(uint64_t(x.a & x.getMask(x.width))))},
    {"clz", 1, Any,
     OF(x.width - std::bit_width(uint64_t(x.a & x.getMask(x.width))))},
    {"ctz", 1, Any, OF(x.a ? std::countr_zero(uint64_t(x.a)) : x.width)},
    {"reverse_bits", 1, Any, OF(reverseBits(uint64_t(x.a)) >> (64 - x.width))},
    {"rotate", 2, Any,
     OF(x.funnel(x.a, x.a & x.getMask(x.width),
                 x.width - uint64_t(x.b) % x.width))},
    {"extract_bits", 3, Needed, OF(x.extractBits())},
    {"insert_bits", 4, Any, OF(x.insertBits())},
    {"normalize_function_constant_predicate", 1, Any, OF(x.a != 0)},
};
#undef OF

std::optional<Step> decodeIntegerLibrary(const Operation &op) {
  if (!op.isAir() || !op.instruction.getType()->isIntOrIntVectorTy())
    return std::nullopt;
  if (op.stem == "any" || op.stem == "all")
    return eachScalar(op.result, [a = op[0], isAll = op.stem == "all"](
                                     unsigned lane, unsigned) {
      const uint64_t *first = a.data + a.find(lane, 0);
      unsigned falses = std::count(first, first + a.count, 0);
      return isAll ? falses == 0 : falses < a.count;
    });
  const IntegerFunction *function =
      find_if(integerFunctions,
              [&](const IntegerFunction &row) { return row.name == op.stem; });
  if (function == std::end(integerFunctions))
    return std::nullopt;
  if (op[0].real || (function->sign == Needed && !op.isSigned()))
    return op.refuse();
  bool isSigned = op.isSigned().value_or(false);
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

} // namespace mlir::air::reference
