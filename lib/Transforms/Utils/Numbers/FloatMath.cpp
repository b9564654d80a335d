// Polynomials are Taylor series, on intervals small enough for a float.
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

static Term circular(StringRef name, Angle angle) {
  Term r = angle.rest, square = r * r;
  Term sine =
      r * polynomial(square, {1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880});
  Term cosine = polynomial(
      square, {1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800});
  Term quadrant = angle.quadrant + int(name == "cos"),
       isOdd = (quadrant & 1).ne(0);
  if (name == "tan")
    return isOdd.select(-cosine, sine) / isOdd.select(sine, cosine);
  Term result = isOdd.select(cosine, sine);
  return (quadrant & 2).ne(0).select(-result, result);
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

static Term hyperbolic(StringRef name, Term x) {
  Term a = x.abs();
  if (name == "tanh") {
    Term t = expMinusOne(a.min(10) * 2);
    return isNaN(x).select(
        x, a.lt(10).select(copySign(t / (t + 2), x), copySign(x.like(1), x)));
  }
  if (name == "atanh")
    return a.eq(1).select(x * infinity,
                          copySign(logOfOnePlus(a * 2 / (-a + 1)) * 0.5, x));
  if (name == "asinh" || name == "acosh") {
    Term isHuge = a.gt(0x1p14), t = x - 1;
    Term small = name == "asinh"
                     ? a + a * a / ((a * a + 1).fast(MathFunction::sqrt) + 1)
                     : t + root(t * (t + 2));
    Term result = logOfOnePlus(isHuge.select(a - 1, small)) +
                  isHuge.select(x.like(ln2), 0);
    return name == "asinh" ? copySign(result, x) : x.lt(1).select(NAN, result);
  }
  Term half = exponential(a, 1, /*shift=*/-1), inverse = half.like(0.25) / half;
  if (name == "cosh")
    return half + inverse;
  Term t = expMinusOne(a);
  return copySign(a.lt(1).select((t + t / (t + 1)) * 0.5, half - inverse), x);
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

static Term exponentFunction(StringRef name, ArrayRef<Term> in) {
  Term x = in[0], bits = x.asInteger(), exponent = bits >> 23 & 0xFF;
  if (name == "ldexp") {
    Term n = in[1].max(-300, true).min(300, true), first = n.shiftSigned(2);
    return scale(x * powerOfTwo(first), n - first);
  }
  Term isNormal = (exponent - 1).lt(254);
  if (name == "frexp_exponent")
    return isNormal.select(exponent - 126, 0);
  if (name == "frexp_mantissa")
    return isNormal.select(((bits & ~exponentBits) | 126 << 23).asF32(), x);
  return isNormal.select(exponent - 127, x.abs().eq(infinity).select(
                                             bits.like(INT32_MAX), signBit));
}

static Value expandElementary(StringRef name, ArrayRef<Term> in, bool isFast) {
  Term x = in[0], y = in.back();
  if (name == "exp" || name == "exp2")
    return exponential(x, name == "exp" ? 1 : ln2);
  if (name == "exp10")
    return isFast ? (x * (ln10 / ln2)).fast(MathFunction::exp2)
                  : exponential(x, ln10);
  if (name == "log" || name == "log2")
    return logarithm(x, name == "log" ? ln2 : 1);
  if (name == "log10")
    return isFast ? x.fast(MathFunction::log2) * (ln2 / ln10)
                  : logarithm(x, ln2 / ln10);
  if (name == "pow")
    return signedPower(x, y, isFast);
  if (name == "powr")
    return x.lt(0).select(NAN, power(x.abs(), y, isFast));
  if (name == "sin" || name == "cos" || name == "tan")
    return circular(name, reduce(x));
  if (name.consume_back("pi"))
    return circular(name, reduceHalfTurns(x));
  if (name == "atan" || name == "atan2")
    return arcTangent(x, name == "atan" ? x.like(1) : y);
  if (name == "asin" || name == "acos") {
    Term other = root((-x + 1) * (x + 1));
    return name == "asin" ? arcTangent(x, other) : arcTangent(other, x);
  }
  return name.ends_with("h") ? Value(hyperbolic(name, x)) : nullptr;
}

Term expandFloatFunction(StringRef name, ArrayRef<Term> in, bool isFast,
                         Type declared) {
  Term x = in[0], y = in[in.size() > 1], z = in.back();
  if (Value result = expandElementary(name, in, isFast))
    return x.getEmitter()(result);
  if (name == "round") {
    Term whole = x.fast(MathFunction::trunc);
    return (x - whole).abs().ge(0.5).select(whole + copySign(x.like(1), x),
                                            whole);
  }
  if (name == "fract") {
    int precision = cast<FloatType>(declared).getFPMantissaWidth();
    Term part =
        (x - x.fast(MathFunction::floor)).min(1 - std::ldexp(1, -precision));
    return isFast ? part
                  : x.abs().lt(infinity).select(part, isNaN(x).select(x, 0));
  }
  if (name == "sign")
    return x.abs().gt(0).select(copySign(x.like(1), x), isNaN(x).select(0, x));
  if (name == "saturate")
    return x.max(0).min(1);
  if (name == "clamp")
    return x.max(y).min(z);
  if (name == "fmin3" || name == "fmax3")
    return x.fast(*symbolizeMathFunction(name.drop_back()), {y})
        .fast(*symbolizeMathFunction(name.drop_back()), {z});
  if (name == "fmedian3")
    return x.min(y).max(x.max(y).min(z));
  if (name == "mix")
    return (y - x).fast(MathFunction::fma, {z, x});
  if (name == "fdim")
    return x.le(y).select(0, x - y);
  if (name == "divide")
    return isFast ? x / y : dividePrecisely(x, y);
  if (name == "fmod")
    return isFast ? x - y * dividePrecisely(x, y).fast(MathFunction::trunc)
                  : remainder(x, y);
  return exponentFunction(name, in);
}

} // namespace mlir::air
