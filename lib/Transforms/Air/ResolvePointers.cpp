// Vulkan has no pointer that can lead to one of several variables. So a pointer
// becomes integers, and an access picks its root in a branch:
//
//   %p = select %c, %a, %b         %selector = select %c, A, B
//   air.load %p[%i]          ==>   air.if (%selector == A) { air.load %a[%i] }
//                                  else { air.load %b[%i] }
#include "Transforms/Utils/Memory/PointerBounds.h"

#include "mlir/Transforms/RegionUtils.h"

namespace mlir::air {

#define GEN_PASS_DEF_RESOLVEPOINTERS
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// Whether a texture or sampler of this type can be that operand of the op.
static bool fits(TextureOp op, Type operand, Type candidate) {
  auto wanted = dyn_cast<TextureType>(operand);
  auto texture = dyn_cast<TextureType>(candidate);
  if (!wanted || !texture)
    return operand == candidate;
  if (texture.getShape() != wanted.getShape())
    return false;
  if (!op.getCoordinate())
    return true;
  if (op.getSampler()
          ? texture.isStorage()
          : op.getVerb() != TextureVerb::Read && !texture.isStorage())
    return false;
  return op.getVerb() == TextureVerb::Lod ||
         texture.getTexel() == wanted.getTexel();
}

namespace {
class Resolver {
public:
  Resolver(EntryOp entry, ArrayRef<Operation *> ops,
           const PointerAnalysis &analysis)
      : ops(ops), analysis(analysis), e(entry), parts(e, ops, analysis),
        bounds(parts) {}

  LogicalResult run() {
    for (Operation *op : ops)
      if (!isa<arith::ArithDialect>(op->getDialect()) ||
          isa<arith::SelectOp, arith::SubIOp>(op))
        rewrite(op);
    // Last, since a difference needs no integers.
    for (Operation *op : ops)
      if (isa<ToIntegerOp>(op) && !op->use_empty()) {
        e.before(op);
        replace(op,
                e.assemble(parts.encode(op->getOperand(0)), e.getI64Type()));
      }
    // Until here their results were keys of the analysis.
    for (Operation *op : llvm::reverse(replaced)) {
      op->dropAllUses();
      op->erase();
    }
    removeDeadCode(e.entry);
    return failure(parts.isRefused);
  }

private:
  bool isReference(Value value) const {
    return air::isReference(parts.getType(value));
  }

  /// The low 32 bits of an index, without the 64-bit arithmetic behind it.
  Term narrow(Value value, unsigned depth = 0) {
    Operation *op = value.getDefiningOp();
    if (!op || e(value).bits() <= 32 || depth > 8 ||
        !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::ShLIOp>(op))
      return e(value).resize(32, /*isSigned=*/true);
    std::optional<int64_t> shift = matchInteger(op->getOperand(1));
    if (isa<arith::ShLIOp>(op) && (!shift || uint64_t(*shift) >= 32))
      return e(value).resize(32);
    if (Value known = narrowed.lookup(value))
      return e(known);
    OpBuilder::InsertionGuard restore(e);
    e.setInsertionPoint(op);
    Term a = narrow(op->getOperand(0), depth + 1);
    Term b = narrow(op->getOperand(1), depth + 1);
    return e(narrowed[value] = isa<arith::AddIOp>(op)   ? a + b
                               : isa<arith::SubIOp>(op) ? a - b
                               : isa<arith::MulIOp>(op) ? a * b
                                                        : a << b);
  }

  void rewriteOffset(OffsetOp op) {
    Parts base = parts.get(op->getOperand(0));
    Term offset = base.offset.resize(parts.getOffsetBits(op->getResult(0)));
    Term index = offset.bits() == 32 ? narrow(op.getIndex())
                                     : e(op.getIndex()).resize(64, true);
    Term step = index * op.getStride();
    // Unlike the program's own products, this one wraps only out of bounds.
    if (auto product = step.getDefiningOp<arith::MulIOp>();
        product && step != index)
      product.setOverflowFlags(arith::IntegerOverflowFlags::nsw);
    parts.set(op->getResult(0), {base.selector, offset + step});
  }

  Value at(unsigned root, Value value, Value offset) {
    if (root != AddressRoot)
      return e.offset(analysis.getRoot(root), offset);
    if (!hasAddresses(parts.options))
      parts.refuse(needsAddresses);
    Space space = cast<PointerType>(parts.getType(value)).getSpace();
    return e.offset(
        e.term<AddressZeroOp>(PointerType::get(
            e.getContext(), isBufferSpace(space) ? space : Space::Device)),
        offset);
  }

  /// What the host or a later dispatch finds in a buffer must mean something.
  void checkHandedOut(const Targets &bytes, Value stored) {
    // A number in a variable may only share its place with a pointer.
    bool isNumber = stored.getDefiningOp<LoadOp>() && !isReference(stored);
    for (unsigned index : bytes.named()) {
      Value root = analysis.getRoot(index);
      if (isHandle(root.getType()))
        parts.refuse("a texture or sampler that is stored in a buffer is not "
                     "supported");
      else if (analysis.isBuffer(index) && !analysis.showsAddress(index) &&
               !isNumber)
        parts.refuse(needsAddresses);
      else if (getSpace(root) == Space::Constant && root.getDefiningOp())
        parts.refuse("the address of a program-scope constant that is stored "
                     "in a buffer is not supported");
    }
  }

  void rewriteAccess(Operation *op) {
    Value place = op->getOperand(0);
    SmallVector<unsigned, 2> roots = parts.getMemory(place);
    Value result = op->getNumResults() ? op->getResult(0) : nullptr;
    bool loadsPointer = result && isReference(result);
    Type type = loadsPointer ? withLanes(e.getI32Type(), 2)
                : result     ? result.getType()
                             : nullptr;
    if (isa<StoreOp>(op)) {
      OpOperand &stored = op->getOpOperands().back();
      if (const Targets *bytes = analysis.findHandedOut(op))
        checkHandedOut(*bytes, stored.get());
      if (isReference(stored.get()))
        stored.set(parts.encode(stored.get()));
    }
    Values offsets = bounds.getOffsets(op);
    if (roots.size() == 1 && !loadsPointer)
      return op->setOperand(0, at(roots[0], place, offsets[0]));

    Values results;
    unsigned next = 0;
    if (!roots.empty())
      results =
          parts.dispatch(parts.get(place).selector, roots, [&](unsigned root) {
            while (roots[next] != root)
              ++next;
            Value resolved = at(root, place, offsets[next]);
            Operation *copy = e.clone(*op);
            copy->setOperand(0, resolved);
            if (result)
              copy->getResult(0).setType(type);
            return Values(copy->getResults());
          });
    else if (result)
      results.push_back(e.zero(type));
    if (loadsPointer)
      parts.set(result, parts.decode(result, e(results[0])));
    else
      op->replaceAllUsesWith(results);
    replaced.push_back(op);
  }

  /// The handles that an operand of the op may be, and null if it may be that.
  SmallVector<unsigned> getHandles(TextureOp op, Value value) {
    const Targets &targets = analysis.get(value);
    SmallVector<unsigned> roots;
    for (unsigned root : targets.named())
      if (fits(op, parts.getType(value), analysis.getRoot(root).getType()))
        roots.push_back(root);
    if (targets.isFromHost || (roots.empty() && !targets.nonNull().empty()))
      parts.refuse("a texture or sampler that is copied as plain data cannot "
                   "be traced to its binding");
    if (targets.has(NullRoot) || roots.empty())
      roots.insert(roots.begin(), NullRoot);
    return roots;
  }

  /// Resolves the texture, operand 0, and then the sampler, operand 1.
  Values rewriteTexture(TextureOp op, Values &resolved) {
    unsigned position = resolved.size();
    if (position == op->getNumOperands() ||
        !isReference(op->getOperand(position))) {
      Operation *copy = e.clone(*op);
      copy->setOperands(0, position, resolved);
      return copy->getResults();
    }
    Value value = op->getOperand(position);
    Parts handle = parts.get(value);
    Term index = handle.offset.resize(32);
    auto body = [&](unsigned root, Term element) {
      if (root == NullRoot)
        return op->getNumResults() ? Values{e.zero(op->getResult(0).getType())}
                                   : Values();
      resolved.push_back(at(root, value, element));
      Values results = rewriteTexture(op, resolved);
      resolved.pop_back();
      return results;
    };
    SmallVector<unsigned> roots = getHandles(op, value);
    if (!isConvergent(op) || roots.size() == 1)
      return parts.dispatch(handle.selector, roots,
                            [&](unsigned root) { return body(root, index); });
    // Derivatives are undefined under a branch, so every candidate is sampled.
    Value result;
    for (unsigned root : llvm::reverse(roots)) {
      Term isChosen = handle.selector.eq(parts.getSelector(root));
      Value sampled = body(root, isChosen.select(index, 0))[0];
      result = result ? isChosen.select(sampled, result) : sampled;
    }
    return {result};
  }

  void replace(Operation *op, ValueRange results) {
    op->replaceAllUsesWith(results);
    replaced.push_back(op);
  }

  void rewrite(Operation *op) {
    e.before(op);
    if (auto step = dyn_cast<OffsetOp>(op)) {
      rewriteOffset(step);
    } else if (isa<SpaceCastOp>(op)) {
      parts.set(op->getResult(0), parts.get(op->getOperand(0)));
    } else if (isa<LoadOp, StoreOp, AtomicOp>(op)) {
      rewriteAccess(op);
    } else if (auto texture = dyn_cast<TextureOp>(op)) {
      Values resolved;
      replace(op, rewriteTexture(texture, resolved));
    } else if (auto test = dyn_cast<CompareOp>(op)) {
      replace(op, parts.compare(test));
    } else if (auto test = dyn_cast<InBoundsOp>(op)) {
      replace(op, bounds.test(test));
    } else if (auto cast = dyn_cast<FromIntegerOp>(op)) {
      Term words = e.assemble(cast.getInput(), withLanes(e.getI32Type(), 2));
      parts.set(cast, parts.decode(cast, words));
    } else if (auto pointers = matchDifference(op, analysis)) {
      auto offsetOf = [&](Value pointer) {
        return parts.get(pointer).offset.resize(64, /*isSigned=*/true);
      };
      replace(op, offsetOf(pointers->first) - offsetOf(pointers->second));
      op->dropAllReferences();
    } else {
      for (OpOperand &use : op->getOpOperands())
        if (isReference(use.get()))
          parts.passOn(use);
    }
  }

  static constexpr StringLiteral needsAddresses =
      "a pointer that is kept in a buffer or made from an integer needs buffer "
      "device addresses, which this target lacks";

  ArrayRef<Operation *> ops;
  const PointerAnalysis &analysis;
  Emitter e;
  PointerParts parts;
  PointerBounds bounds;
  SmallVector<Operation *> replaced;
  DenseMap<Value, Value> narrowed;
};
} // namespace

LogicalResult resolvePointers(EntryOp entry) {
  IRRewriter rewriter(entry);
  if (!entry.getBody().hasOneBlock())
    (void)eraseUnreachableBlocks(rewriter, entry.getBody());
  nullUnboundBuffers(entry);
  SmallVector<Operation *> ops = listOps(entry);
  PointerAnalysis analysis(entry, ops);
  if (analysis.countRoots() > PointerParts::maxRoots)
    return entry.emitError("more than the limit of ")
           << PointerParts::maxRoots << " variables and resources";
  return Resolver(entry, ops, analysis).run();
}

namespace {
struct ResolvePointers : EntryPass<impl::ResolvePointersBase<ResolvePointers>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    return resolvePointers(entry);
  }
};
} // namespace

} // namespace mlir::air
