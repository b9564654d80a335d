#include "Dialect/SamplerState.h"
#include "Transforms/Air/Steps.h"

namespace mlir::air {

#define GEN_PASS_DEF_LOWERTEXTURES
#include "AirDialect/Passes.h.inc"

namespace {
class TextureLowering {
public:
  TextureLowering(Emitter &e, const Options &options, TextureOp op)
      : e(e), options(options), op(op), type(op.getTexture().getType()) {}

  LogicalResult run() {
    e.before(op);
    bool isGuarded = e.entry->hasAttr(guardedAttrName);
    if (isGuarded &&
        (failed(clampIndex(op.getTextureMutable())) ||
         (op.getSampler() && failed(clampIndex(op->getOpOperand(1))))))
      return failure();
    if (type.isStorage() && op.getLevel() && !type.isMultisampled()) {
      if (op.getVerb() == TextureVerb::Size && matchInteger(op.getLevel()) != 0)
        return measureLevel();
      if (matchInteger(op.getLevel()) != 0)
        return emitError(op.getLoc(), "a mip level other than 0 of a texture "
                                      "that is written is not supported");
      op.getLevelMutable().clear();
    }
    if (op.getSampler())
      return lowerFiltered();
    if (op.getVerb() == TextureVerb::Read && type.isCube() && !type.isStorage())
      readCube();
    else if (isGuarded && op.getCoordinate())
      e.guard(op, isInside());
    return success();
  }

private:
  LogicalResult clampIndex(OpOperand &handle) {
    auto [root, index] = splitResolved(handle.get());
    if (!index)
      return success();
    Info info = Info::of(root);
    if (info.has("heap"))
      return emitError(op.getLoc(),
                       "--guard-bounds does not support descriptor "
                       "heaps, whose length it cannot know");
    handle.set(
        e.offset(root, e(index).min(info.number("count").value_or(1) - 1)));
    return success();
  }

  Term query(TextureVerb verb, Type result, Value level = nullptr) {
    bool isLod = verb == TextureVerb::Lod;
    return e.term<TextureOp>(
        result, verb, op.getTexture(), isLod ? op.getSampler() : nullptr,
        isLod ? op.getCoordinate() : nullptr, nullptr, nullptr, nullptr,
        nullptr, level, nullptr, ValueRange(), ValueRange(), nullptr, nullptr);
  }

  /// With the layers last.
  Term getSize(Value level = nullptr) {
    return query(TextureVerb::Size,
                 withLanes(e.getI32Type(), type.getRank() + type.isArray()),
                 level);
  }

  Term getExtent(Value level = nullptr) {
    Term size = getSize(level);
    return e.mapLanes(type.getRank(), [&](unsigned axis) { return size[axis]; })
        .toF32();
  }

  Term getLastLevel() { return query(TextureVerb::Levels, e.getI32Type()) - 1; }

  /// A storage image has one level, from whose size the others follow.
  LogicalResult measureLevel() {
    Term size = getSize(), level = e(op.getLevel()).min(31);
    replaceOp(op, e.mapLanes(getLanes(size.getType()), [&](unsigned axis) {
      // A null texture's size stays zero.
      return axis < type.getRank()
                 ? (size[axis] >> level).max(size[axis].min(1))
                 : size[axis];
    }));
    return success();
  }

  Term isInside() {
    Term inside = e.boolean(true);
    Value level = op.getLevel();
    if (level && type.isMultisampled()) {
      inside = e(std::exchange(level, nullptr))
                   .lt(query(TextureVerb::Samples, e.getI32Type()));
    } else if (level) {
      inside = e(level).le(getLastLevel());
      level = inside.select(level, 0);
    }
    Term size = getSize(level);
    for (unsigned axis : llvm::seq(type.getRank()))
      inside = inside & e(op.getCoordinate())[axis].lt(size[axis]);
    if (op.getLayer()) {
      Term layers = type.isArray() ? size[type.getRank()] : e.i32(1);
      inside = inside & e(op.getLayer()).lt(layers * (type.isCube() ? 6 : 1));
    }
    return inside;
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
                          SamplerState::nearestTexel, uint64_t(0)));
    op.getCoordinateMutable().assign(e.compose({x, y, z}));
    op.getLevelMutable().assign(level.toF32());
    if (type.isArray())
      op.getLayerMutable().assign(layer);
    else
      op.getLayerMutable().clear();
  }

  bool takesPixels() {
    Value root = splitResolved(op.getSampler()).first;
    if (auto fixed = root.getDefiningOp<SamplerOp>())
      return SamplerState(fixed).takesPixels();
    std::optional<int64_t> slot = Info::of(root).number("slot");
    return slot && options.pixelSamplers.contains(*slot);
  }

  void setLevel(Value level) {
    op.getBiasMutable().clear();
    op.getGradientsMutable().clear();
    op.getLevelMutable().assign(level);
  }

  LogicalResult lowerFiltered() {
    bool samples = op.getVerb() == TextureVerb::Sample;
    bool hasDerivatives = e.entry.getStage() == Stage::Fragment;
    if (op.getVerb() == TextureVerb::Lod && !hasDerivatives)
      return emitError(op.getLoc(),
                       "LOD queries are only for fragment functions");
    Term zero = e.constant(e.getF32Type(), 0);
    // In MSL the sampler stays what it was.
    if (options.target != Target::Metal && takesPixels() && !type.isCube() &&
        !op->hasAttr("normalized")) {
      op.getCoordinateMutable().assign(e(op.getCoordinate()) / getExtent());
      op->setAttr("normalized", e.getUnitAttr());
      if (samples)
        setLevel(zero);
    }
    if (samples && isConvergent(op) && !hasDerivatives)
      setLevel(op.getBias() ? op.getBias() : Value(zero));
    if (op.getLevel() && op.getMinLevel()) {
      setLevel(e(op.getLevel()).max(op.getMinLevel()));
      op.getMinLevelMutable().clear();
    }
    if (op.getOffset() && !matchPattern(op.getOffset(), m_Constant()) &&
        options.target != Target::Metal)
      addOffset();
    return success();
  }

  /// The offset is in texels of the nearest level.
  void addOffset() {
    Value level = op.getLevel();
    if (isConvergent(op)) {
      // Only the first result has been through the sampler's limits.
      Term lod = query(TextureVerb::Lod, withLanes(e.getF32Type(), 2));
      level = op.getBias() ? lod[1] + op.getBias() : lod[0];
    } else if (!op.getGradients().empty()) {
      Term extent = getExtent(), longest = e.constant(e.getF32Type(), 0);
      for (Value gradient : op.getGradients()) {
        Term step = e(gradient) * extent;
        longest = longest.max(e.math("dot", {step, step}, e.getF32Type()));
      }
      level = longest.fast("log2") * 0.5;
    }
    auto fixed =
        splitResolved(op.getSampler()).first.getDefiningOp<SamplerOp>();
    if (!fixed && level && !matchPattern(level, m_AnyZeroFloat()) &&
        (!isConvergent(op) || op.getBias()))
      emitWarning(op.getLoc(),
                  "a texel offset that is not constant is wrong if the bound "
                  "sampler has no mip filter, or clamps the level");
    if (level && op.getMinLevel())
      level = e(level).max(op.getMinLevel());
    if (fixed && level) {
      SamplerState state(fixed);
      level =
          state.getMipFilter()
              ? Value(e(level).max(state.getMinLod()).min(state.getMaxLod()))
              : nullptr;
    }
    if (level)
      level = (e(level).max(0).min(32) + 0.5)
                  .toInteger(32, false)
                  .min(getLastLevel());
    op.getCoordinateMutable().assign(e(op.getCoordinate()) +
                                     e(op.getOffset()).toF32(true) /
                                         getExtent(level));
    op.getOffsetMutable().clear();
  }

  Emitter &e;
  const Options &options;
  TextureOp op;
  TextureType type;
};
} // namespace

static LogicalResult lowerTextures(EntryOp entry) {
  if (llvm::none_of(entry.getArgumentTypes(), isHandle))
    return success();
  if (!llvm::all_of(
          listOpsOf<TextureOp>(entry),
          [](Operation *op) { return isResolved(cast<TextureOp>(op)); }) &&
      failed(resolvePointers(entry)))
    return failure();
  Emitter e(entry);
  Options options = Options::of(entry);
  for (Operation *op : listOpsOf<TextureOp>(entry))
    if (failed(TextureLowering(e, options, cast<TextureOp>(op)).run()))
      return failure();
  return success();
}

namespace {
struct LowerTextures
    : EntryPass<impl::LowerTexturesBase<LowerTextures>, lowerTextures> {};
} // namespace

} // namespace mlir::air
