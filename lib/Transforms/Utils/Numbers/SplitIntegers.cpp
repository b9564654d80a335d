#include "Transforms/Utils/Numbers/Legalization.h"
#include "Transforms/Utils/Numbers/Math.h"

namespace mlir::air {

using namespace arith;

namespace {
class Splitting : public Legalization {
public:
  Splitting(Emitter &e, unsigned half) : Legalization(e), half(half) {}

  Type convert(Type scalar) const override {
    return scalar.isInteger(2 * half) ? withLanes(e.getIntegerType(half), 2)
                                      : scalar;
  }

  Term lowerConstant(const APInt &bits, Type) override {
    return e.mapLanes(2, [&](unsigned part) {
      return e.constant(e.getIntegerType(half),
                        bits.extractBitsAsZExtValue(half, part * half));
    });
  }

  Term lower(Operation *op, ArrayRef<Term> in, Type from, Type to) override {
    Term a = in[0], b = in.back();
    if (isa<BitcastOp>(op))
      return a;
    if (isa<TruncIOp>(op))
      return a[0].resize(getBits(to));
    if (isa<ExtUIOp, ExtSIOp>(op)) {
      Term low = a.resize(half, isa<ExtSIOp>(op));
      return join(low,
                  isa<ExtSIOp>(op) ? low.shiftSigned(half - 1) : low.like(0));
    }
    if (isa<UIToFPOp, SIToFPOp>(op)) {
      Term isNegative =
          isa<SIToFPOp>(op) ? a[1].isNegative() : e.boolean(false);
      Term magnitude = toFloat(negateIf(isNegative, a));
      return isNegative.select(-magnitude, magnitude).toFloat(to);
    }
    if (isa<FPToUIOp, FPToSIOp>(op)) {
      Term x = a.toF32().abs(),
           high = (x * std::ldexp(1, -int(half))).fast(MathFunction::trunc);
      return negateIf(
          a.toF32().lt(0),
          join((x - high * std::ldexp(1, half)).toInteger(half, false),
               high.toInteger(half, false)));
    }
    if (auto test = dyn_cast<CmpIOp>(op))
      return compare(test.getPredicate(), a, b);
    if (isa<AddIOp>(op)) {
      Term low = a[0] + b[0];
      return join(low, a[1] + b[1] + low.lt(a[0]).resize(half));
    }
    if (isa<SubIOp>(op))
      return subtract(a, b);
    if (isa<MulIOp>(op))
      return join(a[0] * b[0], multiplyHigh(a[0], b[0], /*hasInt64=*/false) +
                                   a[0] * b[1] + a[1] * b[0]);
    if (isa<ShLIOp>(op))
      return shiftLeft(a, b[0]);
    if (isa<ShRUIOp, ShRSIOp>(op))
      return shiftRight(a, b[0], isa<ShRSIOp>(op));
    if (isa<MinSIOp, MinUIOp, MaxSIOp, MaxUIOp>(op)) {
      Term isLess = compare(isa<MinSIOp, MaxSIOp>(op) ? CmpIPredicate::slt
                                                      : CmpIPredicate::ult,
                            a, b);
      return isa<MinSIOp, MinUIOp>(op) ? isLess.select(a, b)
                                       : isLess.select(b, a);
    }
    if (isa<DivUIOp, RemUIOp>(op))
      return e(divide(a, b)[isa<RemUIOp>(op)]);
    if (isa<DivSIOp, RemSIOp>(op)) {
      Term aSign = a[1].isNegative(), bSign = b[1].isNegative();
      Values both = divide(negateIf(aSign, a), negateIf(bSign, b));
      return isa<DivSIOp>(op) ? negateIf(aSign ^ bSign, e(both[0]))
                              : negateIf(aSign, e(both[1]));
    }
    if (!isa<AndIOp, OrIOp, XOrIOp>(op))
      return e(nullptr);
    return e.mapLanes(2, [&](unsigned part) {
      return isa<AndIOp>(op)  ? a[part] & b[part]
             : isa<OrIOp>(op) ? a[part] | b[part]
                              : a[part] ^ b[part];
    });
  }

private:
  Term join(Term low, Term high) { return e.compose({low, high}); }

  Term subtract(Term a, Term b) {
    return join(a[0] - b[0], a[1] - b[1] - a[0].lt(b[0]).resize(half));
  }

  Term negateIf(Term condition, Term a) {
    return condition.select(subtract(a.like(0), a), a);
  }

  Term compare(CmpIPredicate predicate, Term a, Term b) {
    CmpIPredicate onLow = predicate;
    if (predicate >= CmpIPredicate::slt && predicate <= CmpIPredicate::sge)
      onLow = CmpIPredicate(int(predicate) - int(CmpIPredicate::slt) +
                            int(CmpIPredicate::ult));
    return a[1].eq(b[1]).select(a[0].compare(onLow, b[0]),
                                a[1].compare(predicate, b[1]));
  }

  Term shiftLeft(Term a, Term count) {
    Term n = count & (half - 1), isFar = (count & half).ne(0), low = a[0] << n;
    Term high = a[1] << n | (a[0] >> 1) >> (n ^ (half - 1));
    return join(isFar.select(0, low), isFar.select(low, high));
  }

  Term shiftRight(Term a, Term count, bool isSigned) {
    Term n = count & (half - 1), isFar = (count & half).ne(0);
    Term high = isSigned ? a[1].shiftSigned(n) : a[1] >> n;
    Term low = a[0] >> n | (a[1] << 1) << (n ^ (half - 1));
    return join(
        isFar.select(high, low),
        isFar.select(isSigned ? a[1].shiftSigned(half - 1) : n.like(0), high));
  }

  /// Bits that are shifted out count as one low bit, so that it rounds once.
  Term toFloat(Term a) {
    Term count = -countLeadingZeros(a[1]) + half;
    Term kept = shiftRight(a, count, false);
    Term isInexact = compare(CmpIPredicate::ne, shiftLeft(kept, count), a);
    return (kept[0] | isInexact.resize(half)).toF32() *
           ((count.resize(32) + 127) << 23).asF32();
  }

  /// The quotient and the remainder. Zero divides as one does.
  Values divide(Term a, Term b) {
    Term zero = a[0].like(0);
    b = join((b[0] | b[1]).eq(0).select(1, b[0]), b[1]);
    return e.branch(
        (a[1] | b[1]).eq(0),
        [&] {
          Term quotient = a[0] / b[0];
          return Values{join(quotient, zero),
                        join(a[0] - quotient * b[0], zero)};
        },
        [&] {
          Values result = e.loop({a, a.like(0), e.i32(0)}, [&](Values &state) {
            Term bits = e(state[0]), before = e(state[1]);
            Term rest = shiftLeft(before, zero.like(1));
            rest = join(rest[0] | bits[1] >> (half - 1), rest[1]);
            Term fits =
                before[1].isNegative() | compare(CmpIPredicate::uge, rest, b);
            bits = shiftLeft(bits, zero.like(1));
            state = {join(bits[0] | fits.resize(half), bits[1]),
                     fits.select(subtract(rest, b), rest), e(state[2]) + 1};
            return e(state[2]).lt(2 * half);
          });
          result.pop_back();
          return result;
        });
  }

  unsigned half;
};
} // namespace

std::unique_ptr<Legalization> createSplitting(Emitter &e, unsigned halfBits) {
  return std::make_unique<Splitting>(e, halfBits);
}

} // namespace mlir::air
