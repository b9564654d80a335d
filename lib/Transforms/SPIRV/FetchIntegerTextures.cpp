#include "AirDialect/SPIRV/Passes.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

#define GEN_PASS_DEF_FETCHINTEGERTEXTURES
#include "AirDialect/SPIRV/Passes.h.inc"

namespace {

/// Builds the fetch of the texel that a sample with the nearest filter finds.
class Fetcher {
public:
  Fetcher(Operation *sample, spirv::ImageType type)
      : sample(sample), type(type), builder(sample), loc(sample->getLoc()),
        integer(builder.getIntegerType(32, /*isSigned=*/true)) {}
  Value build();

private:
  Value create(StringRef opcode, Type result, ValueRange operands) {
    return createInst(builder, loc, opcode, result, operands);
  }
  Value getLane(Value value, int32_t lane) {
    return isa<VectorType>(value.getType())
               ? spirv::CompositeExtractOp::create(builder, loc, value, lane)
               : value;
  }
  Value constant(int number) {
    return createConstantInt(builder, loc, integer, number);
  }
  Value toInteger(StringRef rounding, Value real) {
    return create("OpConvertFToS", integer,
                  create(rounding, real.getType(), real));
  }
  Value clampBelow(Value value, Value limit) {
    Value last = create("OpISub", integer, {limit, constant(1)});
    return create("GL.SClamp", integer, {value, constant(0), last});
  }

  Operation *sample;
  spirv::ImageType type;
  OpBuilder builder;
  Location loc;
  Type integer;
};

} // namespace

Value Fetcher::build() {
  Value image = create("OpImage", type, sample->getOperand(0));
  Value level = constant(0);
  if (sample->getNumOperands() > 2)
    level = clampBelow(toInteger("GL.RoundEven", sample->getOperand(2)),
                       create("OpImageQueryLevels", integer, image));
  unsigned axes = unsigned(type.getDim()) + 1;
  bool isArrayed = type.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed;
  Type coordinates = axes + isArrayed == 1
                         ? integer
                         : VectorType::get(axes + isArrayed, integer);
  Value size = create("OpImageQuerySizeLod", coordinates, {image, level});
  SmallVector<Value> texel;
  for (unsigned axis : llvm::seq(axes)) {
    Value position = getLane(sample->getOperand(1), axis);
    Value extent = getLane(size, axis);
    Value scale = create("OpConvertSToF", position.getType(), extent);
    position = create("OpFMul", position.getType(), {position, scale});
    texel.push_back(clampBelow(toInteger("GL.Floor", position), extent));
  }
  if (isArrayed)
    texel.push_back(
        toInteger("GL.RoundEven", getLane(sample->getOperand(1), axes)));
  Value place = texel.size() == 1
                    ? texel.front()
                    : create("OpCompositeConstruct", coordinates, texel);
  return createInst(builder, loc, "OpImageFetch", sample->getResultTypes()[0],
                    {image, place, level}, spv::ImageOperandsLodMask);
}

static LogicalResult replaceSample(Operation *op) {
  const grammar::Instruction *instruction = getInstruction(op);
  if (!instruction || !instruction->name.starts_with("OpImageSample"))
    return success();
  spirv::ImageType type = getImageType(op->getOperand(0).getType());
  if (!type || !type.getElementType().isInteger())
    return success();
  if (type.getDim() > spirv::Dim::Dim3D || instruction->name.contains("Proj") ||
      llvm::any_of(getLiterals(op), [](uint32_t mask) {
        return mask &
               ~(spv::ImageOperandsLodMask | spv::ImageOperandsSignExtendMask |
                 spv::ImageOperandsZeroExtendMask);
      }))
    return emitError(op->getLoc(), "WebGPU cannot sample an integer texture as "
                                   "a cube, or with more than a level");
  emitWarning(op->getLoc(), "WebGPU cannot sample an integer texture: the "
                            "nearest texel is read, clamped to the edge");
  op->getResult(0).replaceAllUsesWith(Fetcher(op, type).build());
  op->erase();
  return success();
}

namespace {

struct FetchIntegerTextures
    : impl::FetchIntegerTexturesBase<FetchIntegerTextures> {
  void runOnOperation() override {
    auto replace = [](Operation *op) { return WalkResult(replaceSample(op)); };
    if (getOperation().walk(replace).wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
