// Metal's integer functions at any width, from plain arithmetic and the three
// bit instructions that Vulkan has for 32-bit words. No step overflows into a
// type that the device may lack:
//
//   uhadd(a, b)  ->  (a & b) + ((a ^ b) >> 1)
#include "Transforms/Utils/Numbers/Math.h"

namespace mlir::air {

//===-- Arithmetic --------------------------------------------------------===//

static Term halve(Term x, bool isSigned) {
  return isSigned ? x.shiftSigned(1) : x >> 1;
}

/// All ones if `x` is negative, and otherwise zero.
static Term signMask(Term x) { return x.shiftSigned(x.bits() - 1); }

/// The signed limit on the side of this number's sign.
static Term limitToward(Term x) { return signMask(x) ^ (x.like(-1) >> 1); }

Term multiplyHigh(Term a, Term b, bool hasInt64) {
  unsigned bits = a.bits(), half = bits / 2;
  if (bits <= 16 || (bits <= 32 && hasInt64)) {
    unsigned wide = std::max(32u, 2 * bits);
    return (a.resize(wide) * b.resize(wide) >> bits).resize(bits);
  }
  if (bits % 2)
    return multiplyHigh(a.resize(bits + 1) << 1, b.resize(bits + 1), hasInt64)
        .resize(bits);
  auto low = [&](Term x) { return x & (x.like(-1) >> half); };
  Term a0 = low(a), a1 = a >> half, b0 = low(b), b1 = b >> half;
  Term first = a1 * b0 + (a0 * b0 >> half), second = a0 * b1 + low(first);
  return a1 * b1 + (first >> half) + (second >> half);
}

static Term highProduct(Term a, Term b, bool isSigned, bool hasInt64) {
  Term product = multiplyHigh(a, b, hasInt64);
  return isSigned ? product - (signMask(a) & b) - (signMask(b) & a) : product;
}

static Term addSaturating(Term a, Term b, bool isSigned) {
  Term sum = a + b;
  if (!isSigned)
    return sum.lt(a).select(-1, sum);
  return ((sum ^ a) & (sum ^ b)).isNegative().select(limitToward(a), sum);
}

static Term subtractSaturating(Term a, Term b, bool isSigned) {
  if (!isSigned)
    return a.max(b) - b;
  Term rest = a - b;
  return ((a ^ b) & (rest ^ a)).isNegative().select(limitToward(a), rest);
}

/// The sum is taken in twice the width, as `low` and `high`.
static Term multiplyAddSaturating(Term a, Term b, Term c, bool isSigned,
                                  bool hasInt64) {
  Term low = a * b + c;
  Term high =
      highProduct(a, b, isSigned, hasInt64) + low.lt(c).resize(a.bits());
  if (!isSigned)
    return high.eq(0).select(low, -1);
  high = high + signMask(c);
  return high.eq(signMask(low)).select(low, limitToward(high));
}

//===-- Bits --------------------------------------------------------------===//

/// The least significant first; the last is padded with zeros.
static SmallVector<Term> splitWords(Term x) {
  SmallVector<Term> words;
  for (unsigned bit = 0; bit < x.bits(); bit += 32)
    words.push_back((x >> bit).resize(32));
  return words;
}

Term countLeadingZeros(Term x) {
  // The highest set bit, or -1.
  SmallVector<Term> words = splitWords(x);
  Term highest = words[0].fast(MathFunction::find_msb);
  for (auto [index, word] : llvm::drop_begin(llvm::enumerate(words)))
    highest = word.eq(0).select(highest,
                                word.fast(MathFunction::find_msb) + 32 * index);
  return (-highest + (x.bits() - 1)).resize(x.bits());
}

static Term countOnes(Term x) {
  Term count = x.getEmitter().i32(0);
  for (Term word : splitWords(x))
    count = count + word.fast(MathFunction::popcount);
  return count.resize(x.bits());
}

static Term funnelShift(Term high, Term low, Term count, bool isLeft) {
  int bits = high.bits();
  count = llvm::isPowerOf2_32(bits) ? count & (bits - 1)
                                    : count - count / bits * bits;
  Term rest = -count + (bits - 1);
  return isLeft ? high << count | (low >> 1) >> rest
                : (high << 1) << rest | low >> count;
}

static Term swapBytes(Term x) {
  Values bytes;
  for (unsigned bit = 0; bit < x.bits(); bit += 8)
    bytes.insert(bytes.begin(), (x >> bit).resize(8));
  return x.getEmitter().assemble(bytes, x.getType());
}

static Term reverseBits(Term x) {
  Values words;
  for (Term word : splitWords(x))
    words.insert(words.begin(), word.fast(MathFunction::reverse_bits));
  return x.getEmitter().assemble(words, x.getType(),
                                 32 * words.size() - x.bits());
}

static Term extractField(Term x, Term offset, Term count, bool isSigned) {
  Term unused = -count + x.bits();
  Term top = x << (unused - offset).max(0, /*isSigned=*/true);
  return count.eq(0).select(0,
                            isSigned ? top.shiftSigned(unused) : top >> unused);
}

static Term insertField(Term x, Term field, Term offset, Term count) {
  Term unused = -count + x.bits();
  Term mask = (x.like(-1) >> unused) << offset;
  return count.eq(0).select(x, (x & ~mask) | (field << offset & mask));
}

//===-- The functions -----------------------------------------------------===//

Term expandIntegerFunction(MathFunction function, ArrayRef<Term> in,
                           bool hasInt64) {
  Term a = in[0], b = in[in.size() > 1], c = in.back();
  bool isSigned = getTraits(function).signedness == Signedness::Signed;
  auto min = [&](Term x, Term y) { return x.min(y, isSigned); };
  auto max = [&](Term x, Term y) { return x.max(y, isSigned); };
  switch (function) {
  case MathFunction::sabs:
  case MathFunction::uabs:
    return isSigned ? max(a, -a) : a;
  case MathFunction::smin:
  case MathFunction::umin:
    return min(a, b);
  case MathFunction::smax:
  case MathFunction::umax:
    return max(a, b);
  case MathFunction::smin3:
  case MathFunction::umin3:
    return min(min(a, b), c);
  case MathFunction::smax3:
  case MathFunction::umax3:
    return max(max(a, b), c);
  case MathFunction::sclamp:
  case MathFunction::uclamp:
    return min(max(a, b), c);
  case MathFunction::smedian3:
  case MathFunction::umedian3:
    return max(min(a, b), min(max(a, b), c));
  case MathFunction::sabs_diff:
  case MathFunction::uabs_diff:
    return max(a, b) - min(a, b);
  case MathFunction::shadd:
  case MathFunction::uhadd:
    return (a & b) + halve(a ^ b, isSigned);
  case MathFunction::srhadd:
  case MathFunction::urhadd:
    return (a | b) - halve(a ^ b, isSigned);
  case MathFunction::smul_hi:
  case MathFunction::umul_hi:
    return highProduct(a, b, isSigned, hasInt64);
  case MathFunction::smad_hi:
  case MathFunction::umad_hi:
    return highProduct(a, b, isSigned, hasInt64) + c;
  case MathFunction::smul24:
  case MathFunction::umul24:
    return a * b;
  case MathFunction::smad24:
  case MathFunction::umad24:
    return a * b + c;
  case MathFunction::sadd_sat:
  case MathFunction::uadd_sat:
    return addSaturating(a, b, isSigned);
  case MathFunction::ssub_sat:
  case MathFunction::usub_sat:
    return subtractSaturating(a, b, isSigned);
  case MathFunction::smad_sat:
  case MathFunction::umad_sat:
    return multiplyAddSaturating(a, b, c, isSigned, hasInt64);

  case MathFunction::sextract_bits:
  case MathFunction::uextract_bits:
    return extractField(a, b, c, isSigned);
  case MathFunction::sinsert_bits:
  case MathFunction::uinsert_bits:
    return insertField(a, b, in[2], in[3]);
  case MathFunction::clz:
    return countLeadingZeros(a);
  case MathFunction::find_msb:
    return -countLeadingZeros(a) + (a.bits() - 1);
  case MathFunction::ctz:
    return countOnes(~a & (a - 1));
  case MathFunction::popcount:
    return countOnes(a);
  case MathFunction::rotate:
    return funnelShift(a, a, b, /*isLeft=*/true);
  case MathFunction::fshl:
    return funnelShift(a, b, c, /*isLeft=*/true);
  case MathFunction::fshr:
    return funnelShift(a, b, c, /*isLeft=*/false);
  case MathFunction::bswap:
    return swapBytes(a);
  case MathFunction::reverse_bits:
    return reverseBits(a);

#define AIR_FLOAT_MATH(name, ...) case MathFunction::name:
#include "AirDialect/Math.def"
    break;
  }
  llvm_unreachable("not a function of integers");
}

} // namespace mlir::air
