#include "Transforms/Utils/Numbers/Math.h"

namespace mlir::air {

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

static Value expandBitFunction(StringRef name, ArrayRef<Term> in) {
  Term x = in[0];
  Emitter &e = x.getEmitter();
  if (name == "clz")
    return countLeadingZeros(x);
  if (name == "find_msb")
    return -countLeadingZeros(x) + (x.bits() - 1);
  if (name == "ctz")
    return countOnes(~x & (x - 1));
  if (name == "popcount")
    return countOnes(x);
  if (name == "rotate")
    return funnelShift(x, x, in[1], /*isLeft=*/true);
  if (name == "fshl" || name == "fshr")
    return funnelShift(x, in[1], in[2], name == "fshl");
  Values parts;
  if (name == "bswap") {
    for (unsigned bit = 0; bit < x.bits(); bit += 8)
      parts.insert(parts.begin(), (x >> bit).resize(8));
    return e.assemble(parts, x.getType());
  }
  if (name != "reverse_bits")
    return nullptr;
  for (Term word : splitWords(x))
    parts.insert(parts.begin(), word.fast(MathFunction::reverse_bits));
  return e.assemble(parts, x.getType(), 32 * parts.size() - x.bits());
}

static Term accessField(ArrayRef<Term> in, bool isSigned) {
  Term x = in[0], offset = in[in.size() - 2], count = in.back();
  Term unused = -count + x.bits();
  if (in.size() == 4) {
    Term mask = (x.like(-1) >> unused) << offset;
    return count.eq(0).select(x, (x & ~mask) | (in[1] << offset & mask));
  }
  Term top = x << (unused - offset).max(0, /*isSigned=*/true);
  return count.eq(0).select(0,
                            isSigned ? top.shiftSigned(unused) : top >> unused);
}

Term expandIntegerFunction(StringRef name, ArrayRef<Term> in, bool hasInt64) {
  Term a = in[0], b = in[in.size() > 1], c = in.back();
  if (Value result = expandBitFunction(name, in))
    return a.getEmitter()(result);
  bool isSigned = name.starts_with("s");
  name = name.drop_front();
  unsigned bits = a.bits();
  auto min = [&](Term x, Term y) { return x.min(y, isSigned); };
  auto max = [&](Term x, Term y) { return x.max(y, isSigned); };
  auto halve = [&](Term x) { return isSigned ? x.shiftSigned(1) : x >> 1; };
  auto sign = [&](Term x) { return x.shiftSigned(bits - 1); };
  // The limit on the side of this sign.
  auto limit = [&](Term x) { return sign(x) ^ (x.like(-1) >> 1); };
  auto high = [&] {
    Term product = multiplyHigh(a, b, hasInt64);
    return isSigned ? product - (sign(a) & b) - (sign(b) & a) : product;
  };
  if (name == "abs")
    return isSigned ? max(a, -a) : a;
  if (name == "min" || name == "min3")
    return in.size() == 2 ? min(a, b) : min(min(a, b), c);
  if (name == "max" || name == "max3")
    return in.size() == 2 ? max(a, b) : max(max(a, b), c);
  if (name == "clamp")
    return min(max(a, b), c);
  if (name == "median3")
    return max(min(a, b), min(max(a, b), c));
  if (name == "abs_diff")
    return max(a, b) - min(a, b);
  if (name == "hadd")
    return (a & b) + halve(a ^ b);
  if (name == "rhadd")
    return (a | b) - halve(a ^ b);
  if (name == "mul_hi" || name == "mad_hi")
    return in.size() == 2 ? high() : high() + c;
  if (name == "mul24" || name == "mad24")
    return in.size() == 2 ? a * b : a * b + c;
  if (name == "add_sat") {
    Term sum = a + b;
    return isSigned ? ((sum ^ a) & (sum ^ b)).isNegative().select(limit(a), sum)
                    : sum.lt(a).select(-1, sum);
  }
  if (name == "sub_sat") {
    Term rest = a - b;
    return isSigned ? ((a ^ b) & (rest ^ a)).isNegative().select(limit(a), rest)
                    : max(a, b) - b;
  }
  if (name != "mad_sat")
    return accessField(in, isSigned);
  Term low = a * b + c, upper = high() + low.lt(c).resize(bits);
  if (!isSigned)
    return upper.eq(0).select(low, -1);
  upper = upper + sign(c);
  return upper.eq(sign(low)).select(low, limit(upper));
}

} // namespace mlir::air
