#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Queries.h"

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

static Value buildTest(OpBuilder &builder, Location loc, Value scalar,
                       bool isNan) {
  auto [magnitude, infinity] = buildMagnitude(builder, loc, scalar);
  Value limit = createConstantInt(builder, loc, magnitude.getType(), infinity);
  if (isNan)
    return spirv::UGreaterThanOp::create(builder, loc, magnitude, limit);
  return spirv::IEqualOp::create(builder, loc, magnitude, limit);
}

static void expand(Operation *test) {
  OpBuilder builder(test);
  Location loc = test->getLoc();
  bool isNan = getOpcode(test) == spv::OpIsNan;
  Value operand = test->getOperand(0), result;
  if (auto vector = dyn_cast<VectorType>(operand.getType())) {
    SmallVector<Value> lanes;
    for (int32_t lane : llvm::seq(vector.getNumElements()))
      lanes.push_back(buildTest(
          builder, loc,
          spirv::CompositeExtractOp::create(builder, loc, operand, lane),
          isNan));
    result = spirv::CompositeConstructOp::create(
        builder, loc, test->getResultTypes()[0], lanes);
  } else {
    result = buildTest(builder, loc, operand, isNan);
  }
  test->getResult(0).replaceAllUsesWith(result);
  test->erase();
}

namespace {

struct ExpandNanInfTests : impl::ExpandNanInfTestsBase<ExpandNanInfTests> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (getOpcode(op) == spv::OpIsNan || getOpcode(op) == spv::OpIsInf)
        expand(op);
    });
  }
};

} // namespace
} // namespace mlir::air
