// Keeps an integer as two halves, and computes as one does by hand:
//
//   %c = arith.addi %a, %b : i64  ->  %c.low  = %a.low + %b.low
//                                     %carry  = %c.low < %a.low
//                                     %c.high = %a.high + %b.high + %carry
#include "Transforms/Utils/Numbers/LanePattern.h"
#include "Transforms/Utils/Numbers/Math.h"

namespace mlir::air {

using namespace arith;

static SmallVector<Type, 2> split(unsigned bits, Type scalar) {
  if (!scalar.isInteger(bits))
    return {scalar};
  Type half = IntegerType::get(scalar.getContext(), bits / 2);
  return {half, half};
}

SplittingConverter::SplittingConverter(unsigned bits)
    : NumberConverter(std::bind_front(split, bits)) {}

//===-- Arithmetic on halves ----------------------------------------------===//

namespace {
struct Halves {
  Halves(Term low, Term high) : low(low), high(high) {}
  Halves(const Parts &parts) : low(parts[0]), high(parts[1]) {}
  Halves(Emitter &e, ArrayRef<Value> values)
      : low(e(values[0])), high(e(values[1])) {}
  operator Parts() const { return {low, high}; }

  /// Of one half.
  unsigned bits() const { return low.bits(); }
  Term isNegative() const { return high.isNegative(); }

  Term low, high;
};

struct Division {
  Halves quotient, remainder;
};
} // namespace

static Halves select(Term condition, Halves a, Halves b) {
  return {condition.select(a.low, b.low), condition.select(a.high, b.high)};
}

static Halves add(Halves a, Halves b) {
  Term low = a.low + b.low;
  return {low, a.high + b.high + low.lt(a.low).resize(a.bits())};
}

static Halves subtract(Halves a, Halves b) {
  return {a.low - b.low, a.high - b.high - a.low.lt(b.low).resize(a.bits())};
}

static Halves multiply(Halves a, Halves b) {
  return {a.low * b.low, multiplyHigh(a.low, b.low, /*hasInt64=*/false) +
                             a.low * b.high + a.high * b.low};
}

static Halves negateIf(Term condition, Halves a) {
  Term zero = a.low.like(0);
  return select(condition, subtract({zero, zero}, a), a);
}

static CmpIPredicate withoutSign(CmpIPredicate predicate) {
  constexpr int distance = int(CmpIPredicate::ult) - int(CmpIPredicate::slt);
  return isSignedPredicate(predicate) ? CmpIPredicate(int(predicate) + distance)
                                      : predicate;
}

static Term compare(CmpIPredicate predicate, Halves a, Halves b) {
  return a.high.eq(b.high).select(a.low.compare(withoutSign(predicate), b.low),
                                  a.high.compare(predicate, b.high));
}

// The bits that cross to the other half move in two steps, since a shift by
// the whole width is undefined. A far shift is one by a half or more.

static Halves shiftLeft(Halves a, Term count) {
  unsigned half = a.bits();
  Term n = count & (half - 1), isFar = (count & half).ne(0), low = a.low << n;
  Term high = a.high << n | (a.low >> 1) >> (n ^ (half - 1));
  return {isFar.select(0, low), isFar.select(low, high)};
}

static Halves shiftRight(Halves a, Term count, bool isSigned) {
  unsigned half = a.bits();
  Term n = count & (half - 1), isFar = (count & half).ne(0);
  Term high = isSigned ? a.high.shiftSigned(n) : a.high >> n;
  Term low = a.low >> n | (a.high << 1) << (n ^ (half - 1));
  return {
      isFar.select(high, low),
      isFar.select(isSigned ? a.high.shiftSigned(half - 1) : n.like(0), high)};
}

/// Bits that are shifted out count as one low bit, so that it rounds once.
static Term toF32(Halves a) {
  Term count = -countLeadingZeros(a.high) + a.bits();
  Halves kept = shiftRight(a, count, /*isSigned=*/false);
  Term isInexact = compare(CmpIPredicate::ne, shiftLeft(kept, count), a);
  return (kept.low | isInexact.resize(a.bits())).toF32() *
         ((count.resize(32) + 127) << 23).asF32();
}

/// Long division, a bit at a time. The dividend's bits leave `bits` at the top
/// as the quotient's enter at the bottom. Gives the quotient's halves, and then
/// the remainder's.
static Values divideLong(Halves a, Halves b) {
  Emitter &e = a.low.getEmitter();
  unsigned half = a.bits();
  Term zero = a.low.like(0), one = a.low.like(1);
  Values last =
      e.loop({a.low, a.high, zero, zero, e.i32(0)}, [&](Values &state) {
        Halves bits(e, state), before(e, ArrayRef(state).drop_front(2));
        Halves rest = shiftLeft(before, one);
        rest.low = rest.low | bits.high >> (half - 1);
        Term fits = before.isNegative() | compare(CmpIPredicate::uge, rest, b);
        bits = shiftLeft(bits, one);
        bits.low = bits.low | fits.resize(half);
        rest = select(fits, subtract(rest, b), rest);
        Term steps = e(state.back()) + 1;
        state = {bits.low, bits.high, rest.low, rest.high, steps};
        return steps.lt(2 * half);
      });
  last.pop_back();
  return last;
}

/// Zero divides as one does.
static Division divideUnsigned(Halves a, Halves b) {
  Emitter &e = a.low.getEmitter();
  b.low = (b.low | b.high).eq(0).select(1, b.low);
  Values results =
      e.branch((a.high | b.high).eq(0),
               [&] {
                 Term quotient = a.low / b.low, zero = a.low.like(0);
                 return Values{quotient, zero, a.low - quotient * b.low, zero};
               },
               [&] { return divideLong(a, b); });
  return {{e, results}, {e, ArrayRef(results).drop_front(2)}};
}

//===-- The rules ---------------------------------------------------------===//

template <Halves (*operation)(Halves, Halves)>
static Parts splitBinary(const Lane &lane) {
  return operation(lane.operands[0], lane.operands[1]);
}

static Parts splitLogic(const Lane &lane) {
  Halves a = lane.operands[0], b = lane.operands[1];
  if (isa<AndIOp>(lane.op))
    return {a.low & b.low, a.high & b.high};
  if (isa<OrIOp>(lane.op))
    return {a.low | b.low, a.high | b.high};
  return {a.low ^ b.low, a.high ^ b.high};
}

static Parts splitShift(const Lane &lane) {
  Halves a = lane.operands[0], count = lane.operands[1];
  return isa<ShLIOp>(lane.op) ? shiftLeft(a, count.low)
                              : shiftRight(a, count.low, isa<ShRSIOp>(lane.op));
}

static Parts splitComparison(const Lane &lane) {
  return {compare(cast<CmpIOp>(lane.op).getPredicate(), lane.operands[0],
                  lane.operands[1])};
}

static Parts splitMinMax(const Lane &lane) {
  Halves a = lane.operands[0], b = lane.operands[1];
  bool isSigned = isa<MinSIOp, MaxSIOp>(lane.op);
  Term isLess =
      compare(isSigned ? CmpIPredicate::slt : CmpIPredicate::ult, a, b);
  return isa<MinSIOp, MinUIOp>(lane.op) ? select(isLess, a, b)
                                        : select(isLess, b, a);
}

static Parts splitDivision(const Lane &lane) {
  Halves a = lane.operands[0], b = lane.operands[1];
  if (isa<DivUIOp>(lane.op))
    return divideUnsigned(a, b).quotient;
  if (isa<RemUIOp>(lane.op))
    return divideUnsigned(a, b).remainder;
  Term aSign = a.isNegative(), bSign = b.isNegative();
  a = negateIf(aSign, a);
  b = negateIf(bSign, b);
  Division magnitudes = divideUnsigned(a, b);
  return isa<DivSIOp>(lane.op) ? negateIf(aSign ^ bSign, magnitudes.quotient)
                               : negateIf(aSign, magnitudes.remainder);
}

static Parts splitCast(const Lane &lane) {
  const Parts &in = lane.operands[0];
  if (isa<BitcastOp>(lane.op))
    return in;
  bool isSigned = isa<ExtSIOp>(lane.op);
  Term low = in[0].resize(getBits(lane.part), isSigned);
  if (isa<TruncIOp>(lane.op))
    return {low};
  return {low, isSigned ? low.shiftSigned(low.bits() - 1) : low.like(0)};
}

static Parts splitToFloat(const Lane &lane) {
  Halves a = lane.operands[0];
  if (isa<UIToFPOp>(lane.op))
    return {toF32(a).toFloat(lane.to)};
  Term isNegative = a.isNegative();
  Term magnitude = toF32(negateIf(isNegative, a));
  return {isNegative.select(-magnitude, magnitude).toFloat(lane.to)};
}

static Parts splitFromFloat(const Lane &lane) {
  int half = getBits(lane.part);
  Term x = lane.operands[0][0].toF32(), magnitude = x.abs();
  Term high = (magnitude * std::ldexp(1, -half)).fast(MathFunction::trunc);
  Term low = magnitude - high * std::ldexp(1, half);
  return negateIf(x.lt(0), {low.toInteger(half, /*isSigned=*/false),
                            high.toInteger(half, /*isSigned=*/false)});
}

void populateSplittingPatterns(RewritePatternSet &patterns,
                               const SplittingConverter &converter) {
  addLanePatterns<AddIOp>(patterns, "split-addition", converter,
                          splitBinary<add>);
  addLanePatterns<SubIOp>(patterns, "split-subtraction", converter,
                          splitBinary<subtract>);
  addLanePatterns<MulIOp>(patterns, "split-multiplication", converter,
                          splitBinary<multiply>);
  addLanePatterns<DivUIOp, DivSIOp, RemUIOp, RemSIOp>(
      patterns, "split-division", converter, splitDivision);
  addLanePatterns<AndIOp, OrIOp, XOrIOp>(patterns, "split-logic", converter,
                                         splitLogic);
  addLanePatterns<ShLIOp, ShRUIOp, ShRSIOp>(patterns, "split-shifts", converter,
                                            splitShift);
  addLanePatterns<CmpIOp>(patterns, "split-comparisons", converter,
                          splitComparison);
  addLanePatterns<MinSIOp, MinUIOp, MaxSIOp, MaxUIOp>(patterns, "split-min-max",
                                                      converter, splitMinMax);
  addLanePatterns<ExtUIOp, ExtSIOp, TruncIOp, BitcastOp>(
      patterns, "split-casts", converter, splitCast);
  addLanePatterns<UIToFPOp, SIToFPOp>(patterns, "split-to-float", converter,
                                      splitToFloat);
  addLanePatterns<FPToUIOp, FPToSIOp>(patterns, "split-from-float", converter,
                                      splitFromFloat);
}

} // namespace mlir::air
