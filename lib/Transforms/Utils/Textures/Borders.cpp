// WebGPU's samplers have no border. One that clamps to the edge reads the
// edge's texel in its place, so the share of the filter that lies inside is all
// that the shader must find:
//
//   sample %t with %zeros at %p  ->  %edge = sample %t with %edges at %p
//                                    mix(border, %edge, inside(%p))
#include "Transforms/Utils/Textures/TexturePatterns.h"

namespace mlir::air {

static bool isBorder(AddressMode mode) {
  return mode == AddressMode::ClampToZero || mode == AddressMode::ClampToBorder;
}

static SmallVector<AddressMode, 3> getModes(SamplerStateAttr state) {
  return {state.getSAddress(), state.getTAddress(), state.getRAddress()};
}

bool hasBorder(TextureOp op) {
  SamplerStateAttr state = op.getSampler() ? getSamplerState(op) : nullptr;
  return state && llvm::any_of(getModes(state), isBorder);
}

/// If the shader `picksLevels`, the sampler reads the one that it is given.
static SamplerStateAttr clampToEdges(SamplerStateAttr state, bool picksLevels) {
  SmallVector<AddressMode, 3> modes = getModes(state);
  std::ranges::replace_if(modes, isBorder, AddressMode::ClampToEdge);
  auto levels = picksLevels
                    ? SamplerStateAttr::getNearestTexel(state.getContext())
                    : state;
  return SamplerStateAttr::get(
      state.getContext(), modes[0], modes[1], modes[2], state.getMagFilter(),
      state.getMinFilter(), levels.getMipFilter(), state.getPixelCoordinates(),
      state.getComparison(), state.getMaxAnisotropy(), levels.getMinLod(),
      levels.getMaxLod(), levels.getLodBias(), BorderColor::TransparentBlack,
      state.getReduction());
}

static Term compareDepths(Comparison comparison, Term reference, Term depth) {
  switch (comparison) {
  case Comparison::Less:
    return reference.lt(depth);
  case Comparison::LessEqual:
    return reference.le(depth);
  case Comparison::Greater:
    return reference.gt(depth);
  case Comparison::GreaterEqual:
    return reference.ge(depth);
  case Comparison::Equal:
    return reference.eq(depth);
  case Comparison::NotEqual:
    return reference.ne(depth);
  case Comparison::None:
  case Comparison::Always:
  case Comparison::Never:
    break;
  }
  return depth.getEmitter().boolean(comparison == Comparison::Always);
}

namespace {
/// Builds what takes the place of one sample or gather.
class Border {
public:
  Border(PatternRewriter &rewriter, TextureOp op, TextureContext textures)
      : e(rewriter, op), op(op), state(getSamplerState(op)), textures(textures),
        texture(e, op.getTexture()) {
    TextureType type = op.getTexture().getType();
    for (unsigned axis : llvm::seq(type.isCube() ? 0 : type.getRank()))
      if (isBorder(state.getAddressMode(axis)))
        axes.push_back(axis);
  }

  Term build() {
    if (axes.empty() || op.getVerb() == TextureVerb::Lod)
      return e(copy(/*picksLevels=*/false).getResult());
    if (op.getVerb() == TextureVerb::Gather)
      return gather();
    bool isLinear = state.getMagFilter() != Filter::Nearest;
    if (state.getMinFilter() != state.getMagFilter() ||
        (state.getMipFilter() != MipFilter::None &&
         (isLinear || op.getOffset())))
      return sampleLevels();
    return blend(copy(/*picksLevels=*/false), nullptr, e.boolean(isLinear));
  }

private:
  TextureOp copy(bool picksLevels) {
    Value sampler = e.term<SamplerOp>(op.getSampler().getType(),
                                      clampToEdges(state, picksLevels));
    auto made = cast<TextureOp>(e.clone(*op));
    made.getSamplerMutable().assign(sampler);
    return made;
  }

  /// A lane of the op's result outside the texture.
  Term getColor(unsigned lane) {
    auto color = llvm::is_contained(getModes(state), AddressMode::ClampToBorder)
                     ? state.getBorderColor()
                     : BorderColor::TransparentBlack;
    if (op.getVerb() == TextureVerb::Gather)
      lane = op.getComponent().value_or(0);
    bool isOne = color == BorderColor::OpaqueWhite ||
                 (color == BorderColor::OpaqueBlack && lane == 3);
    Term value = e.constant(getElementTypeOrSelf(op.getResult()), int(isOne));
    if (op.getReference())
      return compareDepths(state.getComparison(), e(op.getReference()), value)
          .select(1, value.like(0));
    return isOne || lane != 3 || op.getVerb() == TextureVerb::Gather
               ? value
               : getTexelOutside(e, op, textures)[3];
  }

  Term findTexel(unsigned axis, Term extent) {
    Term texel = e(op.getCoordinate())[axis] * extent[axis];
    return op.getOffset()
               ? texel + e(op.getOffset())[axis].toF32(/*isSigned=*/true)
               : texel;
  }

  Term gather() {
    Term texels = e(copy(/*picksLevels=*/false).getResult());
    Term extent = texture.getExtent();
    constexpr double corners[4][2] = {
        {-.5, .5}, {.5, .5}, {.5, -.5}, {-.5, -.5}};
    return e.mapLanes(4, [&](unsigned lane) {
      Term isInside = e.boolean(true);
      for (unsigned axis : axes) {
        Term texel = findTexel(axis, extent) + corners[lane][axis];
        isInside = isInside & texel.ge(0) & texel.lt(extent[axis]);
      }
      return isInside.select(texels[lane], getColor(lane));
    });
  }

  Term blend(TextureOp sample, Value level, Term isLinear) {
    Term extent = texture.getExtent(level), edge = e(sample.getResult());
    Term inside = e.constant(e.getF32Type(), 1);
    for (unsigned axis : axes) {
      Term texel = findTexel(axis, extent), rest = extent[axis] - texel;
      inside =
          inside *
          isLinear.select((texel.min(rest) + 0.5).max(0).min(1),
                          (texel.ge(0) & rest.gt(0)).select(1, inside.like(0)));
    }
    return e.mapLanes(getLanes(edge.getType()), [&](unsigned lane) {
      Term color = getColor(lane);
      return inside.gt(0).select(edge.isFloat() ? edge[lane] * inside +
                                                      color * (-inside + 1)
                                                : edge[lane],
                                 color);
    });
  }

  Term findLod() {
    if (op.getLevel())
      return e(op.getLevel());
    if (op.getGradients().empty())
      takeGradients(e, op);
    Term extent = texture.getExtent(), longest = e.zero(e.getF32Type());
    for (Value gradient : op.getGradients()) {
      Term step = e(gradient) * extent, square = longest.like(0);
      for (Value lane : step.lanes())
        square = square + e(lane) * lane;
      longest = longest.max(square);
    }
    return longest.max(0x1p-100).fast(MathFunction::log2) * 0.5;
  }

  /// Each level has a border of its own width.
  Term sampleLevels() {
    auto [least, most] = state.getLodRange();
    Term lod = findLod() + state.getLodBias();
    if (op.getMinLevel())
      lod = lod.max(op.getMinLevel());
    lod = lod.max(least).min(most);
    Term minifies = lod.gt(0);
    Term isLinear =
        minifies.select(e.boolean(state.getMinFilter() != Filter::Nearest),
                        e.boolean(state.getMagFilter() != Filter::Nearest));
    Term last = texture.getLastLevel().toF32();
    auto sampleAt = [&](Term level) {
      // A quarter chooses the filter, and no other level.
      Value given = level + minifies.select(0.25, level.like(0));
      TextureOp sample = copy(/*picksLevels=*/true);
      sample.getGradientsMutable().clear();
      sample.getMinLevelMutable().clear();
      sample.getLevelMutable().assign(given);
      return blend(sample, level.toInteger(32, /*isSigned=*/false), isLinear);
    };
    lod = lod.max(0).min(last);
    if (state.getMipFilter() != MipFilter::Linear ||
        !e(op.getResult()).isFloat())
      return sampleAt((lod - 0.5).fast(MathFunction::ceil).max(0));
    Term first = lod.fast(MathFunction::floor);
    Term fine = sampleAt(first), coarse = sampleAt((first + 1).min(last));
    return e.mapLanes(getLanes(fine.getType()), [&](unsigned lane) {
      return fine[lane] + (coarse[lane] - fine[lane]) * (lod - first);
    });
  }

  Emitter e;
  TextureOp op;
  SamplerStateAttr state;
  TextureContext textures;
  TextureQueries texture;
  /// Those that have a border.
  SmallVector<unsigned, 3> axes;
};

struct TestForBorder : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasBorder(op))
      return rewriter.notifyMatchFailure(op, "its sampler has no border");
    if (getSamplerState(op).getMaxAnisotropy() > 1)
      return rewriter.notifyMatchFailure(op, "its footprint is the device's");
    rewriter.replaceOp(op, Border(rewriter, op, textures).build());
    return success();
  }
};
} // namespace

void populateBorderPatterns(RewritePatternSet &patterns,
                            TextureContext textures) {
  addTexturePattern<TestForBorder>(patterns, "border", textures);
}

} // namespace mlir::air
