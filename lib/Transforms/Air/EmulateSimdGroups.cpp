// Lanes exchange values through threadgroup memory, between two barriers. So
// masking first makes the whole group reach each exchange, where a lane that
// would not have gives a value that changes nothing. Patterns do the rest:
//
//   air.if %c {                           barrier
//     %y = air.shuffle %x from %l   ==>   scratch[thread] = %c ? %x : 0
//   }                                     barrier
//                                         %y = scratch[first + %l]
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Air/SimdEmulation.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"
#include "Dialect/NativeLanes.h"
#include "Transforms/Utils/Threads/Masking.h"

namespace mlir::air {

#define GEN_PASS_DEF_EMULATESIMDGROUPS
#include "AirDialect/Transforms/Air/Passes.h.inc"

constexpr unsigned simdWidth = 32, largestGroup = 1024, wordBytes = 4;

SimdScratch SimdScratch::create(EntryOp entry) {
  Emitter e(entry);
  SimdScratch scratch;
  scratch.memory = e.variable(Space::Threadgroup, wordBytes);
  scratch.memory.getDefiningOp<VariableOp>().setPerThread(true);
  scratch.lanes = e.inPrologue([&] {
    scratch.thread = e.builtin(Builtin::thread_index_in_threadgroup);
    scratch.first = e(scratch.thread) & ~(simdWidth - 1);
    Term size = e.builtin(Builtin::threads_per_threadgroup, 3);
    return (size[0] * size[1] * size[2] - scratch.first).min(simdWidth);
  });
  return scratch;
}

void SimdScratch::publish(Term value) const {
  Emitter &e = value.getEmitter();
  e.make<BarrierOp>(Scope::Threadgroup, Memories::None);
  e.store(value, e.offset(memory, scaleIndex(e(thread), wordBytes)), wordBytes);
  e.make<BarrierOp>(Scope::Threadgroup, Memories::None);
}

Term SimdScratch::read(Term lane, Type type) const {
  Emitter &e = lane.getEmitter();
  return e.load(type, e.offset(memory, scaleIndex(lane + first, wordBytes)),
                wordBytes);
}

/// Combines the values of the lanes below `end`; lane zero's in any case.
static Term combineLanes(const SimdScratch &scratch, Combine kind, Type type,
                         Term end) {
  Emitter &e = end.getEmitter();
  return e(e.loop({e.identity(kind, type), e.i32(0)}, [&](Values &state) {
    Term total = e(state[0]), lane = e(state[1]);
    state = {e.combine(kind, total, scratch.read(lane, type)), lane + 1};
    return e(state[1]).lt(end);
  })[0]);
}

namespace {
template <typename Op>
struct ExchangePattern : OpRewritePattern<Op> {
  ExchangePattern(MLIRContext *context, const SimdScratch &scratch)
      : OpRewritePattern<Op>(context), scratch(scratch) {}
  SimdScratch scratch;
};

struct EmulateShuffle : ExchangePattern<ShuffleOp> {
  using ExchangePattern::ExchangePattern;

  LogicalResult matchAndRewrite(ShuffleOp op,
                                PatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    scratch.publish(e(op.getValue()));
    Values results;
    for (Value lane : op.getLanes()) {
      Term other = scratch.read(e(lane).min(e(scratch.lanes) - 1),
                                op.getValue().getType());
      results.push_back(op.getAllActive()
                            ? other
                            : e(lane).lt(scratch.lanes).select(other, 0));
    }
    rewriter.replaceOp(op, results);
    return success();
  }
};

struct EmulateScan : ExchangePattern<ScanOp> {
  using ExchangePattern::ExchangePattern;

  LogicalResult matchAndRewrite(ScanOp op,
                                PatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    scratch.publish(e(op.getValue()));
    Extent extent = op.getExtent();
    Term end = extent == Extent::All ? e(scratch.lanes)
                                     : e(scratch.thread) - scratch.first +
                                           int(extent == Extent::Inclusive);
    Term total = combineLanes(scratch, op.getKind(), op.getType(), end);
    if (extent == Extent::Exclusive)
      total = end.eq(0).select(e.identity(op.getKind(), op.getType()), total);
    rewriter.replaceOp(op, total);
    return success();
  }
};

struct EmulateBallot : ExchangePattern<BallotOp> {
  using ExchangePattern::ExchangePattern;

  LogicalResult matchAndRewrite(BallotOp op,
                                PatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    Term bit = e(op.getValue()).resize(32);
    scratch.publish(bit << e.builtin(Builtin::thread_index_in_simdgroup));
    rewriter.replaceOp(
        op, combineLanes(scratch, Combine::Or, op.getType(), e(scratch.lanes)));
    return success();
  }
};

struct EmulateSimdBarrier : OpRewritePattern<BarrierOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(BarrierOp op,
                                PatternRewriter &rewriter) const override {
    if (!isSimd(op))
      return rewriter.notifyMatchFailure(op, "it is for the whole group");
    rewriter.modifyOpInPlace(op, [&] { op.setScope(Scope::Threadgroup); });
    return success();
  }
};

struct MergeBarriers : OpRewritePattern<BarrierOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(BarrierOp op,
                                PatternRewriter &rewriter) const override {
    Operation *before = op->getPrevNode();
    while (before && isPlain(before))
      before = before->getPrevNode();
    auto previous = dyn_cast_if_present<BarrierOp>(before);
    if (!previous)
      return rewriter.notifyMatchFailure(op, "it does not follow a barrier");
    rewriter.modifyOpInPlace(previous, [&] {
      previous.setScope(std::max(previous.getScope(), op.getScope()));
      previous.setFlags(previous.getFlags() | op.getFlags());
    });
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

void populateEmulateSimdGroupsPatterns(RewritePatternSet &patterns,
                                       const SimdScratch &scratch) {
  MLIRContext *context = patterns.getContext();
  addPattern<EmulateShuffle>(patterns, "emulate-shuffle", context, scratch);
  addPattern<EmulateScan>(patterns, "emulate-scan", context, scratch);
  addPattern<EmulateBallot>(patterns, "emulate-ballot", context, scratch);
  addPattern<EmulateSimdBarrier>(patterns, "emulate-simd-barrier", context);
}

void populateMergeBarriersPatterns(RewritePatternSet &patterns) {
  addPattern<MergeBarriers>(patterns, "merge-barriers", patterns.getContext());
}

/// Has a lane that is not active give a value that changes nothing.
static void maskOperand(Operation *op, Term active) {
  Emitter &e = active.getEmitter();
  if (auto shuffle = dyn_cast<ShuffleOp>(op))
    shuffle.getValueMutable().assign(active.select(shuffle.getValue(), 0));
  else if (auto scan = dyn_cast<ScanOp>(op))
    scan.getValueMutable().assign(active.select(
        scan.getValue(), e.identity(scan.getKind(), scan.getType())));
  else if (auto ballot = dyn_cast<BallotOp>(op))
    ballot.getValueMutable().assign(active & ballot.getValue());
}

/// With an open group size, reflection says how many threads fit.
static uint64_t countFewestThreads(EntryOp entry, const Options &options) {
  if (const Size3 &size = options.groupSize)
    return uint64_t((*size)[0]) * (*size)[1] * (*size)[2];
  return std::min(simdWidth, entry.getMaxThreads().value_or(simdWidth));
}

static LogicalResult checkRoom(EntryOp entry, const Options &options,
                               uint64_t scratchBytes) {
  uint64_t used =
      getStaticThreadgroupBytes(entry, getThreadgroupGranule(entry));
  for (uint64_t bytes : llvm::make_second_range(options.threadgroupMemory))
    used += bytes;
  // --spill-workgroup-memory makes room.
  if (options.wgsl || used + scratchBytes <= options.maxThreadgroupMemory)
    return success();
  return emitError(entry.getLoc(),
                   "emulated SIMD-groups do not fit in threadgroup memory: ")
         << used << " bytes and " << scratchBytes << " of scratch exceed "
         << options.maxThreadgroupMemory
         << (options.getDevice() && !options.isGiven("max-threadgroup-memory")
                 ? " (maxComputeSharedMemorySize)"
                 : " (--max-threadgroup-memory)");
}

/// After masking, it is too late for the barriers that keep lanes in step.
static bool needsLockstepKept(EntryOp entry, const Options &options) {
  if (options.has(Capability::AppleThreads) ||
      entry.has(Guarantee::KeptLockstep))
    return false;
  auto isShared = [](Value value) {
    return isa<PointerType>(value.getType()) &&
           getSpace(value) == Space::Threadgroup;
  };
  return llvm::any_of(listOps(entry), [&](Operation *op) {
    return llvm::any_of(op->getOperands(), isShared);
  });
}

static bool isNeeded(EntryOp entry, const Options &options) {
  return options.emulatesSimdGroups() ||
         (!options.has(Capability::SubgroupBarriers) &&
          llvm::any_of(listOpsOf<BarrierOp>(entry), isSimd));
}

/// The conversion would take what a disabled pattern left for a native op.
static LogicalResult checkAllEmulated(EntryOp entry) {
  WalkResult result = entry.walk([](Operation *op) -> WalkResult {
    if (!isSimd(op))
      return WalkResult::advance();
    return emitError(op->getLoc(), "no pattern emulates '")
           << op->getName().getStringRef() << "'";
  });
  return failure(result.wasInterrupted());
}

namespace {
struct EmulateSimdGroups
    : EntryPass<impl::EmulateSimdGroupsBase<EmulateSimdGroups>> {
  using EntryPass::EntryPass;

  LogicalResult runOnEntry(EntryOp entry) override {
    air::Options options = air::Options::of(entry);
    if (ifNeeded && !isNeeded(entry, options))
      return success();
    if (failed(requireStructured(*this, entry)))
      return failure();
    if (!listOpsOf<TilePackOp, TileUnpackOp>(entry).empty())
      return emitNeedsPass(*this, entry, "stage-tiles");
    SmallVector<Operation *> collective;
    entry.walk([&](Operation *op) {
      if (isSimd(op) || isa<BarrierOp>(op))
        collective.push_back(op);
    });
    if (llvm::none_of(collective, needsSimdGroup))
      return success();
    if (!hasThreadgroups(entry.getStage()))
      return emitError(
          entry.getLoc(),
          "SIMD-group operations outside kernels need subgroups of 32 lanes "
          "(subgroupSize)");
    for (Operation *op : collective)
      if (isa<MatrixMultiplyOp>(op))
        return emitNeedsPass(*this, op, "expand-matrices");
    if (entry->hasAttr(nativeLanesAttrName))
      return emitError(
          entry.getLoc(),
          "--emulate-simd-groups must come before --expand-builtins");
    if (failed(requireLimited(*this, entry)))
      return failure();
    if (needsLockstepKept(entry, options))
      return emitNeedsPass(*this, entry, "keep-lockstep");
    return emulate(entry, options, collective);
  }

  LogicalResult emulate(EntryOp entry, const air::Options &options,
                        ArrayRef<Operation *> collective) {
    bool exchanges = !llvm::all_of(collective, llvm::IsaPred<BarrierOp>);
    uint64_t scratchBytes =
        exchanges ? countFewestThreads(entry, options) * wordBytes : 0;
    if (failed(checkRoom(entry, options, scratchBytes)))
      return failure();
    SimdScratch scratch =
        exchanges ? SimdScratch::create(entry) : SimdScratch();

    auto getUniformity = [&]() -> const UniformityAnalysis & {
      return getChildAnalysis<UniformityAnalysis, EntryOp>(entry);
    };
    runCollectively(
        entry, {collective, getUniformity, maskOperand,
                options.groupSize ? scratchBytes : largestGroup * wordBytes});

    RewritePatternSet lowerings(&getContext());
    populateEmulateSimdGroupsPatterns(lowerings, scratch);
    applyPatterns(*this, entry, std::move(lowerings));
    if (failed(checkAllEmulated(entry)))
      return failure();

    // A second walk, since the first does not visit the barriers that it makes.
    RewritePatternSet merges(&getContext());
    populateMergeBarriersPatterns(merges);
    applyPatterns(*this, entry, std::move(merges));
    entry.add(Guarantee::EmulatedSimd | Guarantee::ConvergedBarriers);
    return success();
  }
};
} // namespace

} // namespace mlir::air
