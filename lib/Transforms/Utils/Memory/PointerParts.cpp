#include "Transforms/Utils/Memory/PointerParts.h"
#include "Dialect/Info.h"

namespace mlir::air {

using arith::CmpIPredicate;

constexpr unsigned selectorTag = 0x7A, offsetBits = 40;

uint32_t PointerParts::getSelector(unsigned root) {
  return root <= AddressRoot ? root : selectorTag << 16 | root;
}

PointerParts::PointerParts(Emitter &e, ArrayRef<Operation *> ops,
                           const PointerAnalysis &analysis)
    : e(e), analysis(analysis), options(Options::of(e.entry)), table(e) {
  findWideOffsets(ops);
  auto retype = [&](ValueRange merges) {
    for (Value value : merges)
      if (isReference(value.getType())) {
        originalTypes[value] = value.getType();
        value.setType(withLanes(e.getIntegerType(getOffsetBits(value)),
                                analysis.get(value).roots.size() > 1 ? 2 : 1));
      }
  };
  for (Block &block : llvm::drop_begin(e.entry.getBody()))
    retype(block.getArguments());
  for (Operation *op : ops) {
    if (auto loop = dyn_cast<LoopOp>(op))
      retype(loop.getBody().getArguments());
    if (isa<arith::SelectOp, IfOp, LoopOp>(op))
      retype(op->getResults());
  }
}

bool PointerParts::isByAddress(unsigned root) const {
  return options.target != Target::Metal &&
         (root == AddressRoot || analysis.showsAddress(root) ||
          (analysis.isBuffer(root) && options.buffers == Buffers::Addresses));
}

/// 32 bits reach all of a descriptor, but they wrap. That is too few for an
/// offset that is tested, or added to an address, and for all that lead to it.
void PointerParts::findWideOffsets(ArrayRef<Operation *> ops) {
  auto reachesFar = [&](unsigned root) {
    return root == AddressRoot || isByAddress(root) ||
           (options.target == Target::Metal && analysis.isBuffer(root));
  };
  auto hasBuffer = [&](Value pointer) {
    return llvm::any_of(analysis.get(pointer).roots,
                        [&](unsigned root) { return analysis.isBuffer(root); });
  };
  auto needsWide = [&](Operation *user, Value pointer) {
    if (llvm::any_of(analysis.get(pointer).roots, reachesFar) ||
        isa<InBoundsOp>(user))
      return true;
    if (auto test = dyn_cast<CompareOp>(user))
      return !analysis.get(test.getLhs()).nonNull().empty() &&
             !analysis.get(test.getRhs()).nonNull().empty() &&
             (hasBuffer(pointer) || test.getPredicate() > CmpIPredicate::ne);
    auto store = dyn_cast<StoreOp>(user);
    return (isa<ToIntegerOp>(user) || (store && store.getValue() == pointer)) &&
           (hasBuffer(pointer) || e.entry.has(Guarantee::GuardedMemory));
  };
  for (Operation *op : ops)
    for (Value operand : op->getOperands())
      if (isReference(operand.getType()) && needsWide(op, operand))
        wide.insert(operand);
  for (size_t next = 0; next < wide.size(); ++next) {
    Value value = wide[next];
    forEachSource(value, [&](OpOperand &use) {
      wide.insert(use.get());
      // A loop's argument and its result get one type.
      if (isa<RepeatOp>(use.getOwner()))
        forEachDestination(use, [&](Value to) { wide.insert(to); });
    });
    if (Operation *op = value.getDefiningOp();
        isa_and_nonnull<OffsetOp, SpaceCastOp>(op))
      wide.insert(op->getOperand(0));
  }
}

void PointerParts::refuse(const Twine &message) {
  if (!std::exchange(isRefused, true))
    emitError(e.loc, message);
}

SmallVector<unsigned, 2> PointerParts::getMemory(Value pointer) const {
  return analysis.getMemory(pointer,
                            cast<PointerType>(getType(pointer)).getSpace());
}

Term PointerParts::getOnlySelector(Value value) {
  ArrayRef<unsigned> roots = analysis.get(value).roots;
  return e.i32(getSelector(roots.empty() ? NullRoot : roots[0]));
}

Parts PointerParts::get(Value value) {
  if (auto known = parts.find(value); known != parts.end())
    return known->second;
  if (!originalTypes.contains(value))
    return {getOnlySelector(value),
            e.constant(e.getIntegerType(getOffsetBits(value)), 0)};
  if (!isa<VectorType>(value.getType()))
    return {getOnlySelector(value), e(value)};
  return {e(value)[0].resize(32), e(value)[1]};
}

void PointerParts::set(Value value, Parts known) {
  known.offset = known.offset.resize(getOffsetBits(value));
  parts.try_emplace(value, known);
}

void PointerParts::passOn(OpOperand &use) {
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

Values PointerParts::dispatch(Term selector, ArrayRef<unsigned> roots,
                              function_ref<Values(unsigned)> body) {
  if (roots.size() == 1)
    return body(roots[0]);
  size_t half = roots.size() / 2;
  return e.branch(
      selector.lt(getSelector(roots[half])),
      [&] { return dispatch(selector, roots.take_front(half), body); },
      [&] { return dispatch(selector, roots.drop_front(half), body); });
}

Term PointerParts::toWords(Value value,
                           function_ref<bool(unsigned)> isAddress) {
  Parts pointer = get(value);
  Term offset = pointer.offset, own = offset;
  // A guest's offset must not carry over into another root's selector.
  if (e.entry.has(Guarantee::GuardedMemory) && offset.bits() == 64)
    own = offset.min(llvm::maxIntN(offsetBits), /*isSigned=*/true)
              .max(llvm::minIntN(offsetBits), /*isSigned=*/true);
  Term high = own.bits() == 64 ? (own >> 32).resize(32) : own.shiftSigned(31);
  Term words = e.compose(
      {own.resize(32), (pointer.selector << (offsetBits - 32)) + high});
  for (unsigned root : analysis.get(value).roots) {
    if (root > AddressRoot && !isAddress(root))
      continue;
    Term address = root == NullRoot ? offset.like(0) : offset;
    if (root > AddressRoot)
      address = table.getAddress(analysis.getRoot(root)) + offset;
    words = pointer.selector.eq(getSelector(root))
                .select(e.assemble(address, words.getType()), words);
  }
  return words;
}

Term PointerParts::encode(Value value) {
  return toWords(value, [&](unsigned index) {
    if (!analysis.showsAddress(index))
      return false;
    // Anything may be done through an address that the shader hands on.
    auto root = cast<BlockArgument>(analysis.getRoot(index));
    Info info = Info::of(root);
    info.flag("read").flag("escapes");
    if (info.text("access") != "read")
      info.flag("written");
    info.attachTo(root);
    return true;
  });
}

Parts PointerParts::decode(Value value, Term words) {
  const Targets &targets = analysis.get(value);
  // A negative offset has borrowed from the selector.
  Term selector =
      targets.roots.size() > 1
          ? (words[1] + (1 << (offsetBits - 33))) >> (offsetBits - 32)
          : getOnlySelector(value);
  if (getOffsetBits(value) == 32)
    return {selector, words[0]};
  Term address = e.assemble(words, e.getI64Type());
  Term offset = (address << (64 - offsetBits)).shiftSigned(64 - offsetBits);
  if (!targets.has(AddressRoot))
    return {selector, offset};
  Term isTagged = targets.named().empty() ? e.boolean(false)
                                          : (selector >> 16).eq(selectorTag);
  Term other =
      targets.has(NullRoot) ? address.ne(0).resize(32) : e.i32(AddressRoot);
  return {isTagged.select(selector, other), isTagged.select(offset, address)};
}

Term PointerParts::isNull(Value value) {
  Parts pointer = get(value);
  Term result = pointer.selector.eq(NullRoot);
  for (unsigned root : analysis.get(value).nonNull()) {
    // A Metal host may leave a buffer null, where others name it as unbound.
    bool mayBeUnbound =
        options.target == Target::Metal && analysis.isBuffer(root);
    if (root == AddressRoot || mayBeUnbound)
      result =
          result | (pointer.selector.eq(getSelector(root)) &
                    (mayBeUnbound ? table.getAddress(analysis.getRoot(root))
                                  : pointer.offset)
                        .eq(0));
  }
  return result;
}

Term PointerParts::compare(CompareOp op) {
  Value lhs = op->getOperand(0), rhs = op->getOperand(1);
  const Targets &left = analysis.get(lhs), &right = analysis.get(rhs);
  CmpIPredicate predicate = op.getPredicate();
  if (left.nonNull().empty() || right.nonNull().empty())
    return (~isNull(lhs))
        .resize(32)
        .compare(predicate, (~isNull(rhs)).resize(32));

  // Two bindings may be one buffer, which only their addresses tell.
  auto isBuffer = [&](unsigned root) { return analysis.isBuffer(root); };
  Targets both = left;
  both.add(right);
  bool mayAlias = !options.noAlias && llvm::any_of(left.roots, isBuffer) &&
                  llvm::any_of(right.roots, isBuffer) &&
                  llvm::count_if(both.roots, isBuffer) > 1;
  if (both.has(AddressRoot) || (mayAlias && hasAddresses(options))) {
    auto toInteger = [&](Value pointer) {
      return e.assemble(toWords(pointer,
                                [&](unsigned root) {
                                  return isBuffer(root) &&
                                         hasAddresses(options);
                                }),
                        e.getI64Type());
    };
    return toInteger(lhs).compare(predicate, toInteger(rhs));
  }
  // Metal gives two buffers no order. WebGPU rejects bindings that overlap if
  // one is written.
  if (mayAlias && predicate <= CmpIPredicate::ne &&
      left.named().size() + right.named().size() == both.named().size() &&
      !(options.target == Target::WebGPU &&
        llvm::any_of(both.roots,
                     [&](unsigned root) { return analysis.isWritten(root); })))
    refuse("comparing pointers into two buffers needs buffer device addresses, "
           "which this target lacks, or --assume-no-alias");

  // An offset may be negative, and a null has none.
  Parts a = get(lhs), b = get(rhs);
  unsigned bits = std::max(a.offset.bits(), b.offset.bits());
  Term distance = a.selector.eq(NullRoot).select(
      0, a.offset.resize(bits, true) - b.offset.resize(bits, true));
  if (predicate >= CmpIPredicate::ult)
    predicate = CmpIPredicate(int(predicate) - int(CmpIPredicate::ult) +
                              int(CmpIPredicate::slt));
  return a.selector.eq(b.selector)
      .select(distance.compare(predicate, 0),
              a.selector.compare(predicate, b.selector));
}

} // namespace mlir::air
