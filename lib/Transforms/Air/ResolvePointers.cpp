#include "Transforms/Air/BufferTable.h"
#include "Transforms/Air/PointerAnalysis.h"

#include "mlir/Transforms/RegionUtils.h"

namespace mlir::air {

#define GEN_PASS_DEF_RESOLVEPOINTERS
#include "AirDialect/Passes.h.inc"

// In memory a pointer that is no real address has 40 bits of offset under its
// selector. Selectors of roots start with a byte that no device address does.
constexpr unsigned selectorTag = 0x7A, maxRoots = 1 << 16;

static uint32_t getSelector(unsigned root) {
  return root <= AddressRoot ? root : selectorTag << 16 | root;
}

namespace {
/// What stands for a pointer or a handle.
struct Parts {
  Term selector, offset;
};

class Resolver {
public:
  explicit Resolver(EntryOp entry)
      : ops(listOps(entry)), analysis(entry, ops), e(entry), table(e),
        options(Options::of(entry)),
        isGuarded(llvm::any_of(ops, llvm::IsaPred<InBoundsOp>)) {}

  LogicalResult run() {
    if (analysis.countRoots() > maxRoots)
      return e.entry.emitError("more than the limit of ")
             << maxRoots << " variables and resources";
    for (Block &block : llvm::drop_begin(e.entry.getBody()))
      retype(block.getArguments());
    for (Operation *op : ops) {
      if (auto loop = dyn_cast<LoopOp>(op))
        retype(loop.getBody().getArguments());
      if (isa<arith::SelectOp, IfOp, LoopOp>(op))
        retype(op->getResults());
    }
    for (Operation *op : ops)
      if (auto difference = dyn_cast<arith::SubIOp>(op))
        rewriteDifference(difference);
      else if (!isa<arith::ArithDialect>(op->getDialect()) ||
               isa<arith::SelectOp>(op))
        rewrite(op);
    for (Operation *op : ops)
      if (isa<ToIntegerOp>(op) && !op->use_empty()) {
        e.before(op);
        replace(op, e.assemble(encode(op->getOperand(0), /*isRaw=*/true),
                               e.getI64Type()));
      }
    // Until here their results were keys of the analysis.
    for (Operation *op : llvm::reverse(replaced)) {
      op->dropAllUses();
      op->erase();
    }
    removeDeadCode(e.entry);
    return failure(isRefused);
  }

private:
  void refuse(const Twine &message) {
    if (!std::exchange(isRefused, true))
      emitError(e.loc, message);
  }

  unsigned getOffsetBits(Value value) const {
    auto type =
        dyn_cast<PointerType>(originalTypes.lookup_or(value, value.getType()));
    bool isWide = type && (isGuarded || analysis.get(value).has(AddressRoot) ||
                           (options.buffers == Buffers::Addresses &&
                            isBufferSpace(type.getSpace())));
    return isWide ? 64 : 32;
  }

  void retype(ValueRange merges) {
    for (Value value : merges)
      if (isReference(value.getType())) {
        Type offset = e.getIntegerType(getOffsetBits(value));
        originalTypes[value] = value.getType();
        value.setType(
            withLanes(offset, analysis.get(value).roots.size() > 1 ? 2 : 1));
      }
  }

  Term getOnlySelector(Value value) {
    ArrayRef<unsigned> roots = analysis.get(value).roots;
    return e.i32(getSelector(roots.empty() ? NullRoot : roots[0]));
  }

  Parts get(Value value) {
    if (auto known = parts.find(value); known != parts.end())
      return known->second;
    if (!originalTypes.contains(value))
      return {getOnlySelector(value),
              e.constant(e.getIntegerType(getOffsetBits(value)), 0)};
    if (!isa<VectorType>(value.getType()))
      return {getOnlySelector(value), e(value)};
    return {e(value)[0].resize(32), e(value)[1]};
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

  /// Picks a value by the selector. Any other selector gives the last root's.
  Term select(const Parts &pointer, ArrayRef<unsigned> roots,
              function_ref<Value(unsigned)> valueOf) {
    Term result = e(valueOf(roots.empty() ? NullRoot : roots.back()));
    for (unsigned root : roots.drop_back(!roots.empty()))
      result =
          pointer.selector.eq(getSelector(root)).select(valueOf(root), result);
    return result;
  }

  /// Runs `body` for the root that the selector names.
  Values dispatch(Term selector, ArrayRef<unsigned> roots,
                  function_ref<Values(unsigned)> body) {
    if (roots.size() == 1)
      return body(roots[0]);
    size_t half = roots.size() / 2;
    return e.branch(
        selector.lt(getSelector(roots[half])),
        [&] { return dispatch(selector, roots.take_front(half), body); },
        [&] { return dispatch(selector, roots.drop_front(half), body); });
  }

  void requireAddresses() {
    if (!options.has(Feature::BufferAddresses))
      refuse("a pointer that is kept in a buffer or turned into an integer "
             "needs buffer device addresses, which this target lacks");
  }

  Term getAddress(Value value) {
    Parts pointer = get(value);
    return select(pointer, analysis.get(value).roots, [&](unsigned index) {
      Value root = analysis.getRoot(index);
      if (index == AddressRoot)
        return pointer.offset;
      if (root && root.getDefiningOp())
        refuse("the address of a program-scope constant is not supported");
      if (!root || root.getDefiningOp())
        return e.constant(e.getI64Type(), 0);
      requireAddresses();
      return table.getAddress(root) + pointer.offset.resize(64, true);
    });
  }

  /// The two words that stand for a pointer in memory.
  Term encode(Value value, bool isRaw) {
    Type words = withLanes(e.getI32Type(), 2);
    Type type = originalTypes.lookup_or(value, value.getType());
    const Targets &targets = analysis.get(value);
    if (isRaw && isHandle(type) && !targets.nonNull().empty())
      refuse("a texture or sampler that is stored in a buffer or copied as "
             "plain data is not supported");
    if (auto pointer = dyn_cast<PointerType>(type);
        isRaw && pointer && isBufferSpace(pointer.getSpace())) {
      markEscaped(targets);
      return e.assemble(getAddress(value), words);
    }
    Parts pointer = get(value);
    Term high = pointer.selector << 8;
    if (pointer.offset.bits() == 64) {
      Term rest = (pointer.offset >> 32).resize(32);
      high = high | (rest & 0xFF);
      if (targets.has(AddressRoot))
        high = pointer.selector.eq(AddressRoot).select(rest, high);
    }
    Term low = pointer.offset.resize(32);
    Term result = e.compose({low, high});
    return targets.has(NullRoot)
               ? pointer.selector.eq(NullRoot).select(0, result)
               : result;
  }

  /// Anything may be done through an address that the shader hands on.
  void markEscaped(const Targets &targets) {
    for (unsigned index : targets.roots)
      if (auto root =
              dyn_cast_or_null<BlockArgument>(analysis.getRoot(index))) {
        Info info = Info::of(root);
        info.flag("read").flag("escapes");
        if (info.text("access") != "read")
          info.flag("written");
        info.attachTo(root);
      }
  }

  Parts decode(Value value, Term words, bool isRaw) {
    const Targets &targets = analysis.get(value);
    Term low = words[0], high = words[1];
    Term selector =
        targets.roots.size() > 1 ? high >> 8 : getOnlySelector(value);
    if (getOffsetBits(value) == 32)
      return {selector, low};
    Term address = e.assemble(words, e.getI64Type());
    if (targets.has(AddressRoot) && isRaw)
      return {e.i32(AddressRoot), address};
    // A pointer of one type has as many offset bits wherever it is stored.
    bool isWide = isGuarded || options.buffers == Buffers::Addresses;
    Term offset = isWide && (isGuarded || isBufferSpace(getSpace(value)))
                      ? (address << 24).shiftSigned(24)
                      : low.resize(64, /*isSigned=*/true);
    if (!targets.has(AddressRoot))
      return {selector, offset};
    Term isTagged = (high >> 24).eq(selectorTag);
    Term other =
        targets.has(NullRoot) ? address.ne(0).resize(32) : e.i32(AddressRoot);
    return {isTagged.select(selector, other), isTagged.select(offset, address)};
  }

  Term isNull(Value value) {
    Parts pointer = get(value);
    Term result = pointer.selector.eq(NullRoot);
    if (analysis.get(value).has(AddressRoot))
      result =
          result | (pointer.selector.eq(AddressRoot) & pointer.offset.eq(0));
    return result;
  }

  Term compare(CompareOp op) {
    using arith::CmpIPredicate;
    Value lhs = op->getOperand(0), rhs = op->getOperand(1);
    ArrayRef<unsigned> left = analysis.get(lhs).nonNull();
    ArrayRef<unsigned> right = analysis.get(rhs).nonNull();
    CmpIPredicate predicate = op.getPredicate();
    if (left.empty() || right.empty())
      return (~isNull(lhs))
          .resize(32)
          .compare(predicate, (~isNull(rhs)).resize(32));
    // Two bindings may be one buffer.
    auto isBuffer = [&](unsigned index) {
      return index == AddressRoot ||
             Info::of(analysis.getRoot(index)).is("buffer");
    };
    if ((left != right || left.size() > 1 || left[0] == AddressRoot) &&
        llvm::all_of(left, isBuffer) && llvm::all_of(right, isBuffer) &&
        options.has(Feature::BufferAddresses) &&
        (!options.noAlias || left[0] == AddressRoot || right[0] == AddressRoot))
      return getAddress(lhs).compare(predicate, getAddress(rhs));

    // An offset may be negative, and a null has none.
    Parts a = get(lhs), b = get(rhs);
    Term distance = a.selector.eq(NullRoot).select(0, a.offset - b.offset);
    if (predicate >= CmpIPredicate::ult)
      predicate = CmpIPredicate(int(predicate) - int(CmpIPredicate::ult) +
                                int(CmpIPredicate::slt));
    return a.selector.eq(b.selector)
        .select(distance.compare(predicate, 0),
                a.selector.compare(predicate, b.selector));
  }

  /// In the difference of two pointers into one root, the root cancels.
  void rewriteDifference(arith::SubIOp op) {
    auto a = op.getLhs().getDefiningOp<ToIntegerOp>();
    auto b = op.getRhs().getDefiningOp<ToIntegerOp>();
    if (!a || !b)
      return;
    Value lhs = a->getOperand(0), rhs = b->getOperand(0);
    if (analysis.get(lhs).roots.size() != 1 ||
        analysis.get(lhs).roots != analysis.get(rhs).roots)
      return;
    e.before(op);
    op.replaceAllUsesWith(Value(
        (get(lhs).offset - get(rhs).offset).resize(64, /*isSigned=*/true)));
    op->dropAllReferences();
    replaced.push_back(op);
  }

  Term isInBounds(InBoundsOp op) {
    Value value = op->getOperand(0);
    Parts pointer = get(value);
    ArrayRef<unsigned> roots = analysis.get(value).nonNull();
    if (roots.empty())
      return e.boolean(false);
    Term inside =
        e(dispatch(pointer.selector, roots, [&](unsigned index) -> Values {
          if (index == AddressRoot)
            return {table.isInRanges(pointer.offset, op.getSize())};
          Value root = analysis.getRoot(index);
          auto variable = root.getDefiningOp<VariableOp>();
          if (variable && variable.getPerThread())
            return {e.boolean(true)};
          Term length = variable
                            ? e.constant(e.getI64Type(), variable.getSize())
                        : getSpace(root) == Space::Threadgroup
                            ? e.term<LengthOp>(e.getI32Type(), root).resize(64)
                            : table.getLength(root);
          return {length.ge(op.getSize()) &
                  pointer.offset.le(length - op.getSize())};
        })[0]);
    return pointer.selector.ne(NullRoot) & inside;
  }

  Value at(unsigned index, Value value, Term offset) {
    if (index != AddressRoot)
      return e.offset(analysis.getRoot(index), offset);
    Type type = originalTypes.lookup_or(value, value.getType());
    requireAddresses();
    return e.offset(e.term<AddressZeroOp>(type), offset);
  }

  void rewriteAccess(Operation *op) {
    Value place = op->getOperand(0);
    ArrayRef<unsigned> roots = analysis.get(place).nonNull();
    Value result = op->getNumResults() ? op->getResult(0) : nullptr;
    bool loadsPointer = result && analysis.isTracked(result);
    Type type = loadsPointer ? withLanes(e.getI32Type(), 2)
                : result     ? result.getType()
                             : nullptr;
    if (isa<StoreOp>(op) && analysis.isTracked(op->getOperands().back()))
      op->setOperand(op->getNumOperands() - 1,
                     encode(op->getOperands().back(), analysis.isRaw(place)));
    Parts pointer = get(place);
    if (roots.size() == 1 && !loadsPointer)
      return op->setOperand(0, at(roots[0], place, pointer.offset));

    Values results;
    if (!roots.empty())
      results = dispatch(pointer.selector, roots, [&](unsigned index) {
        Value resolved = at(index, place, pointer.offset);
        Operation *copy = e.clone(*op);
        copy->setOperand(0, resolved);
        if (result)
          copy->getResult(0).setType(type);
        return Values(copy->getResults());
      });
    else if (result)
      results.push_back(e.zero(type));
    if (loadsPointer)
      parts.try_emplace(result,
                        decode(result, e(results[0]), analysis.isRaw(place)));
    else
      op->replaceAllUsesWith(results);
    replaced.push_back(op);
  }

  /// Resolves the texture, operand 0, and then the sampler, operand 1.
  Values rewriteTexture(Operation *op, Values &resolved) {
    unsigned position = resolved.size();
    if (position == op->getNumOperands() ||
        !analysis.isTracked(op->getOperand(position))) {
      Operation *copy = e.clone(*op);
      copy->setOperands(0, position, resolved);
      return copy->getResults();
    }
    Value value = op->getOperand(position);
    Parts handle = get(value);
    auto body = [&](unsigned index) {
      if (index == AddressRoot)
        refuse("a texture or sampler that is copied as plain data cannot be "
               "traced to its binding");
      if (index <= AddressRoot)
        return op->getNumResults() ? Values{e.zero(op->getResult(0).getType())}
                                   : Values();
      resolved.push_back(at(index, value, handle.offset));
      Values results = rewriteTexture(op, resolved);
      resolved.pop_back();
      return results;
    };
    ArrayRef<unsigned> roots = analysis.get(value).roots;
    if (roots.empty())
      return body(NullRoot);
    if (!isConvergent(op) || roots.size() == 1)
      return dispatch(handle.selector, roots, body);
    // Derivatives are undefined under a branch, so every candidate is sampled.
    Term offset = handle.offset;
    return {select(handle, roots, [&](unsigned index) {
      handle.offset = handle.selector.eq(getSelector(index)).select(offset, 0);
      return body(index)[0];
    })};
  }

  void replace(Operation *op, ValueRange results) {
    op->replaceAllUsesWith(results);
    replaced.push_back(op);
  }

  void rewrite(Operation *op) {
    e.before(op);
    if (isa<OffsetOp>(op)) {
      Value result = op->getResult(0), index = op->getOperand(1);
      Parts base = get(op->getOperand(0));
      Term step =
          base.offset.bits() == 32 ? narrow(index) : e(index).resize(64, true);
      parts.try_emplace(
          result, Parts{base.selector,
                        base.offset + step * cast<OffsetOp>(op).getStride()});
    } else if (isa<LoadOp, StoreOp, AtomicOp>(op)) {
      rewriteAccess(op);
    } else if (isa<TextureOp>(op)) {
      Values resolved;
      replace(op, rewriteTexture(op, resolved));
    } else if (auto test = dyn_cast<CompareOp>(op)) {
      replace(op, compare(test));
    } else if (auto test = dyn_cast<InBoundsOp>(op)) {
      replace(op, isInBounds(test));
    } else if (auto cast = dyn_cast<FromIntegerOp>(op)) {
      Term words = e.assemble(cast.getInput(), withLanes(e.getI32Type(), 2));
      parts.try_emplace(cast, decode(cast, words, /*isRaw=*/true));
    } else {
      for (OpOperand &use : op->getOpOperands())
        if (analysis.isTracked(use.get()))
          passOn(use);
    }
  }

  void passOn(OpOperand &use) {
    Type type;
    forEachDestination(use, [&](Value to) { type = to.getType(); });
    if (!type)
      return;
    if (analysis.get(use.get()).roots.empty())
      return use.set(e.undef(type));
    Parts pointer = get(use.get());
    Term offset = pointer.offset.resize(getBits(type), /*isSigned=*/true);
    use.set(isa<VectorType>(type)
                ? e.compose({pointer.selector.resize(getBits(type)), offset})
                : offset);
  }

  SmallVector<Operation *> ops, replaced;
  PointerAnalysis analysis;
  Emitter e;
  BufferTable table;
  Options options;
  bool isGuarded, isRefused = false;
  DenseMap<Value, Type> originalTypes;
  DenseMap<Value, Parts> parts;
  DenseMap<Value, Value> narrowed;
};
} // namespace

LogicalResult resolvePointers(EntryOp entry) {
  IRRewriter rewriter(entry);
  if (!entry.getBody().hasOneBlock())
    (void)eraseUnreachableBlocks(rewriter, entry.getBody());
  return Resolver(entry).run();
}

namespace {
struct ResolvePointers
    : EntryPass<impl::ResolvePointersBase<ResolvePointers>, resolvePointers> {};
} // namespace

} // namespace mlir::air
