// A texture or sampler is resolved like a pointer, with its index in an array
// as the offset. A pattern resolves one handle of an op, and the copies that it
// makes come back for the other. A null handle gives zero.
//
//   air.texture read %t   ==>   air.if (%t.selector < B) { air.texture read %a
//   }
//                               else { air.texture read %b }
#include "Transforms/Air/ResolvePointers/Families.h"

namespace mlir::air::pointers {

/// Whether a texture or sampler of this type can be that operand of the op.
static bool fits(TextureOp op, Type operand, Type candidate) {
  auto wanted = dyn_cast<TextureType>(operand);
  auto texture = dyn_cast<TextureType>(candidate);
  if (!wanted || !texture)
    return operand == candidate;
  if (texture.getShape() != wanted.getShape())
    return false;
  bool isQuery = !op.getCoordinate();
  if (isQuery)
    return true;
  bool suitsVerb = op.getSampler() ? !texture.isStorage()
                                   : texture.isStorage() ||
                                         op.getVerb() == TextureVerb::Read;
  return suitsVerb && (op.getVerb() == TextureVerb::Lod ||
                       texture.getTexel() == wanted.getTexel());
}

/// The roots that a handle of the op may have. A variable that holds several
/// handles mixes them up, so those of the wrong type are left out.
static SmallVector<unsigned> findCandidates(TextureOp op, Value handle,
                                            const PointerConverter &converter) {
  const Targets &targets = converter.getTargets(handle);
  SmallVector<unsigned> roots;
  for (unsigned root : targets.named())
    if (fits(op, handle.getType(), converter.analysis.getRoot(root).getType()))
      roots.push_back(root);
  if (targets.has(NullRoot) || roots.empty())
    roots.insert(roots.begin(), NullRoot);
  return roots;
}

LogicalResult checkHandles(TextureOp op, const PointerConverter &converter) {
  for (Value handle : op->getOperands()) {
    if (!converter.isPending(handle))
      continue;
    const Targets &targets = converter.getTargets(handle);
    bool hasBinding = findCandidates(op, handle, converter).back() != NullRoot;
    if (targets.isFromHost || (!hasBinding && !targets.nonNull().empty()))
      return emitError(op.getLoc(),
                       "a texture or sampler that is copied as plain data "
                       "cannot be traced to its binding");
    // Without a texture, the sampler does not matter.
    if (!hasBinding)
      break;
  }
  return success();
}

namespace {
/// The first handle of an op that is not yet resolved.
struct PendingHandle {
  PendingHandle(TextureOp op, const PointerConverter &converter)
      : op(op), converter(converter),
        position(converter.isPending(op.getTexture()) ? 0 : 1),
        roots(findCandidates(op, op->getOperand(position), converter)) {}

  /// Derivatives are undefined in a branch that only some of a quad take.
  bool forbidsBranch() const { return roots.size() > 1 && isConvergent(op); }

  PointerParts getParts(Emitter &e, ArrayRef<ValueRange> converted) const {
    return converter.getParts(e, op->getOperand(position), converted[position]);
  }

  /// The results of a copy of the op that uses this element of a root.
  Values use(Emitter &e, unsigned root, Term index) const {
    if (root == NullRoot)
      return makeZeroResults(e, op);
    Value handle =
        e.offset(converter.analysis.getRoot(root),
                 index.resize(converter.isHeapOfAddresses(root) ? 64 : 32));
    Operation *copy = e.clone(*op);
    copy->setOperand(position, handle);
    return copy->getResults();
  }

  Operation *op;
  const PointerConverter &converter;
  unsigned position;
  SmallVector<unsigned> roots;
};

struct BranchOnHandle : PointerPattern<TextureOp> {
  using Base::Base;
  void initialize() { setHasBoundedRewriteRecursion(); }

  LogicalResult
  matchAndRewrite(TextureOp op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    PendingHandle pending(op, converter);
    if (pending.forbidsBranch())
      return rewriter.notifyMatchFailure(op, "it takes derivatives");
    Emitter e(rewriter, op);
    PointerParts handle = pending.getParts(e, adaptor.getOperands());
    Term index = handle.offset;
    rewriter.replaceOp(op, handle.dispatch(pending.roots, [&](unsigned root) {
      return pending.use(e, root, index);
    }));
    return success();
  }
};

/// Samples with every candidate, and selects among the results.
struct SampleEveryHandle : PointerPattern<TextureOp> {
  using Base::Base;
  void initialize() { setHasBoundedRewriteRecursion(); }

  LogicalResult
  matchAndRewrite(TextureOp op, Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    PendingHandle pending(op, converter);
    if (!pending.forbidsBranch())
      return rewriter.notifyMatchFailure(op, "a branch will do");
    Emitter e(rewriter, op);
    PointerParts handle = pending.getParts(e, adaptor.getOperands());
    Term index = handle.offset;
    Value result;
    for (unsigned root : llvm::reverse(pending.roots)) {
      Term isChosen = handle.isAt(root);
      // The index may lie outside the arrays that are not chosen.
      Value sampled = pending.use(e, root, isChosen.select(index, 0))[0];
      result = result ? isChosen.select(sampled, result) : sampled;
    }
    rewriter.replaceOp(op, result);
    return success();
  }
};
} // namespace

void populateHandlePatterns(RewritePatternSet &patterns,
                            PointerConverter &converter) {
  MLIRContext *context = patterns.getContext();
  addPattern<BranchOnHandle>(patterns, "branch-on-handle", context, converter);
  addPattern<SampleEveryHandle>(patterns, "sample-every-handle", context,
                                converter);
}

} // namespace mlir::air::pointers
