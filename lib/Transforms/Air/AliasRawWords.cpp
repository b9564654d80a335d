// Metal reads any type at any byte of a buffer. SPIR-V has only typed arrays,
// so each root is seen as raw words, and each access is made of those:
//
//   %p = air.offset %a[%at * 1]          %i = %at >> 1
//   %x = air.load %p align 2 : i32  ==>  %low = air.load %a[%i] : i16
//                                        %high = air.load %a[%i + 1] : i16
//                                        %x = %low | %high << 16
//
// `WordLayout` decides which words a root has, and knows how each access lies
// among them. The patterns here are the ways to get from there to the value.
// Where two match, the one that is added with more benefit is the faster.
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Transforms/Air/MemoryPatterns.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Remarks.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"
#include "AirDialect/Transforms/Utils/Memory/WordBuilder.h"

namespace mlir::air {

#define GEN_PASS_DEF_ALIASRAWWORDS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static void explainAlignment(raw_ostream &stream, const WordSite &site) {
  stream << "its offset is known to be " << site.low.residue << " modulo "
         << site.low.getModulus() << ", and the narrowest word there has "
         << site.words->getUnit() << " bytes";
}

static void remarkWords(const WordSite &site, StringRef label,
                        ArrayRef<unsigned> sizes) {
  remarkPassed(site.access.op, label, [&](raw_ostream &stream) {
    stream << (sizes.size() == 1 ? "became a word of " : "became words of ");
    llvm::interleave(sizes, stream, " + ");
    stream << " bytes";
  });
}

namespace {
/// A pattern for an access by bytes.
template <typename Op>
struct WordPattern : OpRewritePattern<Op> {
  using Base = WordPattern;

  WordPattern(MLIRContext *context, const WordLayout &layout,
              BufferTable &table, PatternBenefit benefit = 1)
      : OpRewritePattern<Op>(context, benefit), layout(layout), table(table) {}

  virtual LogicalResult toWords(Op op, const WordSite &site,
                                PatternRewriter &rewriter) const = 0;

  LogicalResult matchAndRewrite(Op op, PatternRewriter &rewriter) const final {
    if (const WordSite *site = layout.find(op))
      return toWords(op, *site, rewriter);
    return rewriter.notifyMatchFailure(op, "it accesses a word already");
  }

  const WordLayout &layout;
  BufferTable &table;
};

//===-- Loads -------------------------------------------------------------===//

/// Loads the widest words that cover the value, and takes its bits from them.
struct LoadCoveringWords : WordPattern<LoadOp> {
  using Base::Base;

  LogicalResult toWords(LoadOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    if (!site.hasKnownStart()) {
      remarkMissed(op, "load-covering-words", [&](raw_ostream &stream) {
        explainAlignment(stream << "it may start anywhere in a word: ", site);
      });
      return rewriter.notifyMatchFailure(op, "it may start anywhere in a word");
    }
    WordBuilder b(rewriter, site, table);
    int skipped = site.low.residue % site.words->getUnit();
    Values words;
    SmallVector<unsigned> sizes;
    for (int at = -skipped; at < int(site.countBytes());) {
      unsigned size = site.pickSize(at);
      words.push_back(
          b.loadWord(b.getIndex(at, size), size, site.low.getAlignment(at)));
      sizes.push_back(size);
      at += size;
    }
    remarkWords(site, "load-covering-words", sizes);
    rewriter.replaceOp(op, b.assemble(words, op.getType(), 8 * skipped));
    return success();
  }
};

/// Loads one word more, and shifts by an amount that is found at run time.
struct LoadShiftedWords : WordPattern<LoadOp> {
  using Base::Base;

  LogicalResult toWords(LoadOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    WordBuilder b(rewriter, site, table);
    unsigned bytes = site.countBytes(), unit = site.words->getUnit();
    remarkPassed(op, "load-shifted-words",
                 "became words of " + Twine(unit) +
                     " bytes, shifted by an amount that is found at run time");
    auto loadAround = [&](unsigned at) {
      // No word past the value's last byte is touched.
      Term index = b.getIndexAround(std::min(at, bytes - 1), unit);
      return b.loadWord(index, unit, unit).asInteger();
    };
    Term shift = b.getShift(0, unit);
    Term current = loadAround(0);
    // An aligned value that is no larger than a word lies inside one.
    if (bytes <= std::min(site.low.getAlignment(), unit)) {
      rewriter.replaceOp(op, b.assemble(current >> shift, op.getType()));
      return success();
    }
    Values words;
    for (unsigned at = 0; at < bytes; at += unit) {
      Term next = loadAround(at + unit);
      // In two steps, as a shift by the whole width is undefined.
      words.push_back(current >> shift | (next << 1)
                                             << (shift ^ (8 * unit - 1)));
      current = next;
    }
    rewriter.replaceOp(op, b.assemble(words, op.getType()));
    return success();
  }
};

//===-- Stores ------------------------------------------------------------===//

/// Bytes of a stored value that go into one word.
struct Piece {
  unsigned at, size;
  bool fillsWord;
};
} // namespace

static SmallVector<Piece> cutIntoPieces(const WordSite &site) {
  unsigned bytes = site.countBytes(), unit = site.words->getUnit();
  // So many bytes surely lie in one word, if they are aligned.
  unsigned grain = std::min(site.low.getModulus(), unit);
  SmallVector<Piece> pieces;
  for (unsigned at = 0; at < bytes; at += pieces.back().size) {
    if (site.low.getAlignment(at) >= unit && bytes - at >= unit)
      pieces.push_back({at, site.pickSize(at), /*fillsWord=*/true});
    else
      pieces.push_back(
          {at, std::min(bytes - at, grain - (site.low.residue + at) % grain),
           /*fillsWord=*/false});
  }
  return pieces;
}

static void storeWholeWord(WordBuilder &b, StoreOp op, const WordSite &site,
                           Piece piece) {
  Term index = b.getIndex(piece.at, piece.size);
  Term word =
      b.assemble(op.getValue(), b.getWordType(piece.size), 8 * piece.at);
  b.storeWord(index, word, site.low.getAlignment(piece.at));
}

/// Stores each piece. For one that does not fill its word, `merge` is to put
/// `bits` in the place of `mask`.
static void
storePieces(WordBuilder &b, StoreOp op, const WordSite &site,
            function_ref<void(Term index, Term mask, Term bits)> merge) {
  unsigned unit = site.words->getUnit();
  for (Piece piece : cutIntoPieces(site)) {
    if (piece.fillsWord) {
      storeWholeWord(b, op, site, piece);
      continue;
    }
    Term rest =
        b.assemble(op.getValue(), b.getIntegerType(8 * unit), 8 * piece.at);
    Term shift = b.getShift(piece.at, unit);
    Term ones = rest.like(llvm::maxUIntN(8 * piece.size));
    Term mask = ones << shift, bits = (rest & ones) << shift;
    merge(b.getIndexAround(piece.at, unit), mask, bits);
  }
}

namespace {
struct DropUnreadStore : WordPattern<StoreOp> {
  using Base::Base;

  LogicalResult toWords(StoreOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    if (!site.words->isUnread)
      return rewriter.notifyMatchFailure(op, "its root may be read");
    remarkPassed(op, "drop-unread-store",
                 "dropped, since nothing reads the variable");
    rewriter.eraseOp(op);
    return success();
  }
};

struct StoreWholeWords : WordPattern<StoreOp> {
  using Base::Base;

  LogicalResult toWords(StoreOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    SmallVector<Piece> pieces = cutIntoPieces(site);
    if (!llvm::all_of(pieces, [](Piece piece) { return piece.fillsWord; })) {
      remarkMissed(op, "store-whole-words", [&](raw_ostream &stream) {
        explainAlignment(stream << "it fills only part of a word: ", site);
      });
      return rewriter.notifyMatchFailure(op, "it fills only part of a word");
    }
    remarkWords(
        site, "store-whole-words",
        llvm::map_to_vector(pieces, [](Piece piece) { return piece.size; }));
    WordBuilder b(rewriter, site, table);
    for (Piece piece : pieces)
      storeWholeWord(b, op, site, piece);
    rewriter.eraseOp(op);
    return success();
  }
};

/// Loads the word around a narrow store, changes it and stores it again.
struct StoreIntoOwnWord : WordPattern<StoreOp> {
  using Base::Base;

  LogicalResult toWords(StoreOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    if (site.words->isShared)
      return rewriter.notifyMatchFailure(op,
                                         "other threads may write the word");
    remarkPassed(op, "store-into-own-word",
                 "loads the word around it, changes that and stores it");
    WordBuilder b(rewriter, site, table);
    unsigned unit = site.words->getUnit();
    storePieces(b, op, site, [&](Term index, Term mask, Term bits) {
      Term old = b.term<LoadOp>(bits.getType(), b.getRoot(), index, unit);
      b.make<StoreOp>(b.getRoot(), index, (old & ~mask) | bits, unit);
    });
    rewriter.eraseOp(op);
    return success();
  }
};

/// Clears and sets the bits of a narrow store with two atomics, so that what
/// other threads store in the same word survives.
struct StoreIntoSharedWord : WordPattern<StoreOp> {
  using Base::Base;

  LogicalResult toWords(StoreOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    if (!site.words->isShared)
      return rewriter.notifyMatchFailure(op, "its memory has no atomics");
    remarkPassed(op, "store-into-shared-word",
                 "clears and sets its bits with two atomics, since other "
                 "threads may write the same word");
    WordBuilder b(rewriter, site, table);
    storePieces(b, op, site, [&](Term index, Term mask, Term bits) {
      b.atomicOnWord(Combine::And, index, bits.getType(), ~mask | bits);
      b.atomicOnWord(Combine::Or, index, bits.getType(), bits);
    });
    rewriter.eraseOp(op);
    return success();
  }
};
} // namespace

//===-- Tiles -------------------------------------------------------------===//

namespace {
/// A tile lies in words of any type, so it only needs the index of its first.
template <typename Op>
struct TileInWords : WordPattern<Op> {
  using WordPattern<Op>::WordPattern;

  LogicalResult toWords(Op op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    WordBuilder b(rewriter, site, this->table);
    unsigned unit = site.words->getUnit();
    Value index = b.getIndex(0, unit);
    rewriter.modifyOpInPlace(op, [&] {
      op.getPointerMutable().assign(b.getRoot());
      op.getWordMutable().assign(index);
      op.setWordType(b.getWordType(unit));
    });
    return success();
  }
};
} // namespace

//===-- Atomics -----------------------------------------------------------===//

/// Whether an atomic only moves its operands, whatever their type.
static bool movesBits(Combine kind) {
  return llvm::is_contained({Combine::Load, Combine::Store, Combine::Exchange,
                             Combine::CompareExchange},
                            kind);
}

namespace {
/// The same atomic on an integer word.
struct AtomicOnWord : WordPattern<AtomicOp> {
  using Base::Base;

  LogicalResult toWords(AtomicOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    unsigned bytes = site.countBytes();
    if (bytes < 4)
      return rewriter.notifyMatchFailure(op, "it is narrower than a word");
    if (op.getType().isF32() && !movesBits(op.getKind()))
      return rewriter.notifyMatchFailure(op, "it computes with floats");
    remarkWords(site, "atomic-on-word", bytes);
    WordBuilder b(rewriter, site, table);
    Values inputs;
    for (Value input : op.getInputs())
      inputs.push_back(b(input).asInteger());
    Term old = b.atomicOnWord(op.getKind(), b.getIndex(0, bytes),
                              b.getIntegerType(8 * bytes), inputs);
    rewriter.replaceOp(op, old.as(op.getType()));
    return success();
  }
};

/// The device's own addition of floats.
struct AtomicFloatAdd : WordPattern<AtomicOp> {
  using Base::Base;

  LogicalResult toWords(AtomicOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    bool subtracts = op.getKind() == Combine::Sub;
    if (!op.getType().isF32() || !(subtracts || op.getKind() == Combine::Add))
      return rewriter.notifyMatchFailure(op, "it does not add floats");
    if (!site.words->hasFloatAtomics) {
      remarkMissed(
          op, "atomic-float-add",
          "its memory has no float atomics with this target and these buffers");
      return rewriter.notifyMatchFailure(op, "its memory has no float atomics");
    }
    remarkPassed(op, "atomic-float-add",
                 "became the device's addition of floats");
    WordBuilder b(rewriter, site, table);
    Term input = b(op.getInputs().front());
    Term addend = subtracts ? -input : input;
    rewriter.replaceOp(op, b.atomicOnWord(Combine::Add, b.getIndex(0, 4),
                                          op.getType(), addend));
    return success();
  }
};

/// Computes with the float, and swaps the result in as an integer.
struct AtomicFloatLoop : WordPattern<AtomicOp> {
  using Base::Base;

  LogicalResult toWords(AtomicOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    if (!op.getType().isF32() || movesBits(op.getKind()))
      return rewriter.notifyMatchFailure(op, "it does not compute with floats");
    remarkPassed(op, "atomic-float-loop",
                 "became a loop that swaps an integer word");
    WordBuilder b(rewriter, site, table);
    Term old = b.updateWord(b.getIndex(0, 4), [&](Term word) {
      return computeStored(op, word.asF32()).asInteger();
    });
    rewriter.replaceOp(op, old.asF32());
    return success();
  }
};

/// An atomic on one or two bytes swaps the whole word around them.
struct AtomicInsideWord : WordPattern<AtomicOp> {
  using Base::Base;

  LogicalResult toWords(AtomicOp op, const WordSite &site,
                        PatternRewriter &rewriter) const override {
    if (site.countBytes() >= 4)
      return rewriter.notifyMatchFailure(op, "it fills a word");
    remarkPassed(op, "atomic-inside-word", "works on the whole word around it");
    WordBuilder b(rewriter, site, table);
    Term index = b.getIndexAround(0, 4), shift = b.getShift(0, 4);
    auto getPart = [&](Term word) {
      return (word >> shift).resize(8 * site.countBytes());
    };
    auto update = [&](Term word) {
      Term old = getPart(word);
      return word ^ (old ^ computeStored(op, old)).resize(32) << shift;
    };
    Term word = op.getKind() == Combine::Load
                    ? b.atomicOnWord(Combine::Load, index, b.getI32Type(), {})
                    : b.updateWord(index, update);
    rewriter.replaceOp(op, getPart(word));
    return success();
  }
};
} // namespace

void populateAliasRawWordsPatterns(RewritePatternSet &patterns,
                                   const WordLayout &layout,
                                   BufferTable &table) {
  MLIRContext *context = patterns.getContext();
  addPattern<LoadCoveringWords>(patterns, "load-covering-words", context,
                                layout, table, /*benefit=*/2);
  addPattern<LoadShiftedWords>(patterns, "load-shifted-words", context, layout,
                               table);
  addPattern<DropUnreadStore>(patterns, "drop-unread-store", context, layout,
                              table, /*benefit=*/3);
  addPattern<StoreWholeWords>(patterns, "store-whole-words", context, layout,
                              table, /*benefit=*/2);
  addPattern<StoreIntoOwnWord>(patterns, "store-into-own-word", context, layout,
                               table);
  addPattern<StoreIntoSharedWord>(patterns, "store-into-shared-word", context,
                                  layout, table);
  addPattern<TileInWords<TileLoadOp>>(patterns, "load-tile-from-words", context,
                                      layout, table);
  addPattern<TileInWords<TileStoreOp>>(patterns, "store-tile-in-words", context,
                                       layout, table);
  addPattern<AtomicOnWord>(patterns, "atomic-on-word", context, layout, table);
  addPattern<AtomicInsideWord>(patterns, "atomic-inside-word", context, layout,
                               table);
  addPattern<AtomicFloatAdd>(patterns, "atomic-float-add", context, layout,
                             table, /*benefit=*/2);
  addPattern<AtomicFloatLoop>(patterns, "atomic-float-loop", context, layout,
                              table);
}

//===-- The pass ----------------------------------------------------------===//

/// Refuses what no pattern could do on this target.
static LogicalResult checkRoot(EntryOp entry, const WordLayout::Root &root,
                               const Options &options) {
  if (root.words.base == Words::Base::Address &&
      !options.has(Feature::BufferAddresses))
    return entry.emitError("buffers=addresses needs buffer device addresses, "
                           "which this target lacks (bufferDeviceAddress)");
  for (const WordSite &site : root.sites) {
    Operation *op = site.access.op;
    if (!isa<AtomicOp>(op) || site.countBytes() != 8)
      continue;
    if (!root.words.isBuffer())
      return emitError(op->getLoc(),
                       "64-bit atomics are only supported on buffers");
    if (!options.has(Feature::Int64Atomics))
      return emitError(op->getLoc(),
                       "64-bit atomics are not supported on this target "
                       "(shaderBufferInt64Atomics)");
  }
  return success();
}

/// Makes a root's declaration say what its words are to be.
static void updateDeclaration(Value value, const WordLayout::Root &root) {
  recordUsage(value, root);
  if (std::optional<Words::Packing> packing = root.words.packing) {
    auto variable = value.getDefiningOp<VariableOp>();
    variable.setSize(llvm::divideCeil(variable.getSize(), packing->stride) *
                     packing->used);
  }
}

/// A root's words and bytes cannot be mixed, so a pattern that is switched off
/// must have another in its place.
static LogicalResult checkAllWords(EntryOp entry) {
  WalkResult result = entry.walk([](Operation *op) -> WalkResult {
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    if (!access || access->word)
      return WalkResult::advance();
    return emitError(op->getLoc(),
                     "no pattern of --alias-raw-words is left for this ")
           << op->getName().getStringRef();
  });
  return failure(result.wasInterrupted());
}

static void remarkLeftAlone(EntryOp entry) {
  for (Operation *op : listOps(entry))
    if (std::optional<MemoryAccess> access = MemoryAccess::of(op);
        access && access->word)
      remarkMissed(op, "already-a-word",
                   "left, since it accesses a word already");
}

namespace {
struct AliasRawWords : EntryPass<impl::AliasRawWordsBase<AliasRawWords>> {
  using EntryPass::EntryPass;

  void runOnOperation() override {
    if (!buffers.empty() && failed(recordStrategy()))
      return signalPassFailure();
    EntryPass::runOnOperation();
  }

  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireResolved(*this, entry)))
      return failure();
    if (Options::of(entry).guestAddresses &&
        !entry.has(Guarantee::TranslatedAddresses))
      return emitNeedsPass(*this, entry, "translate-guest-addresses");
    if (areRemarksOn(entry))
      remarkLeftAlone(entry);
    const auto &layout = getChildAnalysis<WordLayout, EntryOp>(entry);
    if (failed(rewrite(entry, layout)))
      return failure();
    // Patterns read the buffer table by bytes, like any other buffer.
    if (layout.readsTable() && failed(rewrite(entry, WordLayout(entry))))
      return failure();
    if (failed(checkAllWords(entry)))
      return failure();
    removeDeadCode(entry);
    return success();
  }

  LogicalResult rewrite(EntryOp entry, const WordLayout &layout) {
    Options options = Options::of(entry);
    for (const auto &[value, root] : layout.getRoots()) {
      if (failed(checkRoot(entry, root, options)))
        return failure();
      updateDeclaration(value, root);
    }
    BufferTable table(entry);
    RewritePatternSet patterns(&getContext());
    populateAliasRawWordsPatterns(patterns, layout, table);
    applyPatterns(*this, entry, std::move(patterns));
    return success();
  }

  /// The layout and the passes after this one read `buffers` from the module.
  LogicalResult recordStrategy() {
    ModuleOp module = getOperation();
    Options given;
    if (llvm::Error error = given.set("buffers=" + buffers))
      return emitError(module.getLoc(), toString(std::move(error)));
    // The bounds tests of a descriptor are too weak for an address.
    if (given.buffers == Buffers::Addresses &&
        Options::of(module).buffers != Buffers::Addresses)
      for (EntryOp entry : module.getOps<EntryOp>())
        if (entry.has(Guarantee::GuardedMemory))
          return emitError(entry.getLoc(),
                           "a guarded entry needs --buffers=addresses before "
                           "--resolve-pointers");
    given.addTo(module);
    return success();
  }
};
} // namespace

} // namespace mlir::air
