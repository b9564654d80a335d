// Keeps an integer in a wider one, whose spare bits are zero. A signed
// operation fills them with the sign first, and one that may set them clears
// them afterwards:
//
//   %c = arith.muli %a, %b : i24  ->  %p = arith.muli %a, %b : i32
//                                     %c = arith.andi %p, 0xFFFFFF : i32
#include "Transforms/Utils/Numbers/LanePattern.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace mlir::air {

using namespace arith;

static SmallVector<Type, 2> widen(bool hasInt8, bool hasInt16, Type scalar) {
  if (!scalar.isInteger() || scalar.isInteger(1) ||
      (scalar.isInteger(8) && hasInt8) || (scalar.isInteger(16) && hasInt16))
    return {scalar};
  unsigned bits = std::max(32u, llvm::bit_ceil(getBits(scalar)));
  return {IntegerType::get(scalar.getContext(), bits)};
}

WideningConverter::WideningConverter(const Options &options)
    : NumberConverter(std::bind_front(widen, options.has(Feature::Int8),
                                      options.has(Feature::Int16))) {}

static Values getOperands(const Lane &lane, bool isSigned) {
  Values operands;
  for (const Parts &operand : lane.operands) {
    Term x = operand[0];
    unsigned spare = x.bits() - getBits(lane.from);
    operands.push_back(isSigned ? (x << spare).shiftSigned(spare) : x);
  }
  return operands;
}

static Term clearSpareBits(const Lane &lane, Term result) {
  if (lane.part == lane.to)
    return result;
  APInt mask = APInt::getLowBitsSet(getBits(lane.part), getBits(lane.to));
  return result & lane.e.constant(IntegerAttr::get(lane.part, mask));
}

/// For the ops that cannot set a spare bit.
static Parts widenLogic(const Lane &lane) {
  return {lane.repeat(getOperands(lane, /*isSigned=*/false), lane.part)};
}

/// A target with halves and no integers of their size casts a pair to a word.
static Parts widenBitcast(const Lane &lane) {
  Emitter &e = lane.e;
  Term x = lane.operands[0][0];
  if (lane.from.isF16())
    return {e.term<spirv::BitcastOp>(lane.part, e.compose({x, x.like(0)}))};
  if (lane.to.isF16())
    return {e.term<spirv::BitcastOp>(withLanes(lane.to, 2), x)[0]};
  return widenLogic(lane);
}

template <bool isSigned>
static Parts widenArithmetic(const Lane &lane) {
  return {clearSpareBits(lane,
                         lane.repeat(getOperands(lane, isSigned), lane.part))};
}

static Parts widenComparison(const Lane &lane) {
  bool isSigned = isSignedPredicate(cast<CmpIOp>(lane.op).getPredicate());
  return {lane.repeat(getOperands(lane, isSigned), lane.part)};
}

static Parts widenResize(const Lane &lane) {
  bool isSigned = isa<ExtSIOp>(lane.op);
  Term result = lane.e(getOperands(lane, isSigned)[0])
                    .resize(getBits(lane.part), isSigned);
  return {isa<ExtUIOp>(lane.op) ? result : clearSpareBits(lane, result)};
}

void populateWideningPatterns(RewritePatternSet &patterns,
                              const WideningConverter &converter) {
  addLanePatterns<AndIOp, OrIOp, XOrIOp, ShRUIOp>(patterns, "widen-logic",
                                                  converter, widenLogic);
  addLanePatterns<BitcastOp>(patterns, "widen-logic", converter, widenBitcast);
  addLanePatterns<AddIOp, SubIOp, MulIOp, DivUIOp, RemUIOp, ShLIOp, MinUIOp,
                  MaxUIOp, UIToFPOp, FPToUIOp, FPToSIOp>(
      patterns, "widen-unsigned", converter,
      widenArithmetic</*isSigned=*/false>);
  addLanePatterns<DivSIOp, RemSIOp, ShRSIOp, MinSIOp, MaxSIOp, SIToFPOp>(
      patterns, "widen-signed", converter, widenArithmetic</*isSigned=*/true>);
  addLanePatterns<CmpIOp>(patterns, "widen-comparisons", converter,
                          widenComparison);
  addLanePatterns<ExtUIOp, ExtSIOp, TruncIOp>(patterns, "widen-casts",
                                              converter, widenResize);
}

} // namespace mlir::air
