// Reads, writes and queries of textures in the forms that Vulkan has, and their
// guards.
#include "Transforms/Utils/Textures/TextureQueries.h"

namespace mlir::air {

#define GEN_PASS_DEF_LOWERTEXTURES
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// Of a texture that is 32,768 texels wide.
constexpr int64_t mostLevels = 16;

static bool hasLevelViews(TextureType type) {
  return type.isStorage() && !type.isMultisampled() &&
         type.getShape() != Shape::Buffer;
}

/// How many levels the op must see of a storage texture.
static int64_t countLevels(TextureOp op) {
  if (op.getVerb() == TextureVerb::Levels)
    return mostLevels;
  if (!op.getLevel() || op.getVerb() == TextureVerb::Size)
    return 1;
  return std::min<uint64_t>(matchInteger(op.getLevel()).value_or(mostLevels),
                            mostLevels - 1) +
         1;
}

namespace {
class TextureLowering : TextureQueries {
public:
  /// The texture is about to become an array with `views` for each element.
  TextureLowering(Emitter &e, const Options &options, TextureOp op,
                  int64_t views)
      : TextureQueries(e, op.getTexture()), options(options), op(op),
        views(views), isGuarded(e.entry.has(Guarantee::GuardedMemory) &&
                                !e.entry.has(Guarantee::GuardedTextures)) {}

  LogicalResult run() {
    e.before(op);
    if (isGuarded &&
        (failed(clampIndex(op.getTextureMutable())) ||
         (op.getSampler() && failed(clampIndex(op->getOpOperand(1))))))
      return failure();
    texture = op.getTexture();
    if (op.getSampler())
      return lowerSampling(e, options, op);
    if (hasLevelViews(type) && op.getVerb() == TextureVerb::Size) {
      measureLevel();
      return success();
    }
    Term exists = e.boolean(true);
    if (hasLevelViews(type) && options.target != Target::Metal) {
      if (op.getVerb() == TextureVerb::Levels) {
        replaceOp(op, countViews());
        return success();
      }
      exists = chooseView();
    } else if (hasLevelViews(type) && op.getLevel() &&
               matchInteger(op.getLevel()) == 0) {
      op.getLevelMutable().clear();
    }
    if (!op.getCoordinate())
      return success();
    // No robustness of the device's covers a sample that stands for a read.
    bool isSampledCube = type.isCube() && !type.isStorage();
    if (isGuarded || isSampledCube)
      exists = exists & isInside();
    if (isSampledCube)
      readCube();
    keepInside(exists);
    return success();
  }

private:
  LogicalResult clampIndex(OpOperand &handle) {
    auto [root, index] = splitResolved(handle.get());
    Info info = Info::of(root);
    if (!index)
      return success();
    if (info.has("heap"))
      return emitError(op.getLoc(),
                       "--guard-bounds does not support descriptor "
                       "heaps, whose length it cannot know");
    handle.set(
        e.offset(root, e(index).min(info.number("count").value_or(1) - 1)));
    return success();
  }

  /// The view of a level. The host repeats the last one to fill the array.
  Value getView(Operand level) {
    auto [root, index] = splitResolved(op.getTexture());
    return e.offset(root, (index ? e(index) : e.i32(0)) * views + level);
  }

  /// Whether the view after `level`'s is of another level.
  Term hasLevelAfter(Term level) {
    Term size = TextureQueries(e, getView(level)).getSize();
    Term next = TextureQueries(e, getView(level + 1)).getSize();
    Term differs = e.boolean(false);
    for (unsigned axis : llvm::seq(type.getRank()))
      differs = differs | size[axis].ne(next[axis]);
    return differs;
  }

  Term countViews() {
    Term count = e.i32(1);
    for (int64_t level : llvm::seq(views - 1))
      count = count + hasLevelAfter(e.i32(level)).resize(32);
    return count;
  }

  /// Moves the op to the view of its level, and returns whether there is one.
  Term chooseView() {
    Term level = op.getLevel() ? e(op.getLevel()) : e.i32(0);
    Term exists = e.boolean(true), view = level;
    if (matchInteger(level) != 0) {
      view = uint64_t(matchInteger(level).value_or(-1)) < uint64_t(views)
                 ? level
                 : level.min(views - 1);
      Term before = matchInteger(view) ? view - 1 : view.max(1) - 1;
      exists = level.eq(0) | (level.lt(views) & hasLevelAfter(before));
    }
    op.getLevelMutable().clear();
    if (views > 1)
      op.getTextureMutable().assign(texture = getView(view));
    return exists;
  }

  /// The size of a storage texture's level follows from that of the first.
  void measureLevel() {
    Value level = op.getLevel();
    op.getLevelMutable().clear();
    if (views > 1)
      op.getTextureMutable().assign(texture = getView(0));
    if (level && matchInteger(level) != 0)
      replaceOp(op, shrink(getSize(), e(level)));
  }

  Term shrink(Term size, Term level) {
    return e.mapLanes(getLanes(size.getType()), [&](unsigned axis) {
      // A null texture's size stays zero.
      return axis < type.getRank()
                 ? (size[axis] >> level.min(31)).max(size[axis].min(1))
                 : size[axis];
    });
  }

  Term isInside() {
    Term inside = e.boolean(true);
    Value level = op.getLevel();
    if (level && type.isMultisampled()) {
      inside = e(std::exchange(level, nullptr))
                   .lt(ask(TextureVerb::Samples, e.getI32Type()));
    } else if (level) {
      inside = e(level).le(getLastLevel());
      level = inside.select(level, 0);
    }
    Term size = level && type.isStorage() ? shrink(getSize(), e(level))
                                          : getSize(level);
    for (unsigned axis : llvm::seq(type.getRank()))
      inside = inside & e(op.getCoordinate())[axis].lt(size[axis]);
    if (op.getLayer()) {
      Term layers = type.isArray() ? size[type.getRank()] : e.i32(1);
      inside = inside & e(op.getLayer()).lt(layers * (type.isCube() ? 6 : 1));
    }
    return inside;
  }

  /// Outside, a read gives zeros, and 1 for an alpha that the format lacks.
  void keepInside(Term isInside) {
    if (matchInteger(isInside) == -1)
      return;
    if (!isGuarded || !op.getResult() || op.getVerb() == TextureVerb::Atomic ||
        type.getTexel() == Texel::Depth)
      return e.guard(op, isInside);
    // Metal itself knows the format.
    if (options.target == Target::Metal)
      return type.isCube() ? e.guard(op, isInside) : void();
    Term zero = e.zero(getElementTypeOrSelf(op.getResult()));
    Term alpha = lacksAlpha().select(1, zero);
    Values outside{e.compose({zero, zero, zero, alpha})};
    replaceOp(op,
              e.branch(
                  isInside, [&] { return Values(e.clone(*op)->getResults()); },
                  [&] { return outside; }));
  }

  /// The host pushes a bit for each of Metal's 128 slots.
  Term lacksAlpha() {
    auto [root, index] = splitResolved(op.getTexture());
    Info info = Info::of(root);
    Term slot = e.i32(info.number("slot").value_or(0));
    if (index && info.has("count"))
      slot = slot + e(index) / info.number("levels").value_or(views);
    Term mask = e.builtin(Builtin::textures_without_alpha, 4), word = e.i32(0);
    for (unsigned lane : llvm::seq(4u))
      word = (slot >> 5).eq(lane).select(mask[lane], word);
    return (word >> (slot & 31) & 1).ne(0);
  }

  /// Vulkan cannot fetch from a cube, so this samples the texel's centre.
  void readCube() {
    Term layer = e(op.getLayer()) / 6, face = e(op.getLayer()) - layer * 6;
    Term level = op.getLevel() ? e(op.getLevel()) : e.i32(0);
    Term centre =
        (e(op.getCoordinate()).toF32() * 2 + 1) / getExtent(level) - 1;
    Term s = centre[0], t = centre[1], axis = face >> 1;
    Term sign = (face & 1).eq(0).select(s.like(1), -1);
    Term x = axis.eq(0).select(sign, axis.eq(1).select(s, s * sign));
    Term y = axis.eq(1).select(sign, -t);
    Term z = axis.eq(0).select(-s * sign, axis.eq(1).select(t * sign, sign));
    op.setVerb(TextureVerb::Sample);
    op.getSamplerMutable().assign(
        e.term<SamplerOp>(SamplerType::get(e.getContext()),
                          SamplerStateAttr::getNearestTexel(e.getContext())));
    op.getCoordinateMutable().assign(e.compose({x, y, z}));
    op.getLevelMutable().assign(level.toF32());
    if (type.isArray())
      op.getLayerMutable().assign(layer);
    else
      op.getLayerMutable().clear();
  }

  const Options &options;
  TextureOp op;
  int64_t views;
  bool isGuarded;
};
} // namespace

static LogicalResult lowerTextures(EntryOp entry) {
  if (llvm::none_of(entry.getArgumentTypes(), isHandle))
    return success();
  Emitter e(entry);
  Options options = Options::of(entry);
  SmallVector<Operation *> ops = listOpsOf<TextureOp>(entry);
  auto getRoot = [](Operation *op) {
    return splitResolved(op->getOperand(0)).first;
  };

  // Vulkan binds one level of a storage texture at a time.
  llvm::MapVector<Value, int64_t> views;
  for (Operation *op : ops) {
    auto texture = cast<TextureOp>(op);
    int64_t &count = views.try_emplace(getRoot(op), 1).first->second;
    if (hasLevelViews(texture.getTexture().getType()) &&
        options.target != Target::Metal)
      count = std::max(count, countLevels(texture));
    if (count > 1 && Info::of(getRoot(op)).has("heap"))
      return emitError(op->getLoc(), "mip levels of a texture in a descriptor "
                                     "heap that is written are not supported");
  }
  for (Operation *op : ops)
    if (failed(
            TextureLowering(e, options, cast<TextureOp>(op), views[getRoot(op)])
                .run()))
      return failure();
  for (auto [root, count] : views)
    if (Info info = Info::of(root); count > 1)
      info.set("count", info.number("count").value_or(1) * count)
          .set("levels", count)
          .attachTo(cast<BlockArgument>(root));
  if (entry.has(Guarantee::GuardedMemory))
    entry.add(Guarantee::GuardedTextures);
  return success();
}

namespace {
struct LowerTextures : EntryPass<impl::LowerTexturesBase<LowerTextures>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (llvm::any_of(entry.getArgumentTypes(), isHandle))
      for (Operation *op : listOpsOf<TextureOp>(entry))
        if (!isResolved(cast<TextureOp>(op)))
          return emitNeedsPass(*this, op, "resolve-pointers");
    return lowerTextures(entry);
  }
};
} // namespace

} // namespace mlir::air
