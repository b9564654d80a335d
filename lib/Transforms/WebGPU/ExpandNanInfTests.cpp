// --expand-nan-inf-tests. WebGPU has neither test, and may assume that a float
// is finite, so `x != x` will not do. The bits of the float still tell:
//
//   IsNan(x)   =>   (bitcast(x) & 0x7fffffff) >  0x7f800000
//   IsInf(x)   =>   (bitcast(x) & 0x7fffffff) == 0x7f800000
#include "AirDialect/Transforms/SPIRV/InstructionPattern.h"
#include "AirDialect/Transforms/WebGPU/InstructionPatterns.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Queries.h"
#include "Transforms/Utils/PatternDriver.h"

namespace mlir::air {

#define GEN_PASS_DEF_EXPANDNANINFTESTS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// The bits of a float without the sign, and those of infinity. A double gives
/// its high word, with the lowest bit set if the low word is not zero.
static std::pair<Value, uint32_t> buildMagnitude(OpBuilder &builder,
                                                 Location loc, Value scalar) {
  Type word = builder.getI32Type();
  uint32_t infinity = 0x7f800000;
  Value bits;
  if (scalar.getType().isF64()) {
    Value words = spirv::BitcastOp::create(builder, loc,
                                           VectorType::get(2, word), scalar);
    Value low = spirv::CompositeExtractOp::create(builder, loc, words, 0);
    Value high = spirv::CompositeExtractOp::create(builder, loc, words, 1);
    Value sticky = spirv::GLUMinOp::create(
        builder, loc, low, createConstantInt(builder, loc, word, 1));
    bits = spirv::BitwiseOrOp::create(builder, loc, high, sticky);
    infinity = 0x7ff00000;
  } else {
    if (scalar.getType().isF16()) {
      auto pair = VectorType::get(2, scalar.getType());
      scalar = spirv::CompositeConstructOp::create(builder, loc, pair,
                                                   ValueRange{scalar, scalar});
      infinity = 0x7c00;
    }
    bits = spirv::BitcastOp::create(builder, loc, word, scalar);
  }
  uint32_t mask = llvm::NextPowerOf2(infinity) - 1;
  return {spirv::BitwiseAndOp::create(
              builder, loc, bits, createConstantInt(builder, loc, word, mask)),
          infinity};
}

namespace {

/// Compares the magnitude of each lane with infinity's, by a `CompareOp`.
template <spv::Op opcode, typename CompareOp>
struct ExpandTest : InstructionPattern {
  explicit ExpandTest(MLIRContext *context)
      : InstructionPattern(context, opcode) {}

  static Value buildTest(OpBuilder &builder, Location loc, Value scalar) {
    auto [magnitude, infinity] = buildMagnitude(builder, loc, scalar);
    Value limit =
        createConstantInt(builder, loc, magnitude.getType(), infinity);
    return CompareOp::create(builder, loc, magnitude, limit);
  }

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (op->getNumOperands() != 1 || op->getNumResults() != 1)
      return rewriter.notifyMatchFailure(op,
                                         "its operands or result are invalid");
    Location loc = op->getLoc();
    Value operand = op->getOperand(0);
    auto vector = dyn_cast<VectorType>(operand.getType());
    if (!vector) {
      rewriter.replaceOp(op, buildTest(rewriter, loc, operand));
      return success();
    }
    SmallVector<Value> lanes;
    for (int32_t lane : llvm::seq(vector.getNumElements()))
      lanes.push_back(buildTest(
          rewriter, loc,
          spirv::CompositeExtractOp::create(rewriter, loc, operand, lane)));
    rewriter.replaceOpWithNewOp<spirv::CompositeConstructOp>(
        op, op->getResult(0).getType(), lanes);
    return success();
  }
};

using ExpandNanTest = ExpandTest<spv::OpIsNan, spirv::UGreaterThanOp>;
using ExpandInfinityTest = ExpandTest<spv::OpIsInf, spirv::IEqualOp>;

struct ExpandNanInfTests : impl::ExpandNanInfTestsBase<ExpandNanInfTests> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateExpandNanInfTestsPatterns(patterns);
    applyPatternsToAllBlocks(*this, getOperation(), std::move(patterns));
  }
};

} // namespace

void populateExpandNanInfTestsPatterns(RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  addPattern<ExpandNanTest>(patterns, "nan-test", context);
  addPattern<ExpandInfinityTest>(patterns, "infinity-test", context);
}

} // namespace mlir::air
