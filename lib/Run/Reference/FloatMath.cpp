// Float instructions and intrinsics, computed in double and rounded once.
#include "Run/Reference/Operation.h"

#include "llvm/IR/Operator.h"

#include <numbers>

using namespace llvm;

namespace mlir::air::reference {

static double sinPi(double x) {
  x = std::remainder(x, 2);
  return std::sin(std::numbers::pi *
                  (std::abs(x) > 0.5 ? std::copysign(1, x) - x : x));
}
static double cosPi(double x) {
  return sinPi(0.5 - std::abs(std::remainder(x, 2)));
}
static double clamp(double x, double low, double high) {
  return std::fmin(std::fmax(x, low), high);
}
/// -0 is less than 0, and a NaN loses.
static double getLeast(double a, double b) {
  return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b);
}
static double getGreatest(double a, double b) { return -getLeast(-a, -b); }

namespace {
struct FloatFunction {
  /// AIR's name, and LLVM's if that is another.
  StringRef name, llvmName;
  unsigned arity;
  bool isExact;
  double (*apply)(double, double, double);
};
} // namespace

#define OF(expression)                                                         \
  [](double a, double b, double c) -> double { return expression; }
#define LIBM(name, isExact) {#name, "", 1, isExact, OF(std::name(a))}
constexpr FloatFunction floatFunctions[] = {
    {"fadd", "", 2, true, OF(a + b)},
    {"fsub", "", 2, true, OF(a - b)},
    {"fmul", "", 2, true, OF((a * b))},
    {"fdiv", "divide", 2, false, OF(a / b)},
    {"fmod", "frem", 2, true, OF(std::fmod(a, b))},
    {"fmin", "minnum", 2, true, OF(std::fmin(a, b))},
    {"fmax", "maxnum", 2, true, OF(std::fmax(a, b))},
    {"min", "", 2, true, OF(std::fmin(a, b))},
    {"max", "", 2, true, OF(std::fmax(a, b))},
    {"minimum", "fminimum", 2, true,
     OF(std::isunordered(a, b) ? NAN : getLeast(a, b))},
    {"maximum", "fmaximum", 2, true,
     OF(std::isunordered(a, b) ? NAN : getGreatest(a, b))},
    {"minimumnum", "", 2, true, OF(getLeast(a, b))},
    {"maximumnum", "", 2, true, OF(getGreatest(a, b))},
    {"canonicalize", "", 1, true, OF(a)},
    {"fmin3", "", 3, true, OF(std::fmin(std::fmin(a, b), c))},
    {"fmax3", "", 3, true, OF(std::fmax(std::fmax(a, b), c))},
    {"fmedian3", "", 3, true, OF(clamp(c, std::fmin(a, b), std::fmax(a, b)))},
    {"clamp", "", 3, true, OF(clamp(a, b, c))},
    {"saturate", "", 1, true, OF(clamp(a, 0, 1))},
    {"sign", "", 1, true,
     OF(a > 0    ? 1
        : a < 0  ? -1
        : a == 0 ? a
                 : 0)},
    {"copysign", "", 2, true, OF(std::copysign(a, b))},
    {"rint", "roundeven", 1, true, OF(std::rint(a))},
    {"mix", "", 3, false, OF(a + (b - a) * c)},
    {"rsqrt", "", 1, false, OF(1 / std::sqrt(a))},
    {"exp10", "", 1, false, OF(std::pow(10, a))},
    {"pow", "", 2, false, OF(std::pow(a, b))},
    {"powr", "", 2, false, OF(a < 0 ? NAN : std::pow(a, b))},
    {"atan2", "", 2, false, OF(std::atan2(a, b))},
    {"sinpi", "", 1, false, OF(sinPi(a))},
    {"cospi", "", 1, false, OF(cosPi(a))},
    {"tanpi", "", 1, false, OF(sinPi(a) / cosPi(a))},
    LIBM(floor, true),
    LIBM(ceil, true),
    LIBM(round, true),
    LIBM(trunc, true),
    LIBM(nearbyint, true),
    LIBM(sqrt, false),
    LIBM(exp, false),
    LIBM(exp2, false),
    LIBM(log, false),
    LIBM(log2, false),
    LIBM(log10, false),
    LIBM(sin, false),
    LIBM(cos, false),
    LIBM(tan, false),
    LIBM(asin, false),
    LIBM(acos, false),
    LIBM(atan, false),
    LIBM(sinh, false),
    LIBM(cosh, false),
    LIBM(tanh, false),
    LIBM(asinh, false),
    LIBM(acosh, false),
    LIBM(atanh, false),
};
#undef LIBM
#undef OF

static const FloatFunction *findFunction(StringRef name) {
  for (const FloatFunction &function : floatFunctions)
    if (!name.empty() && (name == function.name || name == function.llvmName))
      return &function;
  return nullptr;
}

Combiner getFloatCombiner(StringRef name, Element real) {
  const FloatFunction *function = findFunction(name);
  if (!function)
    return {};
  return [function, real](Bits a, Bits b) {
    return encodeFloat(
        real, function->apply(decodeFloat(real, a), decodeFloat(real, b), 0));
  };
}

/// In a variant: the function with the errors that Metal allows.
static Step decodeLoosely(const Operation &op, const FloatFunction &function,
                          std::array<Register, 3> in) {
  auto *math = dyn_cast<FPMathOperator>(&op.instruction);
  bool isExact = function.isExact &&
                 !(isa<BinaryOperator>(op.instruction) &&
                   (math->hasAllowContract() || math->hasAllowReassoc()));
  bool assumesFinite = (op.isFast || (math && math->hasNoNaNs())) &&
                       op.machine.variant[Liberty::Uninitialized];
  return eachScalar(op.result, [=, &machine = op.machine, isFast = op.isFast,
                                real = op.result.real](unsigned lane,
                                                       unsigned index) {
    Texel x = {};
    for (unsigned operand = 0; operand < 3; ++operand)
      x[operand] = in[operand].getReal(lane, index);
    x[3] = function.apply(
        isFast && !isExact ? machine.perturb(x[0], real) : x[0], x[1], x[2]);
    if (assumesFinite &&
        any_of(x, [](double value) { return std::isnan(value); }))
      return decodeFloat(*real, machine.getGarbage());
    return isExact ? x[3] : machine.perturb(x[3], real);
  });
}

static Step decodeFunction(const Operation &op, const FloatFunction &function) {
  Register a = op[0], b = op[function.arity > 1], c = op[function.arity - 1];
  if (op.machine.variant.number)
    return decodeLoosely(op, function, {a, b, c});
  return eachScalar(op.result, [a, b, c, apply = function.apply](
                                   unsigned lane, unsigned index) {
    return apply(a.getReal(lane, index), b.getReal(lane, index),
                 c.getReal(lane, index));
  });
}

static Step decodeMultiplyAdd(const Operation &op) {
  // Vulkan may round the product even of an `fma`.
  bool isFused = op.machine.variant[Liberty::Rounding] % 2 == 0;
  return eachScalar(op.result, [isFused, a = op[0], b = op[1], c = op[2],
                                real = *op.result.real](unsigned lane,
                                                        unsigned index) {
    double product = a.getReal(lane, index) * b.getReal(lane, index);
    return (isFused ? product : decodeFloat(real, encodeFloat(real, product))) +
           c.getReal(lane, index);
  });
}

static uint64_t getNextAfter(uint64_t bits, double from, double to,
                             Element real) {
  if (std::isunordered(from, to) || from == to)
    return encodeFloat(real, std::isnan(from) ? from : to);
  if (from == 0)
    return encodeFloat(real, std::copysign(0.0, to)) + 1;
  return (to > from) == (from > 0) ? bits + 1 : bits - 1;
}

/// AIR's store their second result through a pointer, and LLVM's give a struct.
static Step decodeTwoResults(const Operation &op) {
  bool isFrexp = op.stem == "frexp", isModf = op.stem == "modf",
       stores = op.isAir();
  Register second = !stores   ? op.getResultPart(1)
                    : isFrexp ? Register{.width = 32}
                              : op.result;
  return eachScalar(stores ? op.result : op.getResultPart(0),
                    [=, &machine = op.machine, a = op[0],
                     pointer = op[stores]](unsigned lane, unsigned index) {
                      double x = a.getReal(lane, index), other = 0;
                      int exponent = 0;
                      double first = isFrexp ? std::frexp(x, &exponent)
                                     : isModf
                                         ? std::modf(x, &other)
                                         : machine.perturb(std::sin(x), a.real);
                      if (!isModf)
                        other = machine.perturb(std::cos(x), a.real);
                      uint64_t bits =
                          isFrexp ? exponent : encodeFloat(*second.real, other);
                      if (stores)
                        machine.store(lane,
                                      Memory::advance(pointer.get(lane),
                                                      index * second.width / 8),
                                      second, bits);
                      else
                        second.set(lane, index, bits);
                      return first;
                    });
}

static Step decodeClassTest(const Operation &op) {
  return eachScalar(op.result, [a = op[0], classes = op[1],
                                &semantics = op.instruction.getOperand(0)
                                                 ->getType()
                                                 ->getScalarType()
                                                 ->getFltSemantics()](
                                   unsigned lane, unsigned index) {
    return (APFloat(semantics, a.getInteger(lane, index)).classify() &
            classes.get(lane)) != 0;
  });
}

std::optional<Step> decodeFloatMath(const Operation &op) {
  if (op.operands.empty() || !op[0].real)
    return std::nullopt;
  if (op.name.starts_with("llvm.is.fpclass."))
    return decodeClassTest(op);
  if (is_contained({"sincos", "frexp", "modf"}, op.stem) &&
      (!op.isAir() || op.result.real))
    return decodeTwoResults(op);
  Register a = op[0], result = op.result;
  if (op.stem == "ilogb")
    return eachScalar(result, [a](unsigned lane, unsigned index) {
      return std::ilogb(a.getReal(lane, index));
    });
  if (!result.real)
    return std::nullopt;
  if (const FloatFunction *function = findFunction(op.stem))
    return decodeFunction(op, *function);

  uint64_t sign = uint64_t(1) << (a.width - 1);
  if (op.stem == "fneg" || op.stem == "fabs")
    return eachScalar(result, [a, sign, isAbs = op.stem == "fabs"](
                                  unsigned lane, unsigned index) {
      return isAbs ? a.get(lane, index) & ~sign : a.get(lane, index) ^ sign;
    });
  if (op.stem == "fma" || op.stem == "fmuladd")
    return decodeMultiplyAdd(op);
  if (op.stem == "fract")
    return eachScalar(result, [a, belowOne = decodeFloat(
                                      *a.real, encodeFloat(*a.real, 1) - 1)](
                                  unsigned lane, unsigned index) {
      double x = a.getReal(lane, index);
      return std::min(x - std::floor(x), belowOne);
    });
  if (op.stem == "dot")
    return eachScalar(result, [&machine = op.machine, a,
                               b = op[1]](unsigned lane, unsigned) {
      double sum = 0;
      for (unsigned index = 0; index < a.count; ++index)
        sum += machine.perturb(a.getReal(lane, index) * b.getReal(lane, index),
                               a.real);
      return sum;
    });
  if (op.stem == "ldexp")
    return eachScalar(result, [a, b = op[1]](unsigned lane, unsigned index) {
      return std::ldexp(a.getReal(lane, index), b.getSigned(lane, index));
    });
  if (op.stem == "nextafter")
    return eachScalar(result, [a, b = op[1]](unsigned lane, unsigned index) {
      return getNextAfter(a.get(lane, index), a.getReal(lane, index),
                          b.getReal(lane, index), *a.real);
    });
  if (op.stem == "powi")
    return eachScalar(result, [&machine = op.machine, a,
                               b = op[1]](unsigned lane, unsigned index) {
      return machine.perturb(
          std::pow(a.getReal(lane, index), b.getSigned(lane, index)), a.real);
    });
  return std::nullopt;
}

} // namespace mlir::air::reference
