// Real shaders take offsets from null and access the result, most often in a
// buffer that a function constant has gated off. SPIR-V has no null to access,
// so this gives the whole chain a meaning:
//
//   %p = air.offset %null[%i * 4]
//   %x = air.load %p                  ==>   %x = 0
//
//   %q = select %c, %a, %null               %q = select %c, %a, %null
//   air.store %x, %q                  ==>   air.if (%q != null) {
//                                             air.store %x, %q
//                                           }
//
// `PointerAnalysis` says which pointers may be null, through merges and through
// memory, so each pattern looks at one op alone.
#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/Transforms/Air/MemoryPatterns.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Remarks.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"

namespace mlir::air {

#define GEN_PASS_DEF_NEUTRALIZENULLCHAINS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static void explainRoots(raw_ostream &stream, Operation *op,
                         const PointerAnalysis &analysis) {
  ArrayRef<unsigned> roots = analysis.getPointerOf(op).nonNull();
  if (roots.empty())
    stream << "nowhere";
  auto printRoot = [&](unsigned root) {
    stream << (root == AddressRoot
                   ? "to a device address"
                   : "into " + describeRoot(analysis.getRoot(root)));
  };
  llvm::interleave(roots, stream, printRoot, " or ");
}

namespace {
template <typename Op>
struct NullPattern : OpRewritePattern<Op> {
  NullPattern(MLIRContext *context, const PointerAnalysis &analysis,
              PatternBenefit benefit = 1)
      : OpRewritePattern<Op>(context, benefit), analysis(analysis) {}

  const PointerAnalysis &analysis;
};

/// An offset from null is null.
struct FoldNullOffset : NullPattern<OffsetOp> {
  using NullPattern::NullPattern;

  LogicalResult matchAndRewrite(OffsetOp op,
                                PatternRewriter &rewriter) const override {
    if (!analysis.getPointerOf(op).isAlwaysNull())
      return rewriter.notifyMatchFailure(op, "its base is not always null");
    remarkPassed(op, "fold-null-offset",
                 "became null, since its base is always null");
    rewriter.replaceOpWithNewOp<NullOp>(op, op.getType());
    return success();
  }
};

/// An access through null gives zero and changes nothing.
template <typename Op>
struct DropNullAccess : NullPattern<Op> {
  using NullPattern<Op>::NullPattern;

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    if (!this->analysis.getPointerOf(op).isAlwaysNull())
      return rewriter.notifyMatchFailure(op, "its pointer is not always null");
    remarkPassed(op, "drop-null-access",
                 op->getNumResults()
                     ? "became zero, since its pointer is always null"
                     : "dropped, since its pointer is always null");
    Emitter e(rewriter, op);
    rewriter.replaceOp(op, makeZeroResults(e, op));
    return success();
  }
};

/// The same at run time, for a pointer that is only sometimes null.
template <typename Op>
struct GuardNullAccess : NullPattern<Op> {
  using NullPattern<Op>::NullPattern;

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    if (!this->analysis.getPointerOf(op).has(NullRoot)) {
      remarkMissed(op, "never-null", [&](raw_ostream &stream) {
        explainRoots(stream
                         << "left, since its pointer is never null: it leads ",
                     op, this->analysis);
      });
      return rewriter.notifyMatchFailure(op, "its pointer is never null");
    }
    if (isGuardedAgainstNull(*MemoryAccess::of(op))) {
      remarkMissed(op, "already-guarded",
                   "left, since a test around it rules out null");
      return rewriter.notifyMatchFailure(op, "it is guarded already");
    }
    remarkPassed(op, "guard-null-access", [&](raw_ostream &stream) {
      explainRoots(
          stream << "put behind a test, since its pointer is null or leads ",
          op, this->analysis);
    });
    Emitter e(rewriter, op);
    Value pointer = op.getPointer(), null = e.zero(pointer.getType());
    e.guard(op, e.term<CompareOp>(e.getI1Type(), arith::CmpIPredicate::ne,
                                  pointer, null));
    return success();
  }
};
} // namespace

void populateNeutralizeNullChainsPatterns(RewritePatternSet &patterns,
                                          const PointerAnalysis &analysis) {
  MLIRContext *context = patterns.getContext();
  addPattern<FoldNullOffset>(patterns, "fold-null-offset", context, analysis);
  patterns.addWithLabel<DropNullAccess<LoadOp>, DropNullAccess<StoreOp>,
                        DropNullAccess<AtomicOp>>({"drop-null-access"}, context,
                                                  analysis, /*benefit=*/2);
  patterns.addWithLabel<GuardNullAccess<LoadOp>, GuardNullAccess<StoreOp>,
                        GuardNullAccess<AtomicOp>>({"guard-null-access"},
                                                   context, analysis);
}

/// A pointer that is made from bytes counts, as those may be zeros.
static bool mayMakeNull(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return load ? isReference(load.getType()) : isa<NullOp, FromIntegerOp>(op);
}

namespace {
struct NeutralizeNullChains
    : EntryPass<impl::NeutralizeNullChainsBase<NeutralizeNullChains>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (llvm::none_of(listOps(entry), mayMakeNull)) {
      remarkMissed(entry, "never-null",
                   "left, since nothing in it makes a null pointer");
      countStatistic("entries-without-null");
      return success();
    }
    RewritePatternSet patterns(&getContext());
    populateNeutralizeNullChainsPatterns(
        patterns, getChildAnalysis<PointerAnalysis, EntryOp>(entry));
    applyPatterns(*this, entry, std::move(patterns));
    removeDeadCode(entry);
    return success();
  }
};
} // namespace

} // namespace mlir::air
