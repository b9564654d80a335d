#include "Transforms/Utils/Memory/WordAccess.h"

namespace mlir::air {

/// `offset / size` from the terms of a sum, or null if they do not divide. A
/// term that may have wrapped must be shifted, which drops its high bits.
static Value divideTerms(Term offset, unsigned size, unsigned depth = 0) {
  Emitter &e = offset.getEmitter();
  if (std::optional<int64_t> constant = matchInteger(offset))
    return *constant % size || !llvm::isInt<28>(*constant)
               ? nullptr
               : Value(offset.like(*constant / size));
  Operation *op = offset.getDefiningOp();
  if (auto product = dyn_cast_or_null<arith::MulIOp>(op);
      product && product.hasNoSignedWrap())
    if (std::optional<int64_t> factor = matchInteger(op->getOperand(1));
        factor && *factor % size == 0)
      return e(op->getOperand(0)) * (*factor / size);
  if (!isa_and_nonnull<arith::AddIOp>(op) || depth > 4)
    return nullptr;
  Value b = divideTerms(e(op->getOperand(1)), size, depth + 1);
  if (!b)
    return nullptr;
  Term lhs = e(op->getOperand(0));
  Value a = divideTerms(lhs, size, depth + 1);
  return (a ? e(a) : lhs.shiftSigned(llvm::Log2_32(size))) + b;
}

namespace {
class Accessor {
public:
  Accessor(Emitter &e, const MemoryAccess &access, const Words &words,
           Term offset, LowBits low)
      : e(e), access(access), words(words), offset(offset), low(low),
        bytes(getBytes(access.type)), unit(words.sizes & -words.sizes) {
    if (auto load = dyn_cast<LoadOp>(access.op))
      isVolatile = load.getIsVolatile(), isCoherent = load.getCoherent();
    if (auto store = dyn_cast<StoreOp>(access.op))
      isVolatile = store.getIsVolatile(), isCoherent = store.getCoherent();
  }

  Term load() {
    if (low.getModulus() < unit)
      return loadFromAnywhere();
    int skipped = low.residue % unit;
    Values parts;
    for (int at = -skipped; at < int(bytes);) {
      unsigned size = pickSize(at);
      parts.push_back(loadWord(offset + at, size, low.getAlignment(at)));
      at += size;
    }
    return e.assemble(parts, access.type, 8 * skipped);
  }

  void store(Term value) {
    for (unsigned at = 0; at < bytes;) {
      unsigned align = low.getAlignment(at), size = pickSize(at);
      if (align >= unit && bytes - at >= unit) {
        e.make<StoreOp>(words.root, index(offset + at, size),
                        e.assemble(value, getType(size), 8 * at), align,
                        isVolatile, isCoherent);
      } else {
        // As much as surely lies in one word.
        unsigned known = std::min(low.getModulus(), unit);
        size = std::min(bytes - at, known - (low.residue + at) % known);
        storePart(e.assemble(value, e.getIntegerType(8 * unit), 8 * at), at,
                  size);
      }
      at += size;
    }
  }

  Term atomic(AtomicOp op) {
    Combine kind = op.getKind();
    Values inputs(op.getInputs());
    if (bytes < 4)
      return updatePart(kind, inputs);
    auto emit = [&](Combine kind, Type type, ValueRange operands) {
      return e.term<AtomicOp>(type, kind, words.root, index(offset, bytes),
                              operands);
    };
    if (!op.getType().isF32())
      return emit(kind, op.getType(), inputs);
    if (words.hasFloatAtomics && kind <= Combine::Sub)
      return emit(Combine::Add, op.getType(),
                  kind == Combine::Sub ? -e(inputs[0]) : e(inputs[0]));
    Type word = e.getI32Type();
    if (kind >= Combine::Load) {
      for (Value &input : inputs)
        input = e(input).asInteger();
      return emit(kind, word, inputs).asF32();
    }
    return e(e.loop(emit(Combine::Load, word, {}),
                    [&](Values &state) {
                      Term expected = e(state[0]);
                      Term updated =
                          e.combine(kind, expected.asF32(), inputs[0]);
                      state[0] = emit(Combine::CompareExchange, word,
                                      {updated.asInteger(), expected});
                      return expected.ne(state[0]);
                    })[0])
        .asF32();
  }

private:
  /// An atomic on part of a word swaps the whole word.
  Term updatePart(Combine kind, ValueRange inputs) {
    Type type = e.getI32Type();
    Term word = index(offset, 4, /*isAligned=*/false);
    Term shift = (offset.resize(32) & 3) << 3;
    auto getPart = [&](Term whole) {
      return (whole >> shift).resize(8 * bytes);
    };
    Term seen =
        e.term<AtomicOp>(type, Combine::Load, words.root, word, ValueRange());
    if (kind == Combine::Load)
      return getPart(seen);
    return getPart(e(e.loop(seen, [&](Values &state) {
      Term expected = e(state[0]), old = getPart(expected);
      Term updated = e.combine(kind, old, inputs[0]);
      if (kind == Combine::CompareExchange)
        updated = old.eq(inputs[1]).select(updated, old);
      Term whole = expected ^ (old ^ updated).resize(32) << shift;
      state[0] = e.term<AtomicOp>(type, Combine::CompareExchange, words.root,
                                  word, ValueRange{whole, expected});
      return expected.ne(state[0]);
    })[0]));
  }

  /// The widest word that fits at this byte of the value, or else the
  /// narrowest.
  unsigned pickSize(int at) const {
    unsigned room = std::min(low.getAlignment(at), llvm::bit_floor(bytes - at));
    return std::max(unit, llvm::bit_floor(words.sizes & (2 * room - 1)));
  }

  Type getType(unsigned size) const {
    if (size == 4 &&
        (words.allFloat || (words.someFloat && access.type.isF32())))
      return e.getF32Type();
    return size <= 4 ? e.getIntegerType(8 * size)
                     : withLanes(e.getI32Type(), size / 4);
  }

  Term index(Term position, unsigned size, bool isAligned = true) const {
    if (words.indexing == Words::ByAddress)
      return isAligned ? position : position & -int64_t(size);
    if (words.indexing == Words::Small && size > 1)
      if (Value divided = divideTerms(position, size))
        return e(divided);
    // A pointer of Metal's may step back from the start of its binding.
    return position.bits() == 64 ? position.shiftSigned(llvm::Log2_32(size))
                                 : position >> llvm::Log2_32(size);
  }

  Term loadWord(Term position, unsigned size, unsigned align) {
    return e.term<LoadOp>(getType(size), words.root,
                          index(position, size, align >= size),
                          std::max(align, size), isVolatile, isCoherent);
  }

  Term getShift(unsigned at) const {
    if (low.getModulus() >= unit)
      return e.constant(e.getIntegerType(8 * unit),
                        (low.residue + at) % unit * 8);
    return (((offset + at).resize(32) & (unit - 1)) << 3).resize(8 * unit);
  }

  Term loadFromAnywhere() {
    Term shift = getShift(0);
    auto word = [&](unsigned at) {
      // No word past the value's last byte is touched.
      return loadWord(offset + std::min(at, bytes - 1), unit, 1).asInteger();
    };
    Term current = word(0);
    if (bytes <= low.getAlignment())
      return e.assemble(current >> shift, access.type);
    Values parts;
    for (unsigned at = 0; at < bytes; at += unit) {
      Term next = word(at + unit);
      // In two steps, as a shift by the whole width is undefined.
      parts.push_back(current >> shift | (next << 1)
                                             << (shift ^ (8 * unit - 1)));
      current = next;
    }
    return e.assemble(parts, access.type);
  }

  /// Stores the low `size` bytes of `bits` inside one word.
  void storePart(Term bits, unsigned at, unsigned size) {
    Term shift = getShift(at), ones = bits.like((1 << 8 * size) - 1);
    Term mask = ones << shift, moved = (bits & ones) << shift;
    Term word = index(offset + at, unit, /*isAligned=*/false);
    if (words.isShared) {
      e.make<AtomicOp>(bits.getType(), Combine::And, words.root, word,
                       ~mask | moved);
      e.make<AtomicOp>(bits.getType(), Combine::Or, words.root, word, moved);
      return;
    }
    Term old = e.term<LoadOp>(bits.getType(), words.root, word, unit);
    e.make<StoreOp>(words.root, word, (old & ~mask) | moved, unit);
  }

  Emitter &e;
  const MemoryAccess &access;
  const Words &words;
  Term offset;
  LowBits low;
  unsigned bytes, unit;
  bool isVolatile = false, isCoherent = false;
};
} // namespace

Value accessWords(Emitter &e, const MemoryAccess &access, const Words &words,
                  Term offset, LowBits low) {
  Accessor accessor(e, access, words, offset, low);
  if (auto atomic = dyn_cast<AtomicOp>(access.op))
    return accessor.atomic(atomic);
  if (access.reads())
    return accessor.load();
  accessor.store(e(cast<StoreOp>(access.op).getValue()));
  return nullptr;
}

} // namespace mlir::air
