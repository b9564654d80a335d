// Rewrites the texture operations that Vulkan has no form of. The patterns are
// in Utils/Textures. One op may need several, as this one does under guards:
//
//   write %t[%i] level %l    guard-handles  ->  write %t[min(%i, 3)] level %l
//                            level-views    ->  if (exists) write %t[%view]
//                            guard-texels   ->  ... if (inside) write %t[%view]
//
// So each pattern is tried once on each op, in order.
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Air/ValuePatterns.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "Transforms/Utils/Textures/TexturePatterns.h"

#include "mlir/Rewrite/PatternApplicator.h"

namespace mlir::air {

#define GEN_PASS_DEF_LOWERTEXTURES
#include "AirDialect/Transforms/Air/Passes.h.inc"

void populateLowerTexturesPatterns(RewritePatternSet &patterns,
                                   const Options &options,
                                   const LevelViews &views) {
  TextureContext textures{options, views};
  // First, so that the queries of the others are of a texture that exists.
  populateHandleGuardPatterns(patterns, textures);
  populateSamplingPatterns(patterns, textures);
  // Only now is it known which level a sample reads.
  populateOffsetPatterns(patterns, textures);
  populateStorageLevelPatterns(patterns, textures);
  // Last, since a texel must lie inside the view of its level.
  populateTexelBoundsPatterns(patterns, textures);
}

/// Refuses what no pattern could lower faithfully.
static LogicalResult checkSupported(TextureOp op, TextureContext textures) {
  auto entry = op->getParentOfType<EntryOp>();
  if (textures.countViews(op) > 1 &&
      getRole<HeapAttr>(splitResolved(op.getTexture()).first))
    return emitError(op.getLoc(), "mip levels of a texture in a descriptor "
                                  "heap that is written are not supported");
  auto indexesHeap = [](Value operand) {
    auto [root, index] = splitResolved(operand);
    return index && getRole<HeapAttr>(root);
  };
  if (needsTextureGuards(entry) && llvm::any_of(op->getOperands(), indexesHeap))
    return emitError(op.getLoc(), "--guard-bounds does not support descriptor "
                                  "heaps, whose length it cannot know");
  if (op.getVerb() == TextureVerb::Lod && entry.getStage() != Stage::Fragment)
    return emitError(op.getLoc(),
                     "LOD queries are only for fragment functions");
  if (!op.getSampler())
    return success();
  Value sampler = splitResolved(op.getSampler()).first;
  if (auto handle = getRole<HandleAttr>(sampler);
      textures.options.lateSamplers && !sampler.getDefiningOp() &&
      (!handle || handle.getSlot() + countHandles(sampler) > 32))
    return emitError(op.getLoc(), "--late-samplers needs samplers in slots "
                                  "below 32, and none in a descriptor heap");
  if (unsigned named = countPixelSamplers(sampler, textures.options);
      named && named != countHandles(sampler))
    return emitError(op.getLoc(), "--pixel-sampler must name all the "
                                  "samplers of an array, or none");
  return success();
}

/// What the op still has that the target lacks, or nothing.
static StringRef findLeftOver(TextureOp op, TextureContext textures) {
  TextureType type = op.getTexture().getType();
  TextureVerb verb = op.getVerb();
  if (verb == TextureVerb::Sample && isConvergent(op) &&
      op->getParentOfType<EntryOp>().getStage() != Stage::Fragment)
    return "an implicit level outside a fragment function";
  if (op.getSampler() && op.getLevel() && op.getMinLevel())
    return "a level together with a least level";
  if (hasLevelViews(type) && verb == TextureVerb::Size && op.getLevel())
    return "the size of a storage texture's level";
  if (textures.hasMetalTextures())
    return "";
  if (verb == TextureVerb::Read && type.isCube() && !type.isStorage())
    return "a read of a cube";
  if (isInPixels(op, textures.options))
    return "a pixel coordinate";
  if (!textures.options.has(Capability::Borders) && hasBorder(op))
    return "a sampler with a border and anisotropy";
  if (countOpenAxes(op))
    return "a texel offset other than a constant from -8 to 7";
  if (hasLevelViews(type) && (op.getLevel() || verb == TextureVerb::Levels))
    return "a mip level of a storage texture";
  return "";
}

static LogicalResult checkLowered(TextureOp op, TextureContext textures) {
  if (!textures.hasMetalTextures() && countOpenAxes(op) > 2)
    return emitError(
        op.getLoc(),
        "a texel offset that varies on three axes is only "
        "supported with a constexpr sampler that has no mip filter");
  StringRef leftOver = findLeftOver(op, textures);
  if (leftOver.empty())
    return success();
  return emitError(op.getLoc(), "no pattern has lowered ")
         << leftOver << ", which this target lacks";
}

/// Makes each texture that has views an array of them.
static void declareViews(EntryOp entry, const LevelViews &views) {
  for (BlockArgument texture : entry.getArguments()) {
    unsigned levels = views.count(texture);
    if (auto handle = getRole<HandleAttr>(texture); handle && levels > 1)
      setRole(texture, HandleAttr::get(entry.getContext(), handle.getSlot(),
                                       countHandles(texture) * levels, levels,
                                       handle.getEmbedded()));
  }
}

/// Tries each pattern once on each op, for as long as the op is not erased.
static void applyInTurn(ArrayRef<Operation *> ops,
                        const FrozenRewritePatternSet &patterns) {
  struct Erasures : RewriterBase::Listener {
    void notifyOperationErased(Operation *op) override { ops.insert(op); }
    DenseSet<Operation *> ops;
  } erased;
  PatternRewriter rewriter(ops.front()->getContext());
  rewriter.setListener(&erased);
  PatternApplicator applicator(patterns);
  applicator.applyDefaultCostModel();
  for (Operation *op : ops) {
    SmallPtrSet<const Pattern *, 16> tried;
    auto isUntried = [&](const Pattern &pattern) {
      return tried.insert(&pattern).second;
    };
    bool hasMatched = true;
    while (hasMatched && !erased.ops.contains(op))
      hasMatched =
          succeeded(applicator.matchAndRewrite(op, rewriter, isUntried));
  }
}

namespace {
struct LowerTextures : EntryPass<impl::LowerTexturesBase<LowerTextures>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (llvm::none_of(entry.getArgumentTypes(), isHandle))
      return success();
    SmallVector<Operation *> ops = listOpsOf<TextureOp>(entry);
    if (!ops.empty() && failed(lower(entry, ops)))
      return failure();
    if (entry.has(Guarantee::GuardedMemory))
      entry.add(Guarantee::GuardedTextures);
    return success();
  }

  LogicalResult lower(EntryOp entry, ArrayRef<Operation *> ops) {
    Options options = Options::of(entry);
    const auto &views = getChildAnalysis<LevelViews, EntryOp>(entry);
    TextureContext textures{options, views};
    for (Operation *op : ops) {
      if (!isResolved(cast<TextureOp>(op)))
        return emitNeedsPass(*this, op, "resolve-pointers");
      if (failed(checkSupported(cast<TextureOp>(op), textures)))
        return failure();
    }

    RewritePatternSet patterns(&getContext());
    populateLowerTexturesPatterns(patterns, options, views);
    applyInTurn(ops, freezePatterns(*this, entry, std::move(patterns)));
    // A second round, for the copies that the first has made.
    if (!options.has(Capability::Borders)) {
      RewritePatternSet borders(&getContext());
      populateBorderPatterns(borders, textures);
      applyInTurn(listOpsOf<TextureOp>(entry),
                  freezePatterns(*this, entry, std::move(borders)));
    }
    declareViews(entry, views);

    for (Operation *op : listOpsOf<TextureOp>(entry))
      if (failed(checkLowered(cast<TextureOp>(op), textures)))
        return failure();
    return success();
  }
};
} // namespace

} // namespace mlir::air
