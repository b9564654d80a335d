// Metal's float functions, from the few instructions that Vulkan makes precise.
// Most reduce their argument to a small interval, sum a Taylor series there,
// and select the special cases at the end:
//
//   exp(x)  ->  n = rint(x / ln 2), r = x - n ln 2
//               isnan(x) ? x : (1 + r + r^2 / 2 + ... + r^7 / 5040) * 2^n
#include "Transforms/Utils/Numbers/Math.h"

#include <numbers>

namespace mlir::air {

using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;

constexpr int64_t signBit = 0x80000000, exponentBits = 0x7F800000,
                  mantissaBits = 0x007FFFFF;
constexpr double infinity = HUGE_VAL;

Term copySign(Term magnitude, Term sign) {
  uint64_t bit = uint64_t(1) << (sign.bits() - 1);
  return ((magnitude.asInteger() & ~bit) | (sign.asInteger() & bit))
      .as(getElementTypeOrSelf(magnitude));
}

static Term isNaN(Term x) { return x.ne(x); }
static Term hasSign(Term x) { return x.asInteger().isNegative(); }
static Term clamp(Term x, double bound) { return x.max(-bound).min(bound); }
static Term toInt(Term x) { return x.toInteger(32, /*isSigned=*/true); }
static Term powerOfTwo(Term n) { return ((n + 127) << 23).asF32(); }

/// The leading 12 bits, so that the product of two such is exact.
static Term head(Term x) { return (x.asInteger() & ~0xFFF).asF32(); }
static double head(double x) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(float(x)) & ~0xFFF);
}

/// The coefficients start with the constant term.
static Term polynomial(Term x, ArrayRef<double> coefficients) {
  Term sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum.fast(MathFunction::fma, {x, coefficient});
  return sum;
}

/// For `n` within 250 of zero.
static Term scale(Term x, Term n) {
  Term half = n.shiftSigned(1);
  return x * powerOfTwo(half) * powerOfTwo(n - half);
}

Term dividePrecisely(Term x, Term y) {
  Term q = x / y, qHead = head(q), yHead = head(y);
  Term qTail = q - qHead, yTail = y - yHead;
  Term rest = x - qHead * yHead - qHead * yTail - qTail * yHead - qTail * yTail;
  Term better = q + rest / y;
  // Near the ends of the range the remainder is lost.
  Term smallest = x.abs().min(y.abs()).min(q.abs());
  return (smallest.gt(0x1p-100) & better.abs().lt(infinity)).select(better, q);
}

//===-- Exponentials and logarithms ---------------------------------------===//

/// For |x| up to ln(2) / 2.
static Term smallExpMinusOne(Term x) {
  Term tail =
      polynomial(x, {1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040});
  return (x * x).fast(MathFunction::fma, {tail, x});
}

/// exp(x * logBase) * 2^shift
static Term exponential(Term x, double logBase, int shift = 0) {
  double step = ln2 / logBase;
  Term bounded = clamp(x, 200 * step),
       n = (bounded * (1 / step)).fast(MathFunction::rint);
  // The first product is exact, whether or not the device fuses it.
  Term rest = n.fast(MathFunction::fma, {n.like(-head(step)), bounded});
  rest = n.fast(MathFunction::fma, {n.like(head(step) - step), rest});
  if (logBase != 1)
    rest = rest * logBase;
  return isNaN(x).select(x,
                         scale(smallExpMinusOne(rest) + 1, toInt(n) + shift));
}

Term roughExponential(MathFunction function, Term x) {
  // Vulkan promises nothing of infinities, and a half has ended long before.
  return isNaN(x).select(x, clamp(x, 32).fast(function));
}

static Term expMinusOne(Term x) {
  return x.abs().lt(0.34).select(smallExpMinusOne(x), exponential(x, 1) - 1);
}

/// log2 of a positive normal number, as 12 leading bits and the rest.
static std::pair<Term, Term> preciseLog2(Term x) {
  constexpr int64_t rootOfHalf = 0x3F3504F3;
  Term moved = x.asInteger() - rootOfHalf;
  Term exponent = moved.shiftSigned(23).toF32(/*isSigned=*/true);
  Term m = ((moved & mantissaBits) + rootOfHalf).asF32();
  // ln(m) = 2 atanh(s), where s = (m - 1) / (m + 1).
  Term u = m - 1, v = m + 1, inverse = v.like(1) / v;
  Term sHead = head(u * inverse), vHead = head(v);
  Term sTail = (u - sHead * vHead - sHead * (m - (vHead - 1))) * inverse;
  Term s = sHead + sTail, square = s * s;
  Term tail =
      sTail + s * square *
                  polynomial(square, {1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11});
  constexpr double factor = 2 / ln2;
  Term large = sHead * head(factor);
  Term small = sHead * (factor - head(factor)) + tail * factor;
  Term leading = head(exponent + large + small);
  return {leading, exponent - leading + large + small};
}

/// log2(x) * factor
static Term logarithm(Term x, double factor) {
  auto [leading, rest] = preciseLog2(x);
  Term result = leading * head(factor) +
                (leading * (factor - head(factor)) + rest * factor);
  Term special = x.abs().lt(0x1p-126).select(-infinity, x.lt(0).select(NAN, x));
  return (x.ge(0x1p-126) & x.lt(infinity)).select(result, special);
}

static Term logOfOnePlus(Term x) {
  Term sum = x + 1;
  return (sum.eq(1) | sum.eq(infinity))
      .select(x, logarithm(sum, ln2) * (x / (sum - 1)));
}

/// For a base that is not negative.
static Term power(Term x, Term y, bool isFast) {
  Term result = x;
  if (isFast) {
    result = (x.fast(MathFunction::log2) * y).fast(MathFunction::exp2);
  } else {
    auto [leading, rest] = preciseLog2(x);
    Term bounded = clamp(y, 0x1p40), yHead = head(bounded);
    Term large = yHead * leading,
         small = (bounded - yHead) * leading + bounded * rest;
    Term n = clamp(large + small, 200).fast(MathFunction::rint);
    result = scale(smallExpMinusOne(clamp(large - n + small, 1) * ln2) + 1,
                   toInt(n));
  }
  Term isZero = x.lt(0x1p-126);
  result = (isZero | x.eq(infinity))
               .select((isZero ^ y.gt(0)).select(x.like(infinity), 0), result);
  result = (isNaN(x) | isNaN(y)).select(NAN, result);
  return (y.eq(0) | x.eq(1)).select(1, result);
}

static Term signedPower(Term x, Term y, bool isFast) {
  Term result = power(x.abs(), y, isFast), half = y * 0.5;
  Term isWhole = y.fast(MathFunction::trunc).eq(y);
  Term isOdd = isWhole & half.fast(MathFunction::trunc).ne(half);
  result = (hasSign(x) & isOdd).select(-result, result);
  return (x.lt(0) & x.gt(-infinity) & ~isWhole).select(NAN, result);
}

//===-- Circular functions ------------------------------------------------===//

namespace {
/// `quadrant` right angles and `rest` radians, at most half of one.
struct Angle {
  Term quadrant, rest;
};
} // namespace

/// Payne and Hanek's reduction: the mantissa times 96 of the bits of 2 / pi.
static Angle reduce(Term x) {
  static constexpr uint32_t twoOverPi[] = {0,          0xA2F9836E, 0x4E441529,
                                           0xFC2757D1, 0xF534DDC0, 0xDB629599,
                                           0x3C439041, 0xFE5163AB};
  Term bits = x.abs().asInteger(), start = (bits >> 23).max(120) - 120;
  Term index = start >> 5, shift = start & 31;
  SmallVector<Term> isIndex, words, window;
  for (unsigned choice : llvm::seq(1, 5))
    isIndex.push_back(index.eq(choice));
  for (unsigned offset : llvm::seq(4)) {
    Term word = bits.like(twoOverPi[offset]);
    for (auto [choice, isChosen] : llvm::enumerate(isIndex))
      word = isChosen.select(twoOverPi[offset + choice + 1], word);
    words.push_back(word);
  }
  for (unsigned offset : llvm::seq(3))
    window.push_back(words[offset] << shift |
                     (words[offset + 1] >> 1) >> (shift ^ 31));
  Term m = (bits & mantissaBits) | (mantissaBits + 1);
  Term middle = m * window[1], low = middle + multiplyHigh(m, window[2], false);
  Term high = m * window[0] + multiplyHigh(m, window[1], false) +
              low.lt(middle).resize(32) + (low >> 31);
  Term quadrant = (high + (1 << 29)) >> 30;
  Term rest =
      ((high - (quadrant << 30)).toF32(true) + low.toF32(true) * 0x1p-32) *
      (pi / 2 * 0x1p-30);
  Term isSmall = x.abs().le(pi / 4), isNegative = x.lt(0);
  rest = x.abs().lt(infinity).select(isNegative.select(-rest, rest), NAN);
  return {isSmall.select(0, isNegative.select(-quadrant, quadrant)),
          isSmall.select(x, rest)};
}

static Angle reduceHalfTurns(Term x) {
  Term within = x - (x * 0.5).fast(MathFunction::trunc) * 2,
       n = (within * 2).fast(MathFunction::rint);
  return {toInt(clamp(n, 4)), x.eq(0).select(x, (within - n * 0.5) * pi)};
}

/// The sine and the cosine of at most half a right angle.
static std::pair<Term, Term> smallSineAndCosine(Term x) {
  Term square = x * x;
  return {
      x * polynomial(square, {1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880}),
      polynomial(square,
                 {1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800})};
}

/// The sine of an angle that is turned further by some right angles.
static Term sine(Angle angle, int rightAngles = 0) {
  auto [s, c] = smallSineAndCosine(angle.rest);
  Term quadrant = angle.quadrant + rightAngles;
  Term result = (quadrant & 1).ne(0).select(c, s);
  return (quadrant & 2).ne(0).select(-result, result);
}

static Term cosine(Angle angle) { return sine(angle, /*rightAngles=*/1); }

static Term tangent(Angle angle) {
  auto [s, c] = smallSineAndCosine(angle.rest);
  Term isOdd = (angle.quadrant & 1).ne(0);
  return isOdd.select(-c, s) / isOdd.select(s, c);
}

static Term arcTangent(Term y, Term x) {
  Term a = x.abs(), b = y.abs(), small = a.min(b), large = a.max(b);
  // Dividing by a huge number may give zero.
  Term shrink = large.gt(0x1p100).select(x.like(0x1p-32), 1);
  Term t = small.eq(large).select(large.eq(0).select(x.like(0), 1),
                                  small * shrink / (large * shrink));
  Term isLarge = t.gt(std::numbers::sqrt2 - 1);
  t = isLarge.select((t - 1) / (t + 1), t);
  Term angle = t * polynomial(t * t, {1, -1. / 3, 1. / 5, -1. / 7, 1. / 9,
                                      -1. / 11, 1. / 13, -1. / 15, 1. / 17});
  angle = isLarge.select(angle + pi / 4, angle);
  angle = b.gt(a).select(-angle + pi / 2, angle);
  angle = hasSign(x).select(-angle + pi, angle);
  return (isNaN(x) | isNaN(y)).select(NAN, copySign(angle, y));
}

static Term root(Term x) {
  return x.lt(0).select(NAN, x.fast(MathFunction::sqrt));
}

/// The other leg of a right triangle whose hypotenuse is 1.
static Term otherLeg(Term x) { return root((-x + 1) * (x + 1)); }

//===-- Hyperbolic functions ----------------------------------------------===//

/// exp(x) / 2 and exp(-x) / 2. The first is finite for as long as their sum is.
static std::pair<Term, Term> halfExponentials(Term x) {
  Term half = exponential(x, 1, /*shift=*/-1);
  return {half, half.like(0.25) / half};
}

static Term hyperbolicSine(Term x) {
  Term a = x.abs();
  auto [half, inverse] = halfExponentials(a);
  Term t = expMinusOne(a);
  return copySign(a.lt(1).select((t + t / (t + 1)) * 0.5, half - inverse), x);
}

static Term hyperbolicCosine(Term x) {
  auto [half, inverse] = halfExponentials(x.abs());
  return half + inverse;
}

static Term hyperbolicTangent(Term x) {
  Term a = x.abs(), t = expMinusOne(a.min(10) * 2);
  return isNaN(x).select(
      x, a.lt(10).select(copySign(t / (t + 2), x), copySign(x.like(1), x)));
}

/// Past this, the area sine and the area cosine of x are both ln(2 x).
constexpr double hugeArea = 0x1p14;

/// ln(1 + small), or ln(2 a) where `a` is huge.
static Term areaLogarithm(Term a, Term isHuge, Term small) {
  return logOfOnePlus(isHuge.select(a - 1, small)) +
         isHuge.select(a.like(ln2), 0);
}

static Term areaSine(Term x) {
  Term a = x.abs(), isHuge = a.gt(hugeArea);
  Term small = a + a * a / ((a * a + 1).fast(MathFunction::sqrt) + 1);
  return copySign(areaLogarithm(a, isHuge, small), x);
}

static Term areaCosine(Term x) {
  Term a = x.abs(), isHuge = a.gt(hugeArea), t = x - 1;
  Term result = areaLogarithm(a, isHuge, t + root(t * (t + 2)));
  return x.lt(1).select(NAN, result);
}

static Term areaTangent(Term x) {
  Term a = x.abs();
  return a.eq(1).select(x * infinity,
                        copySign(logOfOnePlus(a * 2 / (-a + 1)) * 0.5, x));
}

//===-- Exponents and bits ------------------------------------------------===//

static Term biasedExponent(Term bits) { return bits >> 23 & 0xFF; }
static Term isNormal(Term biased) { return (biased - 1).lt(254); }

/// x * 2^n, for any `n`.
static Term loadExponent(Term x, Term n) {
  Term bounded = n.max(-300, /*isSigned=*/true).min(300, /*isSigned=*/true);
  Term first = bounded.shiftSigned(2);
  return scale(x * powerOfTwo(first), bounded - first);
}

/// With the mantissa from 0.5 to 1.
static Term exponentOf(Term x) {
  Term biased = biasedExponent(x.asInteger());
  return isNormal(biased).select(biased - 126, 0);
}

static Term mantissaOf(Term x) {
  Term bits = x.asInteger();
  return isNormal(biasedExponent(bits))
      .select(((bits & ~exponentBits) | 126 << 23).asF32(), x);
}

static Term integerLog2(Term x) {
  Term biased = biasedExponent(x.asInteger());
  return isNormal(biased).select(
      biased - 127,
      x.abs().eq(infinity).select(biased.like(INT32_MAX), signBit));
}

Term nextAfter(Term x, Term y) {
  Term bits = x.asInteger(), a = x.toF32(), b = y.toF32();
  Term next = (a.lt(b) ^ bits.isNegative()).select(bits + 1, bits - 1);
  Term tiny = copySign(bits.like(1), y);
  Term result = (bits << 1).eq(0).select(tiny, next).as(x.getType());
  return isNaN(a).select(x, (a.lt(b) | a.gt(b)).select(result, y));
}

//===-- The rest ----------------------------------------------------------===//

/// Subtracts multiples of `y` by powers of two, each step being exact.
static Term remainder(Term x, Term y) {
  Emitter &e = x.getEmitter();
  Term a = x.abs(), b = y.abs(), isDefined = a.lt(infinity) & b.ge(0x1p-126);
  Term reduces = isDefined & a.ge(b);
  Term rest = e(e.branch(reduces, [&] {
    return e.loop(a, [&](Values &state) {
      Term r = e(state[0]);
      Term multiple =
          (r.asInteger() & exponentBits) | (b.asInteger() & mantissaBits);
      multiple =
          multiple.gt(r.asInteger()).select(multiple - (1 << 23), multiple);
      state[0] = r - multiple.asF32();
      return e(state[0]).ge(b);
    });
  })[0]);
  return isDefined.select(reduces.select(copySign(rest, x), x), NAN);
}

/// Ties go away from zero.
static Term roundAway(Term x) {
  Term whole = x.fast(MathFunction::trunc);
  return (x - whole).abs().ge(0.5).select(whole + copySign(x.like(1), x),
                                          whole);
}

/// It stays below 1 also when it is rounded to `declared`.
static Term fraction(Term x, FloatType declared, bool isFast) {
  int precision = declared.getFPMantissaWidth();
  Term part =
      (x - x.fast(MathFunction::floor)).min(1 - std::ldexp(1, -precision));
  return isFast ? part
                : x.abs().lt(infinity).select(part, isNaN(x).select(x, 0));
}

/// Saturates, and turns a NaN into zero.
static Term convertToInteger(Term x, unsigned bits, bool isSigned) {
  double end = std::ldexp(1, bits - isSigned);
  double last = bits < 24 ? end - 1 : std::nextafter(float(end), 0.f);
  Term bounded = x.max(isSigned ? -end : 0).min(last);
  Term result = bounded.toInteger(std::max(bits, 32u), isSigned).resize(bits);
  if (bits >= 24)
    result = x.ge(end).select(result.like(-1) >> int(isSigned), result);
  return x.eq(x).select(result, 0);
}

Term expandFloatFunction(MathFunction function, ArrayRef<Term> in, bool isFast,
                         Type declared) {
  Term x = in[0], y = in[in.size() > 1], z = in.back();
  switch (function) {
  case MathFunction::exp:
    return exponential(x, 1);
  case MathFunction::exp2:
    return exponential(x, ln2);
  case MathFunction::exp10:
    return isFast ? (x * (ln10 / ln2)).fast(MathFunction::exp2)
                  : exponential(x, ln10);
  case MathFunction::log:
    return logarithm(x, ln2);
  case MathFunction::log2:
    return logarithm(x, 1);
  case MathFunction::log10:
    return isFast ? x.fast(MathFunction::log2) * (ln2 / ln10)
                  : logarithm(x, ln2 / ln10);
  case MathFunction::pow:
    return signedPower(x, y, isFast);
  case MathFunction::powr:
    return x.lt(0).select(NAN, power(x.abs(), y, isFast));

  case MathFunction::sin:
    return sine(reduce(x));
  case MathFunction::cos:
    return cosine(reduce(x));
  case MathFunction::tan:
    return tangent(reduce(x));
  case MathFunction::sinpi:
    return sine(reduceHalfTurns(x));
  case MathFunction::cospi:
    return cosine(reduceHalfTurns(x));
  case MathFunction::tanpi:
    return tangent(reduceHalfTurns(x));
  case MathFunction::asin:
    return arcTangent(x, otherLeg(x));
  case MathFunction::acos:
    return arcTangent(otherLeg(x), x);
  case MathFunction::atan:
    return arcTangent(x, x.like(1));
  case MathFunction::atan2:
    return arcTangent(x, y);

  case MathFunction::sinh:
    return hyperbolicSine(x);
  case MathFunction::cosh:
    return hyperbolicCosine(x);
  case MathFunction::tanh:
    return hyperbolicTangent(x);
  case MathFunction::asinh:
    return areaSine(x);
  case MathFunction::acosh:
    return areaCosine(x);
  case MathFunction::atanh:
    return areaTangent(x);

  case MathFunction::ldexp:
    return loadExponent(x, y);
  case MathFunction::frexp_exponent:
    return exponentOf(x);
  case MathFunction::frexp_mantissa:
    return mantissaOf(x);
  case MathFunction::ilogb:
    return integerLog2(x);

  case MathFunction::round:
    return roundAway(x);
  case MathFunction::fract:
    return fraction(x, cast<FloatType>(declared), isFast);
  case MathFunction::sign:
    return x.abs().gt(0).select(copySign(x.like(1), x), isNaN(x).select(0, x));
  case MathFunction::saturate:
    return x.max(0).min(1);
  case MathFunction::clamp:
    return x.max(y).min(z);
  case MathFunction::fmin3:
    return x.min(y).min(z);
  case MathFunction::fmax3:
    return x.max(y).max(z);
  case MathFunction::fmedian3:
    return x.min(y).max(x.max(y).min(z));
  case MathFunction::mix:
    return (y - x).fast(MathFunction::fma, {z, x});
  case MathFunction::fdim:
    return x.le(y).select(0, x - y);
  case MathFunction::divide:
    return isFast ? x / y : dividePrecisely(x, y);
  case MathFunction::fmod:
    return isFast ? x - y * dividePrecisely(x, y).fast(MathFunction::trunc)
                  : remainder(x, y);

  case MathFunction::to_signed:
    return convertToInteger(x, getBits(declared), /*isSigned=*/true);
  case MathFunction::to_unsigned:
    return convertToInteger(x, getBits(declared), /*isSigned=*/false);

  // The instructions that the others are made of.
  case MathFunction::fabs:
  case MathFunction::floor:
  case MathFunction::ceil:
  case MathFunction::trunc:
  case MathFunction::rint:
  case MathFunction::sqrt:
  case MathFunction::rsqrt:
  case MathFunction::fmin:
  case MathFunction::fmax:
  case MathFunction::fma:
  // These need more than one lane, or the bits of the declared type.
  case MathFunction::dot:
  case MathFunction::copysign:
  case MathFunction::nextafter:
#define AIR_INTEGER_MATH(name, ...) case MathFunction::name:
#include "AirDialect/Math.def"
    break;
  }
  llvm_unreachable("the function has no expansion on f32");
}

} // namespace mlir::air
