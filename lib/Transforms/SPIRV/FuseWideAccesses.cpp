// --fuse-wide-loads and --fuse-wide-stores. `AccessRuns` says which accesses
// may be fused. Each pattern here takes the widest vector of its kind from the
// front of such a run, and the pass goes on with the lane after it:
//
//   %x = load a[4 * i]       =>   %v = load a_as_8_bytes[2 * i]
//   %y = load a[4 * i + 1]        %x = extract %v[0]
//                                 %y = extract %v[1]
#include "AirDialect/Transforms/SPIRV/FuseWideAccesses.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_FUSEWIDELOADS
#define GEN_PASS_DEF_FUSEWIDESTORES
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

using Answer = KnownAlignment::Answer;

//===----------------------------------------------------------------------===//
// Patterns
//===----------------------------------------------------------------------===//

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

/// Vulkan aligns a vector of three words as one of four.
static Answer isAligned(const AccessRun &vector) {
  return vector.alignment.isMultipleOf(llvm::PowerOf2Ceil(vector.getBytes()));
}

namespace {

/// Matches a load or store that a run continues from.
template <typename AccessOp>
struct RunPattern : OpRewritePattern<AccessOp> {
  RunPattern(MLIRContext *context, const AccessRuns &runs, BufferViews &views,
             const Options &options)
      : OpRewritePattern<AccessOp>(context), runs(runs), views(views),
        options(options) {}

  virtual LogicalResult rewriteRun(const AccessRun &run,
                                   PatternRewriter &rewriter) const = 0;

  LogicalResult matchAndRewrite(AccessOp op,
                                PatternRewriter &rewriter) const final {
    std::optional<AccessRun> run = runs.getRunFrom(op);
    if (!run)
      return rewriter.notifyMatchFailure(op, "no run continues from here");
    if (!canComputeWithLanes(*run))
      return rewriter.notifyMatchFailure(
          op, "the module has no arithmetic on its narrow type");
    return rewriteRun(*run, rewriter);
  }

protected:
  /// Null for a device address.
  spirv::GlobalVariableOp getVariable(const AccessRun &run) const {
    return cast_or_null<spirv::GlobalVariableOp>(
        findRootVariable(run.front()->getOperand(0), views.getSymbols()));
  }

  /// The most words at the front of `run` that are aligned at least as
  /// certainly as `least`.
  FailureOr<AccessRun> matchWords(const AccessRun &run, Answer least,
                                  PatternRewriter &rewriter) const {
    auto fail = [&](const char *reason) {
      return rewriter.notifyMatchFailure(run.front(), reason);
    };
    if (!canJoinIntoWords(run.takeFront(16 / run.laneBytes)))
      return fail("its elements are narrow, and not unsigned integers");
    if (spirv::GlobalVariableOp variable = getVariable(run)) {
      if (options.buffers == Buffers::Words)
        return fail("buffers are arrays of words");
      if (!canHaveView(variable))
        return fail("a written buffer with Restrict members cannot have a "
                    "second view");
    }
    for (unsigned bytes : {16, 12, 8, 4}) {
      AccessRun vector = run.takeFront(bytes / run.laneBytes);
      if (vector.lanes.size() > 1 && vector.getBytes() == bytes &&
          isAligned(vector) >= least)
        return vector;
    }
    return fail("no vector is known to be aligned there; see --wide-alignment");
  }

  void remarkFused(const AccessRun &vector, StringRef how = "") const {
    if (options.fusionRemarks)
      emitRemark(vector.front()->getLoc())
          << "fused " << vector.lanes.size()
          << (std::is_same_v<AccessOp, spirv::StoreOp> ? " stores" : " loads")
          << " into one of " << vector.getBytes() << " bytes" << how;
  }

  const AccessRuns &runs;
  BufferViews &views;
  const Options &options;
};

/// A vector of words, where its alignment is proved or assumed.
template <typename AccessOp>
struct FuseAligned : RunPattern<AccessOp> {
  using RunPattern<AccessOp>::RunPattern;

  LogicalResult rewriteRun(const AccessRun &run,
                           PatternRewriter &rewriter) const override {
    bool assumes = this->options.wideAlignment == WideAlignment::Assume;
    FailureOr<AccessRun> vector =
        this->matchWords(run, assumes ? Answer::Maybe : Answer::Yes, rewriter);
    if (failed(vector))
      return failure();
    this->remarkFused(*vector);
    replaceWithAlignedAccess(rewriter, *vector, this->views);
    return success();
  }
};

/// A vector of words that may be aligned, behind a test of its address.
template <typename AccessOp>
struct FuseTested : RunPattern<AccessOp> {
  using RunPattern<AccessOp>::RunPattern;

  LogicalResult rewriteRun(const AccessRun &run,
                           PatternRewriter &rewriter) const override {
    FailureOr<AccessRun> vector =
        this->matchWords(run, Answer::Maybe, rewriter);
    if (failed(vector))
      return failure();
    if (isAligned(*vector) == Answer::Yes)
      return rewriter.notifyMatchFailure(run.front(), "it needs no test");
    this->remarkFused(*vector, ", behind a test of its alignment");
    replaceWithTestedAccess(rewriter, *vector, this->views);
    return success();
  }
};

/// A packed vector, which needs only the alignment of an element.
template <typename AccessOp>
struct FusePacked : RunPattern<AccessOp> {
  using RunPattern<AccessOp>::RunPattern;

  LogicalResult rewriteRun(const AccessRun &run,
                           PatternRewriter &rewriter) const override {
    if (run.laneBytes > 4 || !this->getVariable(run))
      return rewriter.notifyMatchFailure(run.front(),
                                         "MSL has no packed vector for it");
    // Five lanes are better cut as three and two than as four and one.
    AccessRun vector = run.takeFront(run.lanes.size() == 5 ? 3 : 4);
    this->remarkFused(vector, ", packed");
    replaceWithPackedAccess(rewriter, vector);
    return success();
  }
};

} // namespace

void populateFuseWideLoadsPatterns(RewritePatternSet &patterns,
                                   const LoadRunAnalysis &runs,
                                   BufferViews &views, const Options &options) {
  using spirv::LoadOp;
  MLIRContext *context = patterns.getContext();
  if (options.has(Capability::Pointers))
    return addPattern<FusePacked<LoadOp>>(patterns, "packed-loads", context,
                                          runs, views, options);
  // First, since it may take more lanes than are proved to be aligned.
  if (options.wideAlignment == WideAlignment::Test)
    addPattern<FuseTested<LoadOp>>(patterns, "tested-loads", context, runs,
                                   views, options);
  addPattern<FuseAligned<LoadOp>>(patterns, "aligned-loads", context, runs,
                                  views, options);
}

void populateFuseWideStoresPatterns(RewritePatternSet &patterns,
                                    const StoreRunAnalysis &runs,
                                    BufferViews &views,
                                    const Options &options) {
  using spirv::StoreOp;
  MLIRContext *context = patterns.getContext();
  if (options.has(Capability::Pointers))
    return addPattern<FusePacked<StoreOp>>(patterns, "packed-stores", context,
                                           runs, views, options);
  if (options.wideAlignment == WideAlignment::Test)
    addPattern<FuseTested<StoreOp>>(patterns, "tested-stores", context, runs,
                                    views, options);
  addPattern<FuseAligned<StoreOp>>(patterns, "aligned-stores", context, runs,
                                   views, options);
}

//===----------------------------------------------------------------------===//
// Passes
//===----------------------------------------------------------------------===//

static StringRef describeObstacle(Operation *op) {
  const grammar::Instruction *instruction = getInstruction(op);
  if (!instruction)
    return "control flow";
  if (instruction->opcode == spv::OpStore)
    return "a store that may alias";
  if (instruction->opcode == spv::OpLoad)
    return "a load that may alias or is volatile";
  if (instruction->opcode == spv::OpFunctionCall)
    return "a call";
  return StringSwitch<StringRef>(instruction->family)
      .Case("Atomic", "an atomic")
      .Case("Barrier", "a barrier")
      .Case("Image", "an image access")
      .Default(instruction->name);
}

static InFlightDiagnostic remarkNotFused(Operation *access) {
  return emitRemark(access->getLoc(), "not fused with its neighbour: ");
}

namespace {

/// Follows what the patterns do.
struct FusionListener : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override {
    erased.insert(op);
    sources.remove(op);
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        sources.insert(source);
  }

  void notifyMatchFailure(Location loc,
                          function_ref<void(Diagnostic &)> explain) override {
    explain(lastFailure.emplace(loc, DiagnosticSeverity::Remark));
  }

  DenseSet<Operation *> erased;
  /// The ops that those used.
  llvm::SetVector<Operation *> sources;
  std::optional<Diagnostic> lastFailure;
};

} // namespace

/// Offers the patterns each lane that they have not taken yet.
static void fuseRuns(const Pass &pass, spirv::ModuleOp module,
                     const AccessRuns &runs, RewritePatternSet &&patterns,
                     bool remarks) {
  if (remarks)
    for (auto [access, obstacle] : runs.getInterruptions())
      remarkNotFused(access)
          << describeObstacle(obstacle) << " comes between them";

  FusionListener listener;
  PatternDriver driver(pass, module, std::move(patterns), &listener);
  for (const AccessRun &run : runs.getRuns()) {
    bool isAnyFused = false;
    for (const AccessRun::Lane &lane : run.lanes.drop_back())
      if (!listener.erased.contains(lane.accesses.front()))
        isAnyFused |= driver.apply(lane.accesses.front());
    if (remarks && !isAnyFused && listener.lastFailure)
      remarkNotFused(run.front()) << listener.lastFailure->str();
  }

  // Only now, since an unused address may be made from a load in a later run.
  eraseWithOperands(
      llvm::filter_to_vector(listener.sources, isOpTriviallyDead));
}

namespace {

template <typename Generated, typename Runs, auto populate>
struct FusionPass : Generated {
  using Generated::Generated;

  void runOnOperation() override {
    ModuleOp outer = this->getOperation();
    Options options = Options::of(outer);
    options.fusionRemarks |= this->remarks;
    if (!this->alignment.empty())
      if (llvm::Error error =
              options.set("wide-alignment=" + this->alignment.getValue())) {
        emitError(outer.getLoc(), toString(std::move(error)));
        return this->signalPassFailure();
      }

    for (auto module : outer.getOps<spirv::ModuleOp>()) {
      const Runs &runs = this->template getChildAnalysis<Runs>(module);
      BufferViews views(module);
      RewritePatternSet patterns(&this->getContext());
      populate(patterns, runs, views, options);
      fuseRuns(*this, module, runs, std::move(patterns), options.fusionRemarks);
    }
  }
};

struct FuseWideLoads
    : FusionPass<impl::FuseWideLoadsBase<FuseWideLoads>, LoadRunAnalysis,
                 populateFuseWideLoadsPatterns> {
  using FusionPass::FusionPass;
};

struct FuseWideStores
    : FusionPass<impl::FuseWideStoresBase<FuseWideStores>, StoreRunAnalysis,
                 populateFuseWideStoresPatterns> {
  using FusionPass::FusionPass;
};

} // namespace
} // namespace mlir::air
