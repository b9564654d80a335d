#include "AirDialect/Transforms/Utils/Memory/WordBuilder.h"
#include "AirDialect/Dialect/Interface.h"

namespace mlir::air {

/// How many sums deep `divideTerms` looks.
constexpr unsigned maxDepth = 4;

/// `offset / size` from the terms of a sum, or null if they do not divide:
/// `(i * 8 + 12) / 4` is `i * 2 + 3`. A term that may have wrapped must be
/// shifted, which drops its high bits.
static Value divideTerms(Term offset, unsigned size, unsigned depth = 0) {
  Emitter &e = offset.getEmitter();
  if (std::optional<int64_t> constant = matchInteger(offset)) {
    if (*constant % size || !llvm::isInt<28>(*constant))
      return nullptr;
    return offset.like(*constant / size);
  }
  if (auto product = offset.getDefiningOp<arith::MulIOp>();
      product && product.hasNoSignedWrap())
    if (std::optional<int64_t> factor = matchInteger(product.getRhs());
        factor && *factor % size == 0)
      return e(product.getLhs()) * (*factor / size);

  auto sum = offset.getDefiningOp<arith::AddIOp>();
  if (!sum || depth > maxDepth)
    return nullptr;
  Value rhs = divideTerms(e(sum.getRhs()), size, depth + 1);
  if (!rhs)
    return nullptr;
  Value lhs = divideTerms(e(sum.getLhs()), size, depth + 1);
  if (!lhs)
    lhs = e(sum.getLhs()).shiftSigned(llvm::Log2_32(size));
  return e(lhs) + rhs;
}

static unsigned getOffsetBits(const Words &words, Value offset) {
  if (words.indexing == Words::Indexing::ByAddress)
    return 64;
  bool isNear = !offset || llvm::isUInt<31>(matchInteger(offset).value_or(-1));
  return words.reachesFar && !isNear ? 64 : 32;
}

WordBuilder::WordBuilder(RewriterBase &rewriter, const WordSite &site,
                         BufferTable &table)
    : Emitter(rewriter, site.access.op), site(site) {
  Emitter &e = *this;
  const Words &words = *site.words;
  auto [start, given] = splitResolved(site.access.getPointer());
  Term bytes = (given ? e(given) : i32(0))
                   .resize(getOffsetBits(words, given), /*isSigned=*/true);
  if (std::optional<Words::Packing> packing = words.packing)
    bytes = (bytes >> llvm::Log2_32(packing->stride)) * packing->used +
            site.low.residue % packing->stride;

  // A driver joins these words into one store only if it sees their alignment.
  if (getSpace(start) == Space::Threadgroup && isa<StoreOp>(site.access.op) &&
      getBytes(site.access.type) >= widestWordBytes &&
      site.low.getAlignment() >= widestWordBytes && !words.packing &&
      !matchInteger(bytes))
    bytes = bytes & -int64_t(widestWordBytes);

  root = start;
  switch (words.base) {
  case Words::Base::None:
    position = bytes;
    break;
  case Words::Base::Offset:
    position = table.getBaseOffset(e, start) + bytes;
    break;
  case Words::Base::Address:
    position = table.getAlignedAddress(e, start) + bytes;
    root = make<AddressZeroOp>(start.getType());
    break;
  }
}

Type WordBuilder::getWordType(unsigned size) {
  if (size > 4)
    return withLanes(getI32Type(), size / 4);
  if (site.words->narrowFloat)
    return site.words->narrowFloat;
  bool isFloat = site.words->allFloat ||
                 (site.words->someFloat && site.access.type.isF32());
  return size == 4 && isFloat ? Type(getF32Type()) : getIntegerType(8 * size);
}

Term WordBuilder::getIndex(int at, unsigned size) {
  Term bytes = (*this)(position) + at;
  switch (site.words->indexing) {
  case Words::Indexing::ByAddress:
    return bytes;
  case Words::Indexing::Small:
    if (Value divided = size > 1 ? divideTerms(bytes, size) : nullptr)
      return (*this)(divided);
    // As for its other words, so that a driver sees that they are neighbours.
    if (size > 1 && getBytes(site.access.type) > size)
      return bytes.shiftSigned(llvm::Log2_32(size));
    break;
  case Words::Indexing::Wrapping:
    break;
  }
  // A pointer of Metal's may step back from the start of its binding.
  return bytes.bits() == 64 ? bytes.shiftSigned(llvm::Log2_32(size))
                            : bytes >> llvm::Log2_32(size);
}

Term WordBuilder::getIndexAround(int at, unsigned size) {
  Term index = getIndex(at, size);
  // A shift has rounded down already, and an address has not.
  return site.words->indexing == Words::Indexing::ByAddress
             ? index & -int64_t(size)
             : index;
}

Term WordBuilder::getShift(unsigned at, unsigned size) {
  if (site.low.getModulus() >= size)
    return constant(getIntegerType(8 * size),
                    (site.low.residue + at) % size * 8);
  Term byte = ((*this)(position) + at).resize(32) & (size - 1);
  return (byte << 3).resize(8 * size);
}

static bool isCoherent(Operation *access) {
  if (auto load = dyn_cast<LoadOp>(access))
    return load.getCoherent();
  auto store = dyn_cast<StoreOp>(access);
  return store && store.getCoherent();
}

Operation *WordBuilder::markOrigin(Operation *access) {
  Value start = splitResolved(site.access.getPointer()).first;
  if (start != root && isUnaliased(start))
    access->setDiscardableAttr(
        originAttrName,
        getI32IntegerAttr(cast<BlockArgument>(start).getArgNumber()));
  return access;
}

Term WordBuilder::loadWord(Term index, unsigned size, unsigned align) {
  return (*this)(markOrigin(make<LoadOp>(getWordType(size), root, index, align,
                                         site.access.isVolatile(),
                                         isCoherent(site.access.op)))
                     ->getResult(0));
}

void WordBuilder::storeWord(Term index, Term word, unsigned align) {
  markOrigin(make<StoreOp>(root, index, word, align, site.access.isVolatile(),
                           isCoherent(site.access.op)));
}

Term WordBuilder::atomicOnWord(Combine kind, Term index, Type type,
                               ValueRange inputs) {
  return term<AtomicOp>(type, kind, root, index, inputs);
}

Term WordBuilder::updateWord(Term index, function_ref<Term(Term)> update) {
  Type type = getI32Type();
  Term first = atomicOnWord(Combine::Load, index, type, {});
  return (*this)(loop(first, [&](Values &seen) {
    Term expected = (*this)(seen[0]);
    Term updated = update(expected);
    seen[0] = atomicOnWord(Combine::CompareExchange, index, type,
                           {updated, expected});
    return expected.ne(seen[0]);
  })[0]);
}

} // namespace mlir::air
