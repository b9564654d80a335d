// Keeps a 16-bit float as its bits. Each operation decodes its operands,
// computes in f32, and rounds the result again:
//
//   %c = arith.mulf %a, %b : bf16  ->  %p = (%a << 16) * (%b << 16), as f32
//                                      %c = (%p + rounding) >> 16, as i16
#include "Transforms/Utils/Numbers/LanePattern.h"

namespace mlir::air {

using namespace arith;

constexpr int signBit = 0x8000, halfMantissaBits = 10;

static SmallVector<Type, 2> soften(bool hasHalf, bool hasBFloat, Type scalar) {
  if ((scalar.isBF16() && !hasBFloat) || (scalar.isF16() && !hasHalf))
    return {IntegerType::get(scalar.getContext(), 16)};
  return {scalar};
}

SoftFloatConverter::SoftFloatConverter(const Options &options)
    : NumberConverter(std::bind_front(soften, options.has(Feature::Float16),
                                      options.keepsBFloats())) {}

/// The f32 for the bits of a float of `type`. A legal number stays as it is.
static Term decode(Term bits, Type type) {
  if (bits.getType() == type)
    return bits;
  Term word = bits.resize(32);
  if (type.isBF16())
    return (word << 16).asF32();
  Term magnitude =
      decodeSmallFloat(word & (signBit - 1), halfMantissaBits).asInteger();
  return (magnitude | (word & signBit) << 16).asF32();
}

/// Rounds an f32 to the nearest even float of `type`, and gives its bits.
static Term encode(Term x, Type type) {
  Term bits = x.asInteger(), high = bits >> 16;
  if (type.isF16()) {
    Term magnitude =
        encodeSmallFloat((bits & INT32_MAX).asF32(), halfMantissaBits);
    return (magnitude | (high & signBit)).resize(16);
  }
  // A NaN whose upper mantissa is zero would round to an infinity.
  constexpr int quietBit = 0x40;
  Term rounded = (bits + (high & 1) + 0x7FFF) >> 16;
  Term isNaN = (bits & INT32_MAX).gt(0x7F800000);
  return isNaN.select(high | quietBit, rounded).resize(16);
}

static Parts computeInF32(const Lane &lane) {
  Values operands;
  for (const Parts &operand : lane.operands)
    operands.push_back(decode(operand[0], lane.from));
  if (lane.part == lane.to)
    return {lane.repeat(operands, lane.to)};
  return {encode(lane.repeat(operands, lane.e.getF32Type()), lane.to)};
}

static Parts extend(const Lane &lane) {
  return {decode(lane.operands[0][0], lane.from)};
}

static Parts narrow(const Lane &lane) {
  return {encode(lane.operands[0][0], lane.to)};
}

static Parts negate(const Lane &lane) {
  return {lane.operands[0][0] ^ signBit};
}

static Parts reinterpret(const Lane &lane) {
  return {lane.operands[0][0].as(lane.part)};
}

void populateSoftFloatPatterns(RewritePatternSet &patterns,
                               const SoftFloatConverter &converter) {
  addLanePatterns<AddFOp, SubFOp, MulFOp, DivFOp, RemFOp, MinNumFOp, MaxNumFOp,
                  MinimumFOp, MaximumFOp, CmpFOp, SIToFPOp, UIToFPOp, FPToSIOp,
                  FPToUIOp>(patterns, "soft-float-arithmetic", converter,
                            computeInF32);
  addLanePatterns<ExtFOp>(patterns, "soft-float-extension", converter, extend);
  addLanePatterns<TruncFOp>(patterns, "soft-float-narrowing", converter,
                            narrow);
  addLanePatterns<NegFOp>(patterns, "soft-float-negation", converter, negate);
  addLanePatterns<BitcastOp>(patterns, "soft-float-bitcasts", converter,
                             reinterpret);
}

} // namespace mlir::air
