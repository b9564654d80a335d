// Vulkan has no atomics on a thread's own memory, and none are needed there.
//
//   %old = air.atomic add %p (%x)   ==>   %old = air.load %p
//                                         air.store (%old + %x), %p
#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/Transforms/Air/MemoryPatterns.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"

namespace mlir::air {

#define GEN_PASS_DEF_LOWERPRIVATEATOMICS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static bool hasThreadPointer(Operation *op) {
  auto atomic = dyn_cast<AtomicOp>(op);
  return atomic && getSpace(atomic.getPointer()) == Space::Thread;
}

namespace {
struct LowerPrivateAtomic : OpRewritePattern<AtomicOp> {
  LowerPrivateAtomic(MLIRContext *context, const PointerAnalysis &analysis)
      : OpRewritePattern(context), analysis(analysis) {}

  LogicalResult matchAndRewrite(AtomicOp op,
                                PatternRewriter &rewriter) const override {
    if (!hasThreadPointer(op) || !staysInThread(op))
      return rewriter.notifyMatchFailure(op,
                                         "other threads may see its memory");
    Emitter e(rewriter, op);
    unsigned align = getBytes(op.getType());
    Term old =
        e.term<LoadOp>(op.getType(), op.getPointer(), op.getWord(), align);
    if (op.getKind() != Combine::Load)
      e.make<StoreOp>(op.getPointer(), op.getWord(), computeStored(op, old),
                      align);
    rewriter.replaceOp(op, old);
    return success();
  }

  /// A thread pointer is generic, and may lead into any memory.
  bool staysInThread(AtomicOp op) const {
    return llvm::all_of(
        analysis.getMemory(analysis.getPointerOf(op), Space::Thread),
        [&](unsigned root) {
          return root != AddressRoot &&
                 getSpace(analysis.getRoot(root)) == Space::Thread;
        });
  }

  const PointerAnalysis &analysis;
};
} // namespace

void populateLowerPrivateAtomicsPatterns(RewritePatternSet &patterns,
                                         const PointerAnalysis &analysis) {
  addPattern<LowerPrivateAtomic>(patterns, "private-atomic",
                                 patterns.getContext(), analysis);
}

namespace {
struct LowerPrivateAtomics
    : EntryPass<impl::LowerPrivateAtomicsBase<LowerPrivateAtomics>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (llvm::none_of(listOps(entry), hasThreadPointer))
      return success();
    RewritePatternSet patterns(&getContext());
    populateLowerPrivateAtomicsPatterns(
        patterns, getChildAnalysis<PointerAnalysis, EntryOp>(entry));
    applyPatterns(*this, entry, std::move(patterns));
    return success();
  }
};
} // namespace

} // namespace mlir::air
