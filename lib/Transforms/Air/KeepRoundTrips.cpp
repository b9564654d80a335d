// Drivers drop a round trip through half to float, and with it the
// rounding. This rounds in float arithmetic first, which they must keep:
//
//   %h = arith.truncf %x : f32 to f16      %y = %x rounded to 11 bits, in f32
//   %y = arith.extf %h : f16 to f32    ->  %h = arith.truncf %y : f32 to f16
#include "Transforms/Air/KeepRoundTrips.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Air/ValuePatterns.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Transforms/Utils/Numbers/Math.h"

namespace mlir::air {

#define GEN_PASS_DEF_KEEPROUNDTRIPS
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// The narrowings that a driver may drop: their halves reach an extension with
/// their magnitude intact.
static DenseSet<Operation *> findRoundTrips(EntryOp entry) {
  // Without the feature, --legalize-types rounds with integers.
  Options options = Options::of(entry);
  if (!options.has(Capability::VulkanDrivers) || !options.has(Feature::Float16))
    return {};
  llvm::SetVector<Value> halves;
  entry.walk([&](arith::ExtFOp op) {
    if (getElementTypeOrSelf(op.getIn()).isF16())
      halves.insert(op.getIn());
  });
  DenseSet<Operation *> narrowings;
  for (size_t next = 0; next < halves.size(); ++next) {
    Value value = halves[next];
    Operation *op = value.getDefiningOp();
    forEachSource(value, [&](OpOperand &use) { halves.insert(use.get()); });
    if (isa_and_nonnull<ExtractOp, ComposeOp, arith::NegFOp>(op))
      halves.insert_range(op->getOperands());
    else if (isa_and_nonnull<arith::TruncFOp>(op) ||
             (isa_and_nonnull<arith::SIToFPOp, arith::UIToFPOp>(op) &&
              getBits(op->getOperand(0).getType()) > 8))
      narrowings.insert(op);
  }
  return narrowings;
}

bool needsRoundTripsKept(EntryOp entry) {
  return !entry.has(Guarantee::KeptRoundTrips) &&
         !findRoundTrips(entry).empty();
}

static Term roundToHalf(Term x) {
  constexpr int bias = 127, leastExponent = -14, overflowExponent = 16;
  constexpr int droppedBits = 23 - 10;
  constexpr double largestHalf = 65504;
  Term bits = x.asInteger() & INT32_MAX;
  Term exponent = (bits & 0x7F800000)
                      .max((bias + leastExponent) << 23)
                      .min((bias + overflowExponent) << 23);
  // Adding this leaves the ten bits of a half's mantissa.
  Term magic = (exponent + (droppedBits << 23)).asF32();
  Term rounded = bits.asF32() + magic - magic;
  return copySign(rounded.gt(largestHalf).select(HUGE_VAL, rounded), x);
}

namespace {
template <typename Op>
struct RoundBeforeNarrowing : OpRewritePattern<Op> {
  RoundBeforeNarrowing(MLIRContext *context,
                       const DenseSet<Operation *> &narrowings)
      : OpRewritePattern<Op>(context), narrowings(narrowings) {}

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    if (!narrowings.contains(op))
      return rewriter.notifyMatchFailure(op, "it is not extended again");
    Emitter e(rewriter, op);
    // An integer that a float cannot hold is too large for a half anyway.
    Value rounded = roundToHalf(
        e(op.getIn()).toFloat(e.getF32Type(), isa<arith::SIToFPOp>(op)));
    for (Operation *user : op->getUsers())
      if (auto extension = dyn_cast<arith::ExtFOp>(user))
        rewriter.replaceAllUsesWith(extension.getResult(), rounded);
    rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, op.getType(), rounded);
    return success();
  }

  const DenseSet<Operation *> &narrowings;
};

struct KeepRoundTrips : EntryPass<impl::KeepRoundTripsBase<KeepRoundTrips>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    entry.add(Guarantee::KeptRoundTrips);
    DenseSet<Operation *> narrowings = findRoundTrips(entry);
    if (narrowings.empty())
      return success();
    RewritePatternSet patterns(&getContext());
    populateKeepRoundTripsPatterns(patterns, narrowings);
    applyPatterns(*this, entry, std::move(patterns));
    removeDeadCode(entry);
    return success();
  }
};
} // namespace

void populateKeepRoundTripsPatterns(RewritePatternSet &patterns,
                                    const DenseSet<Operation *> &narrowings) {
  MLIRContext *context = patterns.getContext();
  addPattern<RoundBeforeNarrowing<arith::TruncFOp>>(patterns, "round-trips",
                                                    context, narrowings);
  addPattern<RoundBeforeNarrowing<arith::SIToFPOp>>(patterns, "round-trips",
                                                    context, narrowings);
  addPattern<RoundBeforeNarrowing<arith::UIToFPOp>>(patterns, "round-trips",
                                                    context, narrowings);
}

} // namespace mlir::air
