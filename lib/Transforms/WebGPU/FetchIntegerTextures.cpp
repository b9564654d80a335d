// --fetch-integer-textures. WebGPU cannot sample integers. Since they are never
// filtered, a sample is the read of one texel, which the shader can find:
//
//   textureLod(t, s, uv, lod)     level = clamp(ceil(lod - 0.5), first, last)
//                                 size  = textureSize(t, level)
//                                 texelFetch(t, wrap(floor(uv * size)), level)
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Opcodes.h"
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_FETCHINTEGERTEXTURES
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// A sampler's state is one word: two bits for each axis's address mode, and a
/// byte each for the first and the last level.
enum Wrap : uint32_t { ClampToEdge, Repeat, MirroredRepeat };
constexpr unsigned firstLevelShift = 8, lastLevelShift = 16, maxLevel = 255;
constexpr uint32_t defaultState = maxLevel << lastLevelShift;

namespace {

/// What a sample needs to know of its sampler.
struct Sampler {
  /// Of a bound sampler: the constant that holds its state.
  spirv::SpecConstantOp given;
  uint32_t state = defaultState;
  double bias = 0;
};

/// Builds the read of the texel that a sample with the nearest filters finds.
class Fetcher {
public:
  Fetcher(OpBuilder &builder, Operation *sample, spirv::ImageType type,
          const Sampler &sampler)
      : sample(sample), type(type), sampler(sampler), builder(builder),
        loc(sample->getLoc()),
        integer(builder.getIntegerType(32, /*isSigned=*/true)),
        real(builder.getF32Type()), axes(unsigned(type.getDim()) + 1),
        isArrayed(type.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed) {}
  Value build();

private:
  Value create(StringRef opcode, Type result, ValueRange operands) {
    return createInst(builder, loc, opcode, result, operands);
  }
  /// For a result of the last operand's type.
  Value create(StringRef opcode, ValueRange operands) {
    return create(opcode, operands.back().getType(), operands);
  }
  Value test(StringRef opcode, Value a, Value b) {
    return create(opcode, builder.getI1Type(), {a, b});
  }
  Value getLane(Value value, int32_t lane) {
    return isa<VectorType>(value.getType())
               ? spirv::CompositeExtractOp::create(builder, loc, value, lane)
               : value;
  }
  Value compose(ArrayRef<Value> lanes) {
    return lanes.size() == 1
               ? lanes[0]
               : create("OpCompositeConstruct",
                        VectorType::get(lanes.size(), lanes[0].getType()),
                        lanes);
  }
  Value constant(int number) {
    return createConstantInt(builder, loc, integer, number);
  }
  Value realConstant(double number) {
    return spirv::ConstantOp::create(builder, loc, real,
                                     builder.getF32FloatAttr(number));
  }
  Value toReal(Value number) { return create("OpConvertSToF", real, number); }
  Value toInteger(StringRef rounding, Value number) {
    return create("OpConvertFToS", integer, create(rounding, number));
  }
  Value clampBelow(Value value, Value limit) {
    return create("GL.SClamp",
                  {value, constant(0), create("OpISub", {limit, constant(1)})});
  }
  Value getSize(Value level) {
    Type lanes = axes + isArrayed == 1
                     ? integer
                     : VectorType::get(axes + isArrayed, integer);
    return create("OpImageQuerySizeLod", lanes, {image, level});
  }
  Value getField(unsigned shift, unsigned mask);
  Value buildLod();
  Value buildLevel();
  Value buildIndex(unsigned axis, Value extent);
  Value buildGather();

  Operation *sample;
  spirv::ImageType type;
  const Sampler &sampler;
  OpBuilder &builder;
  Location loc;
  Type integer, real;
  unsigned axes;
  bool isArrayed;
  Value image;
};

} // namespace

Value Fetcher::getField(unsigned shift, unsigned mask) {
  if (!sampler.given)
    return constant(sampler.state >> shift & mask);
  Value state = createBitcast(
      builder, loc, createReference(builder, loc, sampler.given), integer);
  return create("OpBitwiseAnd",
                {create("OpShiftRightArithmetic", {state, constant(shift)}),
                 constant(mask)});
}

Value Fetcher::buildLod() {
  SmallVector<uint32_t, 4> literals = getLiterals(sample);
  uint32_t mask = literals.empty() ? 0 : literals[0];
  if (mask & spv::ImageOperandsLodMask)
    return sample->getOperand(2);
  Value size = getSize(constant(0)), longest = realConstant(0);
  for (auto [index, derivative] :
       llvm::enumerate(std::array{"OpDPdx", "OpDPdy"})) {
    Value gradient = mask & spv::ImageOperandsGradMask
                         ? sample->getOperand(2 + index)
                         : create(derivative, sample->getOperand(1));
    Value square = realConstant(0);
    for (unsigned axis : llvm::seq(axes)) {
      Value step = create(
          "OpFMul", {getLane(gradient, axis), toReal(getLane(size, axis))});
      square = create("OpFAdd", {square, create("OpFMul", {step, step})});
    }
    longest = create("GL.FMax", {longest, square});
  }
  // WebGPU leaves the logarithm of zero open.
  longest = create("GL.FMax", {longest, realConstant(1e-30)});
  Value lod = create("OpFMul", {create("GL.Log2", longest), realConstant(0.5)});
  return mask & spv::ImageOperandsBiasMask
             ? create("OpFAdd", {lod, sample->getOperand(2)})
             : lod;
}

Value Fetcher::buildLevel() {
  if (!sampler.given && sampler.state >> lastLevelShift == 0)
    return constant(0);
  Value lod = create("OpFAdd", {buildLod(), realConstant(sampler.bias - 0.5)});
  lod = create("GL.FClamp", {lod, toReal(getField(firstLevelShift, maxLevel)),
                             toReal(getField(lastLevelShift, maxLevel))});
  return clampBelow(toInteger("GL.Ceil", lod),
                    create("OpImageQueryLevels", integer, image));
}

Value Fetcher::buildIndex(unsigned axis, Value extent) {
  Value mode = getField(2 * axis, 3);
  Value position = getLane(sample->getOperand(1), axis);
  Value index =
      create("GL.Floor", create("OpFMul", {position, toReal(extent)}));
  // The modes that repeat are numbered by their period.
  Value period = toReal(
      create("OpIMul", {create("GL.SMax", {mode, constant(1)}), extent}));
  // The half keeps an inexact quotient on the right side of a whole number.
  Value turns = create(
      "GL.Floor",
      create("OpFDiv", {create("OpFAdd", {index, realConstant(0.5)}), period}));
  Value wrapped = create("OpFSub", {index, create("OpFMul", {turns, period})});
  Value mirrored =
      create("OpFSub", {toReal(create("OpIAdd", {extent, extent})),
                        create("OpFAdd", {wrapped, realConstant(1)})});
  index = create("OpSelect", {test("OpIEqual", mode, constant(ClampToEdge)),
                              index, create("GL.FMin", {wrapped, mirrored})});
  return clampBelow(create("OpConvertFToS", integer, index), extent);
}

/// Gathering is all that WebGPU lets a sampler do to integers, and only at the
/// first level. At a texel's far corner, that texel is the last one gathered.
Value Fetcher::buildGather() {
  Value size = getSize(constant(0));
  SmallVector<Value> corner, channels;
  for (unsigned axis : llvm::seq(axes)) {
    Value extent = toReal(getLane(size, axis));
    Value index = create(
        "GL.Floor",
        create("OpFMul", {getLane(sample->getOperand(1), axis), extent}));
    corner.push_back(
        create("OpFDiv", {create("OpFAdd", {index, realConstant(1)}), extent}));
  }
  if (isArrayed)
    corner.push_back(getLane(sample->getOperand(1), axes));
  Value place = compose(corner);
  for (int channel : llvm::seq(4))
    channels.push_back(
        getLane(create("OpImageGather", sample->getResultTypes()[0],
                       {sample->getOperand(0), place, constant(channel)}),
                3));
  return compose(channels);
}

Value Fetcher::build() {
  image = create("OpImage", type, sample->getOperand(0));
  Value level = buildLevel(), size = getSize(level);
  SmallVector<Value> place;
  for (unsigned axis : llvm::seq(axes))
    place.push_back(buildIndex(axis, getLane(size, axis)));
  if (isArrayed)
    place.push_back(
        create("GL.SMax",
               {toInteger("GL.RoundEven", getLane(sample->getOperand(1), axes)),
                constant(0)}));
  Value texel =
      createInst(builder, loc, "OpImageFetch", sample->getResultTypes()[0],
                 {image, compose(place), level}, spv::ImageOperandsLodMask);
  if (!sampler.given || axes != 2)
    return texel;
  Value isFirst = test("OpIEqual", level, constant(0));
  return create("OpSelect", {compose(SmallVector<Value>(4, isFirst)),
                             buildGather(), texel});
}

/// None for a mode that WebGPU lacks.
static std::optional<Wrap> getWrap(AddressMode mode) {
  switch (mode) {
  case AddressMode::ClampToEdge:
    return ClampToEdge;
  case AddressMode::Repeat:
    return Repeat;
  case AddressMode::MirroredRepeat:
    return MirroredRepeat;
  case AddressMode::ClampToZero:
  case AddressMode::ClampToBorder:
    return std::nullopt;
  }
  llvm_unreachable("unknown address mode");
}

/// None if it clamps one of the axes to a border.
static std::optional<Sampler> readState(SamplerStateAttr state, unsigned axes) {
  auto getLevel = [](double lod) {
    return uint32_t(std::clamp<double>(std::ceil(lod - 0.5), 0, maxLevel));
  };
  auto [minLod, maxLod] = state.getLodRange();
  Sampler sampler{.state = getLevel(minLod) << firstLevelShift |
                           getLevel(maxLod) << lastLevelShift,
                  .bias = state.getLodBias()};
  for (unsigned axis : llvm::seq(axes)) {
    std::optional<Wrap> wrap = getWrap(state.getAddressMode(axis));
    if (!wrap)
      return std::nullopt;
    sampler.state |= *wrap << 2 * axis;
  }
  return sampler;
}

static spirv::SpecConstantOp askHostForState(spirv::GlobalVariableOp variable,
                                             HostConstants &constants,
                                             Resources &resources) {
  auto [constant, id] =
      constants.create(variable.getSymName() + "_state", defaultState);
  std::optional<unsigned> element;
  if (auto index = variable->getAttrOfType<IntegerAttr>(elementAttrName))
    element = index.getValue().getLimitedValue();
  if (Resource *resource = resources.reflection.findResource(variable))
    resource->hostStates.push_back(
        HostStateAttr::get(variable.getContext(), id, element));
  emitWarning(variable.getLoc(),
              "WebGPU cannot sample an integer texture: set the overridable "
              "constant ")
      << id << " to the state of the sampler at binding "
      << resources.getOriginalBinding(variable);
  return constant;
}

static bool canFetch(Operation *sample, spirv::ImageType type) {
  const uint32_t known =
      spv::ImageOperandsLodMask | spv::ImageOperandsBiasMask |
      spv::ImageOperandsGradMask | spv::ImageOperandsSignExtendMask |
      spv::ImageOperandsZeroExtendMask;
  return type.getDim() <= spirv::Dim::Dim3D &&
         !grammar::isProjective(getOpcode(sample)) &&
         llvm::none_of(getLiterals(sample),
                       [&](uint32_t mask) { return mask & ~known; });
}

namespace {

struct FetchIntegerSample : ResourceUsePattern {
  using ResourceUsePattern::ResourceUsePattern;

  LogicalResult rewriteUse(ResourceUse &use,
                           PatternRewriter &rewriter) const override {
    Operation *op = use.op;
    if (!grammar::isPlainSample(getOpcode(op)))
      return rewriter.notifyMatchFailure(op, "not a sample");
    spirv::ImageType type = getImageType(use.path.variable);
    if (!type || !type.getElementType().isInteger())
      return rewriter.notifyMatchFailure(op, "not of an integer texture");
    if (!canFetch(op, type))
      return resources.refuse(op->getLoc())
             << "WebGPU cannot sample an integer texture as a cube, or with a "
                "projection, an offset or a minimum level";
    const Path &path = use.sampler.variable ? use.sampler : use.path;
    if (!path.indices.empty())
      return resources.refuse(op->getLoc())
             << "an integer texture is sampled through an array of samplers; "
                "--split-binding-arrays must come first";
    std::optional<Sampler> sampler =
        getSampler(path.variable, unsigned(type.getDim()) + 1);
    if (!sampler)
      return resources.refuse(op->getLoc())
             << "WebGPU has no sampler that clamps to a border";
    rewriter.replaceOp(op, Fetcher(rewriter, op, type, *sampler).build());
    return success();
  }

private:
  std::optional<Sampler> getSampler(spirv::GlobalVariableOp variable,
                                    unsigned axes) const {
    const Resource *resource = resources.reflection.findResource(variable);
    if (resource && resource->state)
      return readState(resource->state, axes);
    spirv::SpecConstantOp &state = hostStates[variable];
    if (!state)
      state = askHostForState(variable, constants, resources);
    return Sampler{.given = state};
  }

  mutable HostConstants constants{resources.module};
  mutable DenseMap<Operation *, spirv::SpecConstantOp> hostStates;
};

struct FetchIntegerTextures
    : impl::FetchIntegerTexturesBase<FetchIntegerTextures> {
  void runOnOperation() override {
    if (failed(Resources::rewrite(*this, getOperation(),
                                  populateFetchIntegerTexturesPatterns)))
      signalPassFailure();
  }
};

} // namespace

void populateFetchIntegerTexturesPatterns(RewritePatternSet &patterns,
                                          Resources &resources) {
  addPattern<FetchIntegerSample>(patterns, "integer-sample", resources);
}

} // namespace mlir::air
