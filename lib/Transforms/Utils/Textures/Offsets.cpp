// Vulkan's texel offsets are small constants; Metal's may be any value. Where
// the first level is read, such an open offset is added to the coordinate:
//
//   sample %t at %p offset %o  ->  sample %t at (%p * size + %o) / size
//
// Elsewhere only the device knows which levels it reads, and so what a texel
// is. Every constant offset then gets a sample, and a tree of ifs picks one.
#include "Transforms/Utils/Textures/TexturePatterns.h"

#include "mlir/IR/Matchers.h"

namespace mlir::air {

/// What both Metal and every Vulkan device allow.
constexpr int leastOffset = -8, mostOffset = 7;

static bool isOpen(const APInt &offset) {
  return offset.slt(leastOffset) || offset.sgt(mostOffset);
}

static bool isOpenAxis(Value offset) {
  APInt known;
  return !matchPattern(offset, m_ConstantInt(&known)) || isOpen(known);
}

unsigned countOpenAxes(TextureOp op) {
  Value offset = op.getOffset();
  if (!offset)
    return 0;
  if (auto axes = offset.getDefiningOp<ComposeOp>())
    // Even if all its lanes are constants, it is not one itself.
    return std::max<unsigned>(1, llvm::count_if(axes.getLanes(), isOpenAxis));
  if (DenseIntElementsAttr axes; matchPattern(offset, m_Constant(&axes)))
    return llvm::count_if(axes, isOpen);
  return isOpenAxis(offset) ? getLanes(offset.getType()) : 0;
}

/// A bound sampler may clamp any level to another.
static bool readsFirstLevel(TextureOp op) {
  if (op.getVerb() == TextureVerb::Gather)
    return true;
  SamplerStateAttr state = getSamplerState(op);
  if (!state)
    return false;
  return state.getMipFilter() == MipFilter::None ||
         (op.getLevel() && matchPattern(op.getLevel(), m_AnyZeroFloat()) &&
          state.getMinLod() <= 0 && state.getLodBias() <= 0);
}

void takeGradients(Emitter &e, TextureOp op) {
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

/// Bisects the values from `first` to `last` of one axis, and then those of the
/// next. Each leaf is a copy of `op`.
static Values bisect(Emitter &e, TextureOp op, Values axes, unsigned axis = 0,
                     int first = leastOffset, int last = mostOffset) {
  if (axis == axes.size()) {
    Value offset = e.compose(axes);
    auto copy = cast<TextureOp>(e.clone(*op));
    copy.getOffsetMutable().assign(offset);
    return copy->getResults();
  }
  if (first == last)
    axes[axis] = e.i32(first);
  if (matchInteger(axes[axis]))
    return bisect(e, op, axes, axis + 1);
  int middle = (first + last) >> 1;
  return e.branch(
      e(axes[axis]).le(middle, /*isSigned=*/true),
      [&] { return bisect(e, op, axes, axis, first, middle); },
      [&] { return bisect(e, op, axes, axis, middle + 1, last); });
}

namespace {
struct AddOffsetToCoordinate : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.getSampler() || !countOpenAxes(op))
      return rewriter.notifyMatchFailure(op, "it has no open offset");
    if (!readsFirstLevel(op))
      return rewriter.notifyMatchFailure(op, "it may read any level");
    Emitter e(rewriter, op);
    Term extent = TextureQueries(e, op.getTexture()).getExtent();
    rewriter.modifyOpInPlace(op, [&] {
      sampleAtTexels(op, e(op.getCoordinate()) * extent, extent);
    });
    return success();
  }
};

struct BranchOnOffset : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.getSampler() || !countOpenAxes(op))
      return rewriter.notifyMatchFailure(op, "it has no open offset");
    if (countOpenAxes(op) > 2)
      return rewriter.notifyMatchFailure(op, "it would take 4,096 samples");
    Emitter e(rewriter, op);
    Values axes = e(op.getOffset()).lanes();
    // Implicit derivatives are undefined in the branches.
    if (op.getVerb() == TextureVerb::Sample && isConvergent(op))
      rewriter.modifyOpInPlace(op, [&] { takeGradients(e, op); });
    // Metal leaves the rest open. Its GPUs have four bits for each axis.
    for (Value &axis : axes)
      axis = (e(axis) << 28).shiftSigned(28);
    rewriter.replaceOp(op, bisect(e, op, axes));
    return success();
  }
};
} // namespace

void populateOffsetPatterns(RewritePatternSet &patterns,
                            TextureContext textures) {
  if (textures.hasMetalTextures())
    return;
  addTexturePattern<AddOffsetToCoordinate>(patterns, "offset-coordinates",
                                           textures);
  addTexturePattern<BranchOnOffset>(patterns, "offset-branches", textures);
}

} // namespace mlir::air
