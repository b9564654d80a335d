// The llvm.* intrinsics that optimizers and other front ends leave in AIR.
#include "Import/Importer.h"

namespace mlir::air {

namespace llvm_id = llvm::Intrinsic;

/// Those that are a function of Math.def.
static std::optional<MathFunction> getMathFunction(llvm_id::ID id) {
  static constexpr std::pair<llvm_id::ID, MathFunction> rows[] = {
#define SAME(name) {llvm_id::name, MathFunction::name}
      SAME(fma),
      SAME(fabs),
      SAME(floor),
      SAME(ceil),
      SAME(trunc),
      SAME(rint),
      SAME(round),
      SAME(sqrt),
      SAME(exp),
      SAME(exp2),
      SAME(exp10),
      SAME(log),
      SAME(log2),
      SAME(log10),
      SAME(sin),
      SAME(cos),
      SAME(tan),
      SAME(asin),
      SAME(acos),
      SAME(atan),
      SAME(atan2),
      SAME(sinh),
      SAME(cosh),
      SAME(tanh),
      SAME(pow),
      SAME(copysign),
      SAME(ldexp),
      SAME(smin),
      SAME(smax),
      SAME(umin),
      SAME(umax),
      SAME(sadd_sat),
      SAME(uadd_sat),
      SAME(ssub_sat),
      SAME(usub_sat),
      SAME(bswap),
      SAME(fshl),
      SAME(fshr),
#undef SAME
      {llvm_id::fmuladd, MathFunction::fma},
      {llvm_id::abs, MathFunction::sabs},
      {llvm_id::maxnum, MathFunction::fmax},
      {llvm_id::minnum, MathFunction::fmin},
      {llvm_id::bitreverse, MathFunction::reverse_bits},
      {llvm_id::ctpop, MathFunction::popcount},
      {llvm_id::ctlz, MathFunction::clz},
      {llvm_id::cttz, MathFunction::ctz},
      {llvm_id::roundeven, MathFunction::rint},
      {llvm_id::nearbyint, MathFunction::rint},
      {llvm_id::fptosi_sat, MathFunction::to_signed},
      {llvm_id::fptoui_sat, MathFunction::to_unsigned}};
  for (auto [known, function] : rows)
    if (known == id)
      return function;
  return std::nullopt;
}

namespace {
/// A float as its bits, which say what it is whatever a device flushes or
/// assumes.
struct FloatBits {
  explicit FloatBits(Term x)
      : all(x.asInteger()), magnitude(all & (all.like(-1) >> 1)),
        leastNormal(int64_t(1) << (cast<FloatType>(getElementTypeOrSelf(x))
                                       .getFPMantissaWidth() -
                                   1)),
        infinity(llvm::maxIntN(x.bits()) & -leastNormal) {}
  Term isNaN() const { return magnitude.gt(infinity); }
  /// Rises with the float, as a signed integer, and from -0 to +0.
  Term getRank() const { return all.isNegative().select(~magnitude, all); }

  Term all, magnitude;
  int64_t leastNormal, infinity;
};
} // namespace

Term pickExtreme(Term a, Term b, bool isMaximum, bool keepsNaN) {
  FloatBits x(a), y(b);
  Term isFirst =
      x.getRank().lt(y.getRank(), /*isSigned=*/true) ^ -int(isMaximum);
  isFirst = keepsNaN ? x.isNaN() | (~y.isNaN() & isFirst)
                     : y.isNaN() | (~x.isNaN() & isFirst);
  return isFirst.select(x.all, y.all).as(getElementTypeOrSelf(a));
}

static Term isInClasses(Term value, unsigned classes) {
  using enum llvm::FPClassTest;
  FloatBits x(value);
  Term magnitude = x.magnitude, isNegative = x.all.isNegative();
  Term result = isNegative.like(0);
  auto add = [&](unsigned ifNegative, unsigned ifPositive, int64_t first,
                 int64_t end) {
    if (!(classes & (ifNegative | ifPositive)))
      return;
    Term isIn = (magnitude - first).lt(end - first);
    if (!(classes & ifPositive))
      isIn = isIn & isNegative;
    else if (!(classes & ifNegative))
      isIn = isIn & ~isNegative;
    result = result | isIn;
  };
  int64_t quiet = x.infinity + x.leastNormal / 2;
  add(fcNegZero, fcPosZero, 0, 1);
  add(fcNegSubnormal, fcPosSubnormal, 1, x.leastNormal);
  add(fcNegNormal, fcPosNormal, x.leastNormal, x.infinity);
  add(fcNegInf, fcPosInf, x.infinity, x.infinity + 1);
  add(fcSNan, fcSNan, x.infinity + 1, quiet);
  add(fcQNan, fcQNan, quiet, x.infinity + x.leastNormal);
  return result;
}

static Values computeWithOverflow(Term a, Term b, llvm::WithOverflowInst &op) {
  Emitter &e = a.getEmitter();
  bool isSigned = op.isSigned();
  if (op.getBinaryOp() == llvm::Instruction::Mul) {
    Term low = a * b,
         high = e.math(isSigned ? MathFunction::smul_hi : MathFunction::umul_hi,
                       {a, b});
    return {low, high.ne(isSigned ? low.shiftSigned(a.bits() - 1) : a.like(0))};
  }
  if (op.getBinaryOp() == llvm::Instruction::Add) {
    Term sum = a + b;
    return {sum, isSigned ? ((sum ^ a) & (sum ^ b)).isNegative() : sum.lt(a)};
  }
  Term rest = a - b;
  return {rest, isSigned ? ((a ^ b) & (rest ^ a)).isNegative() : a.lt(b)};
}

/// The operation that an intrinsic applies to two numbers, or to each pair in
/// the reduction of a vector. Null if it is none of these.
static Value combine(llvm_id::ID id, Term a, Term b) {
  static constexpr std::pair<llvm_id::ID, Combine> rows[] = {
      {llvm_id::vector_reduce_add, Combine::Add},
      {llvm_id::vector_reduce_fadd, Combine::Add},
      {llvm_id::vector_reduce_mul, Combine::Mul},
      {llvm_id::vector_reduce_fmul, Combine::Mul},
      {llvm_id::vector_reduce_and, Combine::And},
      {llvm_id::vector_reduce_or, Combine::Or},
      {llvm_id::vector_reduce_xor, Combine::Xor},
      {llvm_id::vector_reduce_smin, Combine::Min},
      {llvm_id::vector_reduce_smax, Combine::Max},
      {llvm_id::vector_reduce_umin, Combine::UMin},
      {llvm_id::vector_reduce_umax, Combine::UMax}};
  for (auto [known, kind] : rows)
    if (known == id)
      return a.getEmitter().combine(kind, a, b);
  switch (id) {
  case llvm_id::minimum:
  case llvm_id::vector_reduce_fminimum:
    return pickExtreme(a, b, /*isMaximum=*/false, /*keepsNaN=*/true);
  case llvm_id::maximum:
  case llvm_id::vector_reduce_fmaximum:
    return pickExtreme(a, b, /*isMaximum=*/true, /*keepsNaN=*/true);
  case llvm_id::minimumnum:
  case llvm_id::vector_reduce_fmin:
    return pickExtreme(a, b, /*isMaximum=*/false, /*keepsNaN=*/false);
  case llvm_id::maximumnum:
  case llvm_id::vector_reduce_fmax:
    return pickExtreme(a, b, /*isMaximum=*/true, /*keepsNaN=*/false);
  default:
    return nullptr;
  }
}

/// From the first lane of the first operand to the last of the last.
static Imported reduce(Call &call, llvm_id::ID id) {
  Values lanes;
  for (Value operand : call.rest())
    llvm::append_range(lanes, call.e(operand).lanes());
  Value result = lanes[0];
  for (Value lane : llvm::drop_begin(lanes))
    if (!(result = combine(id, call.e(result), call.e(lane))))
      return std::nullopt;
  return {{result}};
}

static Imported importOthers(Call &call, llvm_id::ID id) {
  Emitter &e = call.e;
  switch (id) {
  case llvm_id::experimental_noalias_scope_decl:
  case llvm_id::donothing:
  case llvm_id::trap:
  case llvm_id::debugtrap:
  case llvm_id::sideeffect:
  case llvm_id::invariant_end:
  case llvm_id::stackrestore:
  case llvm_id::prefetch:
    return Values();
  case llvm_id::invariant_start:
  case llvm_id::stacksave:
    return {{e.zero(call.resultType())}};
  case llvm_id::expect:
  case llvm_id::expect_with_probability:
    return {{call.next()}};
  case llvm_id::launder_invariant_group:
  case llvm_id::strip_invariant_group:
    return {{call.nextPointer()}};
  case llvm_id::ptrmask: {
    Term pointer = call.nextPointer();
    Term bits = e.term<ToIntegerOp>(e.getI64Type(), Value(pointer));
    return {{e.offset(pointer, -(bits & ~call.nextInteger(64, true)))}};
  }
  case llvm_id::canonicalize:
    return {{call.next() * 1.}};
  case llvm_id::powi: {
    Term x = call.next(), power = call.next().toF32(/*isSigned=*/true);
    Term all = e.compose(Values(getLanes(x.getType()), power));
    return {{e.math(MathFunction::pow, {x.toF32(), all})
                 .toFloat(getElementTypeOrSelf(x))}};
  }
  case llvm_id::frexp: {
    Term x = call.next();
    return {{e.math(MathFunction::frexp_mantissa, x),
             e.math(MathFunction::frexp_exponent, x,
                    withElement(x.getType(), e.getI32Type()))}};
  }
  case llvm_id::is_fpclass: {
    Term value = call.next();
    return {{isInClasses(value, call.nextConstant())}};
  }
  case llvm_id::scmp:
  case llvm_id::ucmp: {
    Term a = call.next(), b = call.next();
    bool isSigned = id == llvm_id::scmp;
    unsigned bits = getBits(call.resultType());
    return {{a.gt(b, isSigned).resize(bits) - a.lt(b, isSigned).resize(bits)}};
  }
  case llvm_id::sshl_sat:
  case llvm_id::ushl_sat: {
    Term a = call.next(), count = call.next(), shifted = a << count;
    if (id == llvm_id::ushl_sat)
      return {{(shifted >> count).eq(a).select(shifted, -1)}};
    Term limit = a.shiftSigned(a.bits() - 1) ^ (a.like(-1) >> 1);
    return {{shifted.shiftSigned(count).eq(a).select(shifted, limit)}};
  }
  case llvm_id::minimum:
  case llvm_id::maximum:
  case llvm_id::minimumnum:
  case llvm_id::maximumnum: {
    Term a = call.next();
    return {{combine(id, a, call.next())}};
  }
  default:
    return call.name.starts_with("llvm.vector.reduce.") ? reduce(call, id)
                                                        : std::nullopt;
  }
}

Imported importLLVM(Call &call) {
  if (auto *checked = dyn_cast<llvm::WithOverflowInst>(&call.call)) {
    Term a = call.next();
    return computeWithOverflow(a, call.next(), *checked);
  }
  llvm_id::ID id = call.call.getIntrinsicID();
  std::optional<MathFunction> function = getMathFunction(id);
  if (!function)
    return importOthers(call, id);
  // What follows only says where the result may be poison.
  Values inputs = call.rest();
  inputs.truncate(getSignature(*function).operands);
  return {{call.e.math(*function, inputs, call.resultType())}};
}

} // namespace mlir::air
