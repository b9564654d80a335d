// Keeps accesses inside their textures, and handles inside their arrays. This
// is the part of --guard-bounds that must wait until the arrays are known:
//
//   %c = read %t at %p  ->  %c = if (%p < size(%t)) read %t at %p
//                                else (0, 0, 0, 1 if the format has no alpha)
//
// A read of a cube always needs that test, since it becomes a sample, which no
// robustness of the device's covers.
#include "Transforms/Utils/Textures/TexturePatterns.h"

namespace mlir::air {

bool needsTextureGuards(EntryOp entry) {
  return entry.has(Guarantee::GuardedMemory) &&
         !entry.has(Guarantee::GuardedTextures);
}

static bool needsGuard(TextureOp op) {
  return needsTextureGuards(op->getParentOfType<EntryOp>());
}

static bool accessesTexel(TextureOp op) {
  return op.getCoordinate() && !op.getSampler();
}

static bool readsColor(TextureOp op) {
  return op.getResult() && op.getVerb() != TextureVerb::Atomic &&
         op.getTexture().getType().getTexel() != Texel::Depth;
}

/// Whether the op's texel, layer, and level or sample all exist.
static Term isInside(Emitter &e, TextureOp op) {
  TextureType type = op.getTexture().getType();
  TextureQueries texture(e, op.getTexture());
  Term inside = e.boolean(true);
  Value level;
  if (op.getLevel() && type.isMultisampled()) {
    inside =
        e(op.getLevel()).lt(texture.ask(TextureVerb::Samples, e.getI32Type()));
  } else if (op.getLevel()) {
    inside = e(op.getLevel()).le(texture.getLastLevel());
    level = inside.select(op.getLevel(), 0);
  }
  Term size = level && type.isStorage()
                  ? texture.shrink(texture.getSize(), e(level))
                  : texture.getSize(level);
  for (unsigned axis : llvm::seq(type.getRank()))
    inside = inside & e(op.getCoordinate())[axis].lt(size[axis]);
  if (op.getLayer()) {
    Term layers = type.isArray() ? size[type.getRank()] : e.i32(1);
    inside = inside & e(op.getLayer()).lt(layers * (type.isCube() ? 6 : 1));
  }
  return inside;
}

/// The host pushes a bit for each of Metal's 128 slots.
static Term lacksAlpha(Emitter &e, TextureOp op, unsigned views) {
  auto [root, index] = splitResolved(op.getTexture());
  auto handle = getRole<HandleAttr>(root);
  Term slot = e.i32(handle ? handle.getSlot() : 0);
  if (index && handle && handle.getCount())
    slot = slot + e(index) / handle.getLevels().value_or(views);
  Term mask = e.builtin(Builtin::textures_without_alpha, 4), word = e.i32(0);
  for (unsigned lane : llvm::seq(4u))
    word = (slot >> 5).eq(lane).select(mask[lane], word);
  return (word >> (slot & 31) & 1).ne(0);
}

Term getTexelOutside(Emitter &e, TextureOp op, TextureContext textures) {
  if (!readsColor(op) || !needsGuard(op) || textures.hasMetalTextures())
    return e.zero(op.getResult().getType());
  Term zero = e.zero(getElementTypeOrSelf(op.getResult()));
  Term alpha = lacksAlpha(e, op, textures.countViews(op)).select(1, zero);
  return e.compose({zero, zero, zero, alpha});
}

void accessOnlyIf(PatternRewriter &rewriter, TextureOp op, Term condition,
                  TextureContext textures) {
  if (matchInteger(condition) == -1)
    return;
  Values outside;
  if (op.getResult())
    outside = {getTexelOutside(condition.getEmitter(), op, textures)};
  OpBuilder::InsertionGuard restore(rewriter);
  rewriter.setInsertionPoint(op);
  auto guard =
      IfOp::create(rewriter, op.getLoc(), op->getResultTypes(), condition);
  rewriter.replaceAllOpUsesWith(op, guard.getResults());
  rewriter.createBlock(&guard.getThenRegion());
  rewriter.moveOpBefore(
      op, YieldOp::create(rewriter, op.getLoc(), op->getResults()));
  rewriter.createBlock(&guard.getElseRegion());
  YieldOp::create(rewriter, op.getLoc(), outside);
}

namespace {
struct ClampHandleIndex : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    if (!needsGuard(op))
      return rewriter.notifyMatchFailure(op, "no guard is asked for");
    SmallVector<OpOperand *, 2> indexed;
    for (OpOperand &use : op->getOpOperands())
      if (isHandle(use.get().getType()) && splitResolved(use.get()).second)
        indexed.push_back(&use);
    if (indexed.empty())
      return rewriter.notifyMatchFailure(op, "it indexes no array");
    Emitter e(rewriter, op);
    rewriter.modifyOpInPlace(op, [&] {
      for (OpOperand *use : indexed) {
        auto [root, index] = splitResolved(use->get());
        use->set(e.offset(root, e(index).min(countHandles(root) - 1)));
      }
    });
    return success();
  }
};

struct GuardTexel : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    if (!accessesTexel(op))
      return rewriter.notifyMatchFailure(op, "it accesses no single texel");
    if (!needsGuard(op))
      return rewriter.notifyMatchFailure(op, "no guard is asked for");
    if (textures.hasMetalTextures() && readsColor(op) &&
        !op.getTexture().getType().isCube())
      return rewriter.notifyMatchFailure(op, "Metal defines this read itself");
    Emitter e(rewriter, op);
    accessOnlyIf(rewriter, op, isInside(e, op), textures);
    return success();
  }
};

/// SPIR-V cannot fetch from a cube, so this samples the texel's centre.
struct ReadCubeBySampling : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    TextureType type = op.getTexture().getType();
    if (op.getVerb() != TextureVerb::Read || !type.isCube() || type.isStorage())
      return rewriter.notifyMatchFailure(op, "it reads no sampled cube");
    Emitter e(rewriter, op);
    Term inside = isInside(e, op);
    Term layer = e(op.getLayer()) / 6, face = e(op.getLayer()) - layer * 6;
    Term level = op.getLevel() ? e(op.getLevel()) : e.i32(0);
    Term centre = (e(op.getCoordinate()).toF32() * 2 + 1) /
                      TextureQueries(e, op.getTexture()).getExtent(level) -
                  1;
    Term direction = getDirection(face, centre);
    Term sampler =
        e.term<SamplerOp>(SamplerType::get(getContext()),
                          SamplerStateAttr::getNearestTexel(getContext()));
    rewriter.modifyOpInPlace(op, [&] {
      op.setVerb(TextureVerb::Sample);
      op.getSamplerMutable().assign(sampler);
      op.getCoordinateMutable().assign(direction);
      op.getLevelMutable().assign(level.toF32());
      if (type.isArray())
        op.getLayerMutable().assign(layer);
      else
        op.getLayerMutable().clear();
    });
    accessOnlyIf(rewriter, op, inside, textures);
    return success();
  }

  /// The faces are +x, -x, +y, -y, +z and -z; `position` is from -1 to 1.
  static Term getDirection(Term face, Term position) {
    Term s = position[0], t = position[1], axis = face >> 1;
    Term sign = (face & 1).eq(0).select(s.like(1), -1);
    Term x = axis.eq(0).select(sign, axis.eq(1).select(s, s * sign));
    Term y = axis.eq(1).select(sign, -t);
    Term z = axis.eq(0).select(-s * sign, axis.eq(1).select(t * sign, sign));
    return face.getEmitter().compose({x, y, z});
  }
};
} // namespace

void populateHandleGuardPatterns(RewritePatternSet &patterns,
                                 TextureContext textures) {
  addTexturePattern<ClampHandleIndex>(patterns, "guard-handles", textures);
}

void populateTexelBoundsPatterns(RewritePatternSet &patterns,
                                 TextureContext textures) {
  if (!textures.hasMetalTextures())
    addTexturePattern<ReadCubeBySampling>(patterns, "cube-reads", textures);
  addTexturePattern<GuardTexel>(patterns, "guard-texels", textures);
}

} // namespace mlir::air
