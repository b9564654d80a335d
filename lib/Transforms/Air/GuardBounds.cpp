// Puts each access under a test of its bounds. The test stays one op until
// `--resolve-pointers` knows the root, and with it the length.
//
//   %x = air.load %p : f32   ==>   %x = air.if (air.in_bounds %p, 4) {
//                                    air.yield (air.load %p : f32)
//                                  } else { air.yield 0.0 }
#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Transforms/Air/MemoryPatterns.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"

namespace mlir::air {

#define GEN_PASS_DEF_GUARDBOUNDS
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// Only constant steps from a variable count. `PointerAnalysis` would prove
/// more, but it trusts indices to stay in their arrays, and a guest's need not.
static bool isProvablyInside(Value pointer, unsigned bytes) {
  uint64_t offset = 0;
  while (auto step = pointer.getDefiningOp<OffsetOp>()) {
    std::optional<int64_t> index = matchInteger(step.getIndex());
    if (!index)
      return false;
    offset += *index * step.getStride();
    pointer = step.getBase();
  }
  auto variable = pointer.getDefiningOp<VariableOp>();
  return variable && offset <= variable.getSize() &&
         bytes <= variable.getSize() - offset;
}

namespace {
template <typename Op>
struct GuardAccess : OpRewritePattern<Op> {
  using OpRewritePattern<Op>::OpRewritePattern;

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    MemoryAccess access = *MemoryAccess::of(op);
    unsigned bytes = getBytes(access.type);
    if (isProvablyInside(op.getPointer(), bytes))
      return rewriter.notifyMatchFailure(op, "it lies inside its variable");
    Emitter e(rewriter, op);
    e.guard(op, e.term<InBoundsOp>(e.getI1Type(), op.getPointer(), bytes,
                                   access.align, isa<AtomicOp>(access.op)));
    return success();
  }
};
} // namespace

void populateGuardBoundsPatterns(RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  addPattern<GuardAccess<LoadOp>>(patterns, "guard-load", context);
  addPattern<GuardAccess<StoreOp>>(patterns, "guard-store", context);
  addPattern<GuardAccess<AtomicOp>>(patterns, "guard-atomic", context);
}

/// No test can tell the address of a structure from any other, so it must be
/// one that the host has bound.
static bool startsAtHostStructure(RayQueryOp start,
                                  const PointerAnalysis &analysis) {
  auto load = start.getInputs().front().getDefiningOp<LoadOp>();
  if (!load)
    return false;
  const Targets &targets = analysis.getPointerOf(load);
  return targets.offsets == Offsets() &&
         llvm::all_of(targets.nonNull(), [&](unsigned root) {
           DeclaredAttr declared = analysis.isBuffer(root)
                                       ? getDeclared(analysis.getRoot(root))
                                       : nullptr;
           return declared && !analysis.isWritten(root) &&
                  declared.getTypeName().contains("acceleration_structure");
         });
}

namespace {
struct GuardBounds : EntryPass<impl::GuardBoundsBase<GuardBounds>> {
  void runOnOperation() override {
    // Doing nothing would leave a shader unguarded that is believed safe.
    if (getOperation().getOps<EntryOp>().empty()) {
      emitError(getOperation().getLoc(), "--guard-bounds works on AIR that is "
                                         "not yet lowered, and this is SPIR-V");
      return signalPassFailure();
    }
    EntryPass::runOnOperation();
  }

  LogicalResult runOnEntry(EntryOp entry) override {
    if (entry.has(Guarantee::GuardedMemory))
      return success();
    for (Operation *op : listOps(entry))
      if (std::optional<MemoryAccess> access = MemoryAccess::of(op);
          access && access->word)
        return op->emitError(
            "--guard-bounds must come before --alias-raw-words");
    for (Operation *op : listOpsOf<RayQueryOp>(entry))
      if (auto query = cast<RayQueryOp>(op);
          query.getVerb() == RayVerb::start &&
          !startsAtHostStructure(
              query, getChildAnalysis<PointerAnalysis, EntryOp>(entry)))
        return emitError(op->getLoc(),
                         "--guard-bounds cannot check an acceleration "
                         "structure that is not bound to a slot of its own");
    RewritePatternSet patterns(&getContext());
    populateGuardBoundsPatterns(patterns);
    applyPatterns(*this, entry, std::move(patterns));
    // Handles are guarded by --lower-textures, once their arrays are known.
    entry.add(Guarantee::GuardedMemory);
    return success();
  }
};
} // namespace

} // namespace mlir::air
