// A load, store or atomic comes to name its root. If it has several, there is a
// copy for each, and the selector picks one.
//
//   air.store %x, %p   ==>   air.store %x, (air.offset %root[%p.offset * 1])
#include "Transforms/Air/ResolvePointers/Families.h"

namespace mlir::air::pointers {

static LogicalResult refuseForLackOfAddresses(Operation *op) {
  return emitError(op->getLoc(),
                   "a pointer that is kept in a buffer or made from an integer "
                   "needs buffer device addresses, which this target lacks "
                   "(bufferDeviceAddress)");
}

/// What the host or a later dispatch finds in a buffer must mean something.
static LogicalResult checkHandedOut(StoreOp store, const Targets &bytes,
                                    const PointerAnalysis &analysis) {
  // A number in a variable may only share its place with a pointer.
  bool isNumber = store.getValue().getDefiningOp<LoadOp>() &&
                  !isReference(store.getValue().getType());
  for (unsigned index : bytes.named()) {
    Value root = analysis.getRoot(index);
    if (isHandle(root.getType()))
      return emitError(store.getLoc(), "a texture or sampler that is stored in "
                                       "a buffer is not supported");
    if (!analysis.isBuffer(index) && !isNumber &&
        getSpace(store.getPointer()) == Space::Threadgroup)
      return emitError(store.getLoc(), "a pointer in a payload is not "
                                       "supported unless it leads to a buffer");
    if (analysis.isBuffer(index) && !analysis.showsAddress(index) && !isNumber)
      return refuseForLackOfAddresses(store);
    if (getSpace(root) == Space::Constant && root.getDefiningOp())
      return emitError(store.getLoc(),
                       "the address of a program-scope constant that is stored "
                       "in a buffer is not supported");
  }
  return success();
}

LogicalResult checkAccess(const MemoryAccess &access,
                          const PointerConverter &converter) {
  if (const Targets *bytes = converter.analysis.findHandedOut(access.op))
    if (failed(checkHandedOut(cast<StoreOp>(access.op), *bytes,
                              converter.analysis)))
      return failure();
  if (!hasAddresses(converter.options) &&
      llvm::is_contained(converter.getMemory(access.getPointer()), AddressRoot))
    return refuseForLackOfAddresses(access.op);
  return success();
}

/// The offset that an access uses for each of the roots that it can reach.
static Values getOffsets(Operation *op, const PointerParts &pointer,
                         ArrayRef<unsigned> roots,
                         const PointerConverter &converter) {
  Values offsets(roots.size(), pointer.offset);
  auto load = dyn_cast<LoadOp>(op);
  if (!load)
    return offsets;
  if (const Values *inside = converter.findOverride(load))
    return *inside;
  // A driver may load for a root that is not chosen, and an address can fault.
  if (pointer.targets.roots.size() > 1)
    for (auto [root, offset] : llvm::zip(roots, offsets))
      if (converter.isByAddress(root))
        offset = blend(pointer.isAt(root), pointer.offset,
                       getUnsharedOffset(pointer.offset.getEmitter()));
  return offsets;
}

/// The pointer that takes the place of an access's own in one root.
static Value makePointer(Emitter &e, Operation *op, unsigned root, Value offset,
                         const PointerAnalysis &analysis) {
  if (root != AddressRoot)
    return e.offset(analysis.getRoot(root), offset);
  Space space = getSpace(op->getOperand(0));
  auto type = PointerType::get(e.getContext(),
                               isBufferSpace(space) ? space : Space::Device);
  return e.offset(e.term<AddressZeroOp>(type), offset);
}

namespace {
/// A pattern for the pointer of a load, store or atomic of a number.
struct AccessPattern : ConversionPattern {
  AccessPattern(StringRef name, MLIRContext *context,
                const PointerConverter &converter)
      : ConversionPattern(converter, name, /*benefit=*/1, context),
        converter(converter) {}

  /// `converted` is the pointer's, and `roots` are those that it can reach.
  virtual LogicalResult resolve(Operation *op, ValueRange converted,
                                ArrayRef<unsigned> roots,
                                PatternRewriter &rewriter) const = 0;

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const final {
    if (isReference(MemoryAccess::of(op)->type))
      return rewriter.notifyMatchFailure(op, "its value is not yet bytes");
    return resolve(op, operands[0], converter.getMemory(op->getOperand(0)),
                   rewriter);
  }

  const PointerConverter &converter;
};

struct AccessOneRoot : AccessPattern {
  using AccessPattern::AccessPattern;

  LogicalResult resolve(Operation *op, ValueRange converted,
                        ArrayRef<unsigned> roots,
                        PatternRewriter &rewriter) const override {
    if (roots.size() != 1)
      return rewriter.notifyMatchFailure(op, "it has not exactly one root");
    Emitter e(rewriter, op);
    PointerParts pointer = converter.getParts(e, op->getOperand(0), converted);
    Value offset = getOffsets(op, pointer, roots, converter)[0];
    Value resolved = makePointer(e, op, roots[0], offset, converter.analysis);
    rewriter.modifyOpInPlace(op, [&] { op->setOperand(0, resolved); });
    return success();
  }
};

struct AccessChosenRoot : AccessPattern {
  using AccessPattern::AccessPattern;

  LogicalResult resolve(Operation *op, ValueRange converted,
                        ArrayRef<unsigned> roots,
                        PatternRewriter &rewriter) const override {
    if (roots.size() < 2)
      return rewriter.notifyMatchFailure(op, "it has no choice of roots");
    Emitter e(rewriter, op);
    PointerParts pointer = converter.getParts(e, op->getOperand(0), converted);
    Values offsets = getOffsets(op, pointer, roots, converter);
    Values results = pointer.dispatch(roots, [&](unsigned root) {
      Value offset = offsets[llvm::lower_bound(roots, root) - roots.begin()];
      Value resolved = makePointer(e, op, root, offset, converter.analysis);
      Operation *copy = e.clone(*op);
      copy->setOperand(0, resolved);
      return Values(copy->getResults());
    });
    rewriter.replaceOp(op, results);
    return success();
  }
};

/// The pointer is undefined, or it is null and a guard skips the access.
struct AccessNoRoot : AccessPattern {
  using AccessPattern::AccessPattern;

  LogicalResult resolve(Operation *op, ValueRange, ArrayRef<unsigned> roots,
                        PatternRewriter &rewriter) const override {
    if (!roots.empty())
      return rewriter.notifyMatchFailure(op, "it can reach memory");
    Emitter e(rewriter, op);
    rewriter.replaceOp(op, makeZeroResults(e, op));
    return success();
  }
};
} // namespace

void populateAccessPatterns(RewritePatternSet &patterns,
                            PointerConverter &converter) {
  MLIRContext *context = patterns.getContext();
  for (StringRef name : accessNames) {
    addPattern<AccessOneRoot>(patterns, "access-one-root", name, context,
                              converter);
    addPattern<AccessChosenRoot>(patterns, "access-chosen-root", name, context,
                                 converter);
    addPattern<AccessNoRoot>(patterns, "access-no-root", name, context,
                             converter);
  }
}

} // namespace mlir::air::pointers
