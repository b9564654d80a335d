// Mip levels of storage textures. Vulkan binds one level at a time, so such a
// texture becomes an array with a view of each. The host fills the array up by
// repeating the last view: a level exists if its size differs from the one
// before.
//
//   write %t at %p level 2  ->  if (size(%t[1]) != size(%t[2]))
//                                 write %t[2] at %p
#include "Transforms/Utils/Textures/TexturePatterns.h"

namespace mlir::air {

namespace {
/// The views of the texture that an op uses, which may be one of an array.
class Views {
public:
  Views(Emitter &e, TextureOp op, unsigned count)
      : e(e), texture(op.getTexture()), count(count) {}

  Value get(Operand level) const {
    auto [root, index] = splitResolved(texture);
    return e.offset(root, (index ? e(index) : e.i32(0)) * count + level);
  }

  /// Whether the view after `level`'s is of another level.
  Term hasLevelAfter(Term level) const {
    Term size = TextureQueries(e, get(level)).getSize();
    Term next = TextureQueries(e, get(level + 1)).getSize();
    Term differs = e.boolean(false);
    for (unsigned axis : llvm::seq(texture.getType().getRank()))
      differs = differs | size[axis].ne(next[axis]);
    return differs;
  }

  Term countLevels() const {
    Term levels = e.i32(1);
    for (unsigned level : llvm::seq(count - 1))
      levels = levels + hasLevelAfter(e.i32(level)).resize(32);
    return levels;
  }

  /// The nearest level that has a view, and whether `level` itself exists.
  std::pair<Term, Term> find(Term level) const {
    std::optional<int64_t> known = matchInteger(level);
    if (known == 0)
      return {level, e.boolean(true)};
    Term view =
        known && uint64_t(*known) < count ? level : level.min(count - 1);
    Term before = matchInteger(view) ? view - 1 : view.max(1) - 1;
    return {view, level.eq(0) | (level.lt(count) & hasLevelAfter(before))};
  }

private:
  Emitter &e;
  TypedValue<TextureType> texture;
  unsigned count;
};

struct DropLevelZero : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasLevelViews(op.getTexture().getType()) || !op.getLevel() ||
        matchInteger(op.getLevel()) != 0)
      return rewriter.notifyMatchFailure(op, "it names no first storage level");
    rewriter.modifyOpInPlace(op, [&] { op.getLevelMutable().clear(); });
    return success();
  }
};

/// The size of a level follows from that of the first, and so needs no view.
struct ComputeLevelSize : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    Value level = op.getLevel();
    if (op.getVerb() != TextureVerb::Size || !level ||
        !hasLevelViews(op.getTexture().getType()))
      return rewriter.notifyMatchFailure(op, "it measures no storage level");
    rewriter.modifyOpInPlace(op, [&] { op.getLevelMutable().clear(); });
    adjustResult(rewriter, op, [&](Term size) {
      Emitter &e = size.getEmitter();
      return TextureQueries(e, op.getTexture()).shrink(size, e(level));
    });
    return success();
  }
};

struct UseLevelViews : TexturePattern {
  using TexturePattern::TexturePattern;

  LogicalResult matchAndRewrite(TextureOp op,
                                PatternRewriter &rewriter) const override {
    if (textures.countViews(op) == 1)
      return rewriter.notifyMatchFailure(op, "the texture has one view");
    if (op.getVerb() == TextureVerb::Size && op.getLevel())
      return rewriter.notifyMatchFailure(op, "the level may have no view");
    Emitter e(rewriter, op);
    Views views(e, op, textures.countViews(op));
    if (op.getVerb() == TextureVerb::Levels) {
      rewriter.replaceOp(op, views.countLevels());
      return success();
    }
    auto [level, exists] =
        views.find(op.getLevel() ? e(op.getLevel()) : e.i32(0));
    rewriter.modifyOpInPlace(op, [&] {
      op.getLevelMutable().clear();
      op.getTextureMutable().assign(views.get(level));
    });
    if (op.getCoordinate())
      accessOnlyIf(rewriter, op, exists, textures);
    return success();
  }
};
} // namespace

void populateStorageLevelPatterns(RewritePatternSet &patterns,
                                  TextureContext textures) {
  addTexturePattern<DropLevelZero>(patterns, "level-zero", textures);
  addTexturePattern<ComputeLevelSize>(patterns, "level-sizes", textures);
  if (!textures.hasMetalTextures())
    addTexturePattern<UseLevelViews>(patterns, "level-views", textures);
}

} // namespace mlir::air
