// Whether a run is worth fusing, and how. A run that is certain and aligned
// always is. One that has guards costs no more branches than it had. Any other
// needs a new branch, which `--wide-alignment=auto` pays for only if it saves
// three accesses and is likely to go one way for all threads:
//
//   a[row * width + 4 * id + 0..3]     tested: hosts like round widths
//   a[id + 0..3]                       left: three threads in four would fail
//
// A driver does not move loads across a branch, so the later runs of loads that
// can join one test do.
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Remarks.h"
#include "AirDialect/Transforms/SPIRV/FuseWideAccesses.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

/// What one rewrite, and one test, may keep in registers.
constexpr unsigned maxRunBytes = 128, maxTestedBytes = 256;
constexpr unsigned accessesWorthATest = 3;
/// How many of the later runs are asked to join a test.
constexpr unsigned maxFollowers = 16;

/// A module may be allowed to store a narrow type, but not to compute with it.
static bool canComputeWithLanes(const AccessRun &run) {
  Attribute declared = run.front()->getParentOfType<spirv::ModuleOp>()->getAttr(
      capabilitiesAttrName);
  if (run.laneBytes >= 4 || !declared)
    return true;
  using enum spirv::Capability;
  spirv::Capability needed = getAccessedType(run.front()).isF16() ? Float16
                             : run.laneBytes == 1                 ? Int8
                                                                  : Int16;
  return llvm::is_contained(getStrings(declared), stringifyCapability(needed));
}

/// Narrow lanes get into words by zero extension.
static bool canJoinIntoWords(const AccessRun &run) {
  auto isUnsigned = [](Operation *access) {
    return getAccessedType(access).isSignlessInteger();
  };
  return run.laneBytes >= 4 ||
         llvm::all_of(run.lanes, [&](const AccessRun::Lane &lane) {
           return llvm::all_of(lane.accesses, isUnsigned);
         });
}

/// A written variable and its view must both be Aliased, which a member that is
/// Restrict would contradict.
static bool canHaveView(spirv::GlobalVariableOp variable) {
  using enum spirv::Decoration;
  return isDecoratedThroughout(variable, NonWritable) ||
         getDecoration(variable, Restrict) ||
         !isDecoratedAnywhere(variable, Restrict);
}

/// The lanes that vectors cover, and the accesses that this saves.
static std::pair<AccessRun, unsigned> takeVectors(const AccessRun &run,
                                                  bool isPacked) {
  SmallVector<AccessRun> vectors = cutIntoVectors(run, isPacked);
  unsigned lanes = 0;
  for (const AccessRun &vector : vectors)
    lanes += vector.lanes.size();
  return {run.takeFront(lanes), lanes - vectors.size()};
}

static bool hasGuard(const AccessRun &run) {
  return llvm::any_of(
      run.lanes, [](const AccessRun::Lane &lane) { return bool(lane.guard); });
}

/// Whether two guards have a part in common, as tests of one bound do. Other
/// branches may well go different ways, and then a third would only add to
/// them.
static bool hasBoundsTests(const AccessRun &run) {
  llvm::SmallDenseMap<unsigned, const AccessRun::Lane *> families;
  for (const AccessRun::Lane &lane : run.lanes)
    for (const Proviso &proviso : lane.provisos)
      if (proviso.test &&
          families.try_emplace(proviso.family, &lane).first->second != &lane)
        return true;
  return false;
}

/// The run as if it started at a multiple of its widest vector, if it may.
static AccessRun alignStart(AccessRun run) {
  if (run.alignment.remainder == 0)
    run.alignment = {KnownAlignment::maxModulus};
  return run;
}

namespace {

/// Matches a load or store that a run continues from.
struct RunPattern : RewritePattern {
  RunPattern(MLIRContext *context, StringRef opName, const AccessRuns &runs,
             WideAccessBuilder &builder, const Options &options)
      : RewritePattern(opName, 1, context), runs(runs), builder(builder),
        options(options), isPacked(options.has(Capability::Pointers)) {}

  virtual LogicalResult rewriteRun(const AccessRun &run,
                                   PatternRewriter &rewriter) const = 0;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final {
    std::optional<AccessRun> run = runs.getRunFrom(op);
    if (!run)
      return rewriter.notifyMatchFailure(op, "no run continues from here");
    *run = run->takeFront(maxRunBytes / run->laneBytes);
    if (const char *reason = findObjection(*run))
      return rewriter.notifyMatchFailure(op, reason);
    return rewriteRun(*run, rewriter);
  }

protected:
  /// Why the run can have no vector, or null.
  const char *findObjection(const AccessRun &run) const {
    if (!canComputeWithLanes(run))
      return "the module has no arithmetic on its narrow type";
    if (isPacked)
      return run.laneBytes > 4 ? "MSL has no packed vector for it" : nullptr;
    if (!canJoinIntoWords(run))
      return "its elements are narrow, and not unsigned integers";
    auto variable = cast_or_null<spirv::GlobalVariableOp>(findRootVariable(
        run.front()->getOperand(0), builder.views.getSymbols()));
    if (variable && options.buffers == Buffers::Words)
      return "buffers are arrays of words";
    if (variable && !canHaveView(variable))
      return "a written buffer with Restrict members cannot have a second view";
    return nullptr;
  }

  void remarkFused(const AccessRun &run, StringRef how = "") const {
    for (const AccessRun &vector : cutIntoVectors(run, isPacked)) {
      countStatistic("vectors");
      countStatistic("fused-accesses", vector.lanes.size());
      auto words = llvm::formatv(
          "fused {0} {1} into one of {2} bytes{3}{4}", vector.lanes.size(),
          vector.isOfStores() ? "stores" : "loads", vector.getBytes(),
          isPacked ? ", packed" : "", how);
      remarkPassed(vector.front(), getDebugLabels().front(), words);
      if (options.fusionRemarks)
        emitRemark(vector.front()->getLoc(), words);
    }
  }

  const AccessRuns &runs;
  WideAccessBuilder &builder;
  const Options &options;
  bool isPacked;
};

/// Vectors of words, where their alignment is proved or assumed.
struct FuseAligned : RunPattern {
  using RunPattern::RunPattern;

  LogicalResult rewriteRun(const AccessRun &run,
                           PatternRewriter &rewriter) const override {
    AccessRun certain = run.takeCertain();
    if (certain.lanes.size() < 2)
      return failure();
    if (options.wideAlignment == WideAlignment::Assume)
      certain = alignStart(certain);
    AccessRun whole = takeVectors(certain, isPacked).first;
    if (whole.lanes.empty())
      return rewriter.notifyMatchFailure(
          run.front(),
          "no vector is known to be aligned there; see --wide-alignment");
    if (!builder.canAddress(whole))
      return rewriter.notifyMatchFailure(
          run.front(), "its address is not known early enough");
    remarkFused(whole);
    builder.replace(rewriter, whole);
    return success();
  }
};

/// A packed vector, which needs only the alignment of an element.
struct FusePacked : RunPattern {
  using RunPattern::RunPattern;

  LogicalResult rewriteRun(const AccessRun &run,
                           PatternRewriter &rewriter) const override {
    SmallVector<AccessRun> vectors =
        cutIntoVectors(run.takeCertain(), isPacked);
    if (vectors.empty())
      return failure();
    remarkFused(vectors.front());
    builder.replace(rewriter, vectors.front());
    return success();
  }
};

/// Vectors behind one test: of the guards of their lanes, of their alignment,
/// and that no index wraps. One pattern takes the runs with guards, and one the
/// rest.
struct FuseTested : RunPattern {
  FuseTested(MLIRContext *context, StringRef opName, const AccessRuns &runs,
             WideAccessBuilder &builder, const Options &options,
             bool takesGuards)
      : RunPattern(context, opName, runs, builder, options),
        takesGuards(takesGuards) {}

  LogicalResult rewriteRun(const AccessRun &run,
                           PatternRewriter &rewriter) const override {
    AccessRun movable = builder.takeMovable(run, run.getAnchor());
    if (!takesGuards)
      movable = movable.takeFront(
          movable.lanes.take_while([](const auto &lane) { return !lane.guard; })
              .size());
    if (takesGuards && hasGuard(run) && movable.lanes.size() < 2)
      return rewriter.notifyMatchFailure(
          run.front(), "its test or address is not known early enough");
    if (takesGuards && hasGuard(movable) && !hasBoundsTests(movable))
      return rewriter.notifyMatchFailure(run.front(),
                                         "control flow comes between them");
    std::optional<WideRun> first = plan(movable);
    if (!first && takesGuards && hasGuard(movable))
      return rewriter.notifyMatchFailure(
          run.front(),
          "no vector is known to be aligned there; see --wide-alignment");
    if (!first)
      return failure();

    SmallVector<WideRun> all = {*first};
    if (!run.isOfStores())
      addFollowers(all);
    for (const auto &[each, testsAlignment] : all)
      remarkFused(each, takesGuards ? ", behind one test of its bounds"
                        : testsAlignment
                            ? ", behind a test of its alignment"
                            : ", behind a test that they are neighbours");
    builder.replaceBehindTest(rewriter, all);
    return success();
  }

private:
  /// Nothing unless the run is of this pattern's kind, and worth a test.
  std::optional<WideRun> plan(const AccessRun &run) const {
    WideAlignment policy = options.wideAlignment;
    if (run.lanes.size() < 2)
      return std::nullopt;
    AccessRun known = policy == WideAlignment::Assume ? alignStart(run) : run,
              hoped = known;
    if (policy == WideAlignment::Test)
      hoped = alignStart(run);
    else if (policy == WideAlignment::Auto)
      hoped.alignment = run.likelyAlignment;
    auto [ofKnown, savedByKnown] = takeVectors(known, isPacked);
    auto [ofHoped, savedByHoped] = takeVectors(hoped, isPacked);
    WideRun wide = savedByHoped > savedByKnown ? WideRun{ofHoped, true}
                                               : WideRun{ofKnown, false};
    if (wide.run.lanes.empty() || hasGuard(wide.run) != takesGuards)
      return std::nullopt;
    if (takesGuards)
      return hasBoundsTests(wide.run) ? std::optional(wide) : std::nullopt;

    // What the other patterns save, with no test.
    unsigned savedAnyway = 0;
    for (AccessRun rest = known.takeFront(wide.run.lanes.size());
         !rest.lanes.empty();) {
      auto [taken, saved] = takeVectors(rest.takeCertain(), isPacked);
      savedAnyway += saved;
      rest = rest.dropFront(std::max<size_t>(taken.lanes.size(), 1));
    }
    unsigned least =
        policy == WideAlignment::Auto || policy == WideAlignment::Prove
            ? accessesWorthATest
            : 1;
    if (std::max(savedByKnown, savedByHoped) < savedAnyway + least)
      return std::nullopt;
    return wide;
  }

  void addFollowers(SmallVectorImpl<WideRun> &all) const {
    const AccessRun::Lane &anchor = all.front().run.getAnchor();
    unsigned bytes = all.front().run.getBytes(), trace = all.front().run.trace;
    for (const AccessRun &later :
         runs.getRunsAfter(anchor.order).take_front(maxFollowers)) {
      if (later.trace != trace || later.lastObstacle >= anchor.order ||
          later.getBytes() > std::min(maxRunBytes, maxTestedBytes - bytes) ||
          builder.isTouched(later) || findObjection(later))
        continue;
      if (std::optional<WideRun> wide =
              plan(builder.takeMovable(later, anchor))) {
        all.push_back(*wide);
        bytes += wide->run.getBytes();
      }
    }
  }

  bool takesGuards;
};

} // namespace

/// `labels` are those of the guarded, tested, aligned and packed pattern.
static void populate(RewritePatternSet &patterns, StringRef opName,
                     std::array<StringRef, 4> labels, const AccessRuns &runs,
                     WideAccessBuilder &builder, const Options &options) {
  MLIRContext *context = patterns.getContext();
  // These first, since they may take more lanes than are certain.
  addPattern<FuseTested>(patterns, labels[0], context, opName, runs, builder,
                         options, true);
  addPattern<FuseTested>(patterns, labels[1], context, opName, runs, builder,
                         options, false);
  if (options.has(Capability::Pointers))
    addPattern<FusePacked>(patterns, labels[3], context, opName, runs, builder,
                           options);
  else
    addPattern<FuseAligned>(patterns, labels[2], context, opName, runs, builder,
                            options);
}

void populateFuseWideLoadsPatterns(RewritePatternSet &patterns,
                                   const LoadRunAnalysis &runs,
                                   WideAccessBuilder &builder,
                                   const Options &options) {
  populate(patterns, spirv::LoadOp::getOperationName(),
           {"guarded-loads", "tested-loads", "aligned-loads", "packed-loads"},
           runs, builder, options);
}

void populateFuseWideStoresPatterns(RewritePatternSet &patterns,
                                    const StoreRunAnalysis &runs,
                                    WideAccessBuilder &builder,
                                    const Options &options) {
  populate(
      patterns, spirv::StoreOp::getOperationName(),
      {"guarded-stores", "tested-stores", "aligned-stores", "packed-stores"},
      runs, builder, options);
}

} // namespace mlir::air
