// Samples, gathers and queries of the level, in the forms that Vulkan has.
#include "Transforms/Utils/Textures/TextureQueries.h"

namespace mlir::air {

/// What both Metal and every Vulkan device allow.
constexpr int leastOffset = -8, mostOffset = 7;

namespace {
class Sampling : TextureQueries {
public:
  Sampling(Emitter &e, const Options &options, TextureOp op)
      : TextureQueries(e, op.getTexture()), options(options), op(op),
        sampler(splitResolved(op.getSampler()).first) {
    if (auto fixed = sampler.getDefiningOp<SamplerOp>())
      state = fixed.getState();
  }

  LogicalResult run() {
    bool samples = op.getVerb() == TextureVerb::Sample;
    bool hasDerivatives = e.entry.getStage() == Stage::Fragment;
    if (op.getVerb() == TextureVerb::Lod && !hasDerivatives)
      return emitError(op.getLoc(),
                       "LOD queries are only for fragment functions");
    if (int64_t count = countPixelSamplers();
        count && count != Info::of(sampler).number("count").value_or(1))
      return emitError(op.getLoc(), "--pixel-sampler must name all the "
                                    "samplers of an array, or none");
    // In MSL the sampler, the offset and the query stay what they were.
    bool needsWork = options.target != Target::Metal && !op.getNormalized();
    bool isInPixels = needsWork && takesPixels() && !type.isCube();
    Term zero = e.constant(e.getF32Type(), 0);
    if (samples && isInPixels)
      setLevel(zero);
    if (samples && isConvergent(op) && !hasDerivatives)
      setLevel(op.getBias() ? op.getBias() : Value(zero));
    if (op.getLevel() && op.getMinLevel()) {
      setLevel(e(op.getLevel()).max(op.getMinLevel()));
      op.getMinLevelMutable().clear();
    }
    if (!needsWork)
      return success();

    if (isInPixels || op.getVerb() == TextureVerb::Lod)
      op.setNormalized(true);
    bool movesCoordinate = hasOpenOffset() && readsFirstLevel();
    if (isInPixels || movesCoordinate)
      moveCoordinate(isInPixels, movesCoordinate);
    if (op.getVerb() == TextureVerb::Lod)
      keepFractionOfLevel();
    return hasOpenOffset() ? chooseOffset() : success();
  }

private:
  int64_t countPixelSamplers() const {
    Info info = Info::of(sampler);
    std::optional<int64_t> first = info.number("slot");
    int64_t count = info.number("count").value_or(1);
    return llvm::count_if(options.pixelSamplers, [&](int64_t slot) {
      return first && slot >= *first && slot < *first + count;
    });
  }

  bool takesPixels() const {
    return state ? state.getPixelCoordinates() : countPixelSamplers() > 0;
  }

  void setLevel(Value level) {
    op.getBiasMutable().clear();
    op.getGradientsMutable().clear();
    op.getLevelMutable().assign(level);
  }

  static bool isInRange(Value offset) {
    std::optional<int64_t> known = matchInteger(offset);
    return known >= leastOffset && known <= mostOffset;
  }

  /// Whether it has an offset that no instruction takes.
  bool hasOpenOffset() {
    return op.getOffset() &&
           (!matchPattern(op.getOffset(), m_Constant()) ||
            !llvm::all_of(e(op.getOffset()).lanes(), isInRange));
  }

  /// A bound sampler may clamp any level to another.
  bool readsFirstLevel() {
    if (op.getVerb() == TextureVerb::Gather || takesPixels())
      return true;
    return state &&
           (state.getMipFilter() == MipFilter::None ||
            (op.getLevel() && matchPattern(op.getLevel(), m_AnyZeroFloat()) &&
             state.getMinLod() <= 0 && state.getLodBias() <= 0));
  }

  /// Goes through texels, and back so that the device finds the same ones.
  void moveCoordinate(bool isInPixels, bool addsOffset) {
    Term extent = getExtent(), texels = e(op.getCoordinate());
    if (!isInPixels)
      texels = texels * extent;
    if (op.getVerb() == TextureVerb::Sample && op.getLevel() && state &&
        state.getMinFilter() == Filter::Nearest &&
        state.getMagFilter() == Filter::Nearest)
      texels = texels.fast(MathFunction::floor) + 0.5;
    if (addsOffset) {
      texels = texels + e(op.getOffset()).toF32(/*isSigned=*/true);
      op.getOffsetMutable().clear();
    }
    // At the edge of a texel, a quotient that was rounded down is in the last.
    Term quotient = e.math(MathFunction::divide, {texels, extent});
    Term bits = quotient.asInteger();
    Term next = bits.isNegative().select(bits - 1, bits + 1).asF32();
    op.getCoordinateMutable().assign(
        (quotient * extent).lt(texels).select(next, quotient));
  }

  /// Vulkan's clamped level is the one that is read, and so whole unless the
  /// sampler blends levels. A bound sampler's limits show in the levels that it
  /// gives for the least and the greatest derivatives.
  void keepFractionOfLevel() {
    e.setInsertionPointAfter(op);
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(op->getUses()));
    auto probe = [&](double scale) {
      Term levels = ask(TextureVerb::Lod, op.getResult().getType(), nullptr,
                        op.getSampler(), e(op.getCoordinate()) * scale);
      levels.getDefiningOp<TextureOp>().setNormalized(true);
      return levels[0];
    };
    Term unclamped = e(op.getResult())[1], clamped = unclamped.like(0);
    if (state && state.getMipFilter() != MipFilter::None)
      clamped = unclamped.max(std::max(state.getMinLod(), 0.))
                    .min(state.getMaxLod())
                    .min(getLastLevel().toF32());
    else if (!state && type.isCube())
      // Scaling a direction changes nothing, so only rounding is undone.
      clamped = undoRounding(unclamped);
    else if (!state)
      clamped = unclamped.max(probe(0x1p-40)).min(probe(0x1p40));
    Value both = e.compose({clamped, unclamped});
    for (OpOperand *use : uses)
      use->set(both);
  }

  Term undoRounding(Term unclamped) {
    Term read = e(op.getResult())[0];
    Term inside = unclamped.max(0).min(getLastLevel().toF32());
    return (inside - read).abs().le(0.5).select(inside, read);
  }

  /// Implicit derivatives are undefined in the branches that follow.
  void takeGradients() {
    Term scale = op.getBias() ? e(op.getBias()).fast(MathFunction::exp2)
                              : e.constant(e.getF32Type(), 1);
    Values gradients;
    for (Direction direction : {Direction::X, Direction::Y}) {
      Term step = e.term<DerivativeOp>(direction, op.getCoordinate());
      gradients.push_back(step *
                          e.compose(Values(getLanes(step.getType()), scale)));
    }
    op.getBiasMutable().clear();
    op.getGradientsMutable().assign(gradients);
  }

  /// Only the device knows which levels it reads, and so what a texel is. Every
  /// constant offset gets a sample, and a tree of ifs picks one.
  LogicalResult chooseOffset() {
    Values axes = e(op.getOffset()).lanes();
    if (axes.size() - llvm::count_if(axes, isInRange) > 2)
      return emitError(op.getLoc(),
                       "a texel offset that varies on three axes is only "
                       "supported with a constexpr sampler that has no mip "
                       "filter");
    if (isConvergent(op))
      takeGradients();
    // Metal leaves the rest open. Its GPUs have four bits for each axis.
    for (Value &axis : axes)
      axis = (e(axis) << 28).shiftSigned(28);
    replaceOp(op, chooseAxis(axes, 0, leastOffset, mostOffset));
    return success();
  }

  Values chooseAxis(Values axes, unsigned axis, int first, int last) {
    if (axis == axes.size()) {
      auto copy = cast<TextureOp>(e.clone(*op));
      copy.getOffsetMutable().assign(e.compose(axes));
      return copy->getResults();
    }
    if (first == last && !matchInteger(axes[axis]))
      axes[axis] = e.i32(first);
    if (matchInteger(axes[axis]))
      return chooseAxis(axes, axis + 1, leastOffset, mostOffset);
    int middle = (first + last) >> 1;
    return e.branch(
        e(axes[axis]).le(middle, /*isSigned=*/true),
        [&] { return chooseAxis(axes, axis, first, middle); },
        [&] { return chooseAxis(axes, axis, middle + 1, last); });
  }

  const Options &options;
  TextureOp op;
  Value sampler;
  /// Of a constexpr sampler.
  SamplerStateAttr state;
};
} // namespace

LogicalResult lowerSampling(Emitter &e, const Options &options, TextureOp op) {
  return Sampling(e, options, op).run();
}

} // namespace mlir::air
