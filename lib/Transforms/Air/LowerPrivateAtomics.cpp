#include "AirDialect/Analysis/PointerAnalysis.h"

namespace mlir::air {

#define GEN_PASS_DEF_LOWERPRIVATEATOMICS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static void lower(Emitter &e, AtomicOp op) {
  e.before(op);
  unsigned align = getBytes(op.getType());
  Term old = e.term<LoadOp>(op.getType(), op.getPointer(), op.getWord(), align);
  if (op.getKind() != Combine::Load) {
    Value updated = e.combine(op.getKind(), old, op.getInputs()[0]);
    if (op.getKind() == Combine::CompareExchange)
      updated = old.asInteger()
                    .eq(e(op.getInputs()[1]).asInteger())
                    .select(updated, old);
    e.make<StoreOp>(op.getPointer(), op.getWord(), updated, align);
  }
  replaceOp(op, old);
}

static LogicalResult lowerPrivateAtomics(EntryOp entry) {
  SmallVector<AtomicOp> atomics;
  entry.walk([&](AtomicOp op) {
    if (getSpace(op.getPointer()) == Space::Thread)
      atomics.push_back(op);
  });
  if (atomics.empty())
    return success();
  // Until pointers are resolved, a generic one may lead to shared memory.
  PointerAnalysis analysis(entry, listOps(entry));
  llvm::erase_if(atomics, [&](AtomicOp op) {
    return llvm::any_of(
        analysis.getMemory(op.getPointer()), [&](unsigned root) {
          return root == AddressRoot ||
                 getSpace(analysis.getRoot(root)) != Space::Thread;
        });
  });
  Emitter e(entry);
  for (AtomicOp op : atomics)
    lower(e, op);
  return success();
}

namespace {
struct LowerPrivateAtomics
    : EntryPass<impl::LowerPrivateAtomicsBase<LowerPrivateAtomics>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    return lowerPrivateAtomics(entry);
  }
};
} // namespace

} // namespace mlir::air
