// The arrays of words that `--alias-raw-words` sees each buffer and variable
// as.
// `--print-word-layout` shows them.
#ifndef AIRDIALECT_ANALYSIS_WORDLAYOUT_H
#define AIRDIALECT_ANALYSIS_WORDLAYOUT_H

#include "AirDialect/Analysis/LowBits.h"
#include "AirDialect/Dialect/Memory.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::air {

/// A root, seen as arrays of words.
struct Words {
  /// How a byte offset becomes the index of a word.
  enum class Indexing {
    /// Offsets wrap, so only the whole sum may be shifted.
    Wrapping,
    /// Offsets are small, so their terms may be divided one by one.
    Small,
    /// The index is the device address.
    ByAddress
  };
  /// What the buffer table adds to each offset.
  enum class Base { None, Offset, Address };
  /// The first `used` bytes of every `stride`, which are all that is kept.
  struct Packing {
    unsigned stride, used;
  };

  /// Whether it is no variable and no threadgroup buffer.
  bool isBuffer() const { return indexing != Indexing::Small; }
  /// The bytes of the narrowest word.
  unsigned getUnit() const { return sizes & -sizes; }

  /// The word sizes in bytes, which are powers of two, as one bit each.
  unsigned sizes = 4;
  Indexing indexing = Indexing::Wrapping;
  Base base = Base::None;
  std::optional<Packing> packing;
  /// Whether other threads may write next to a store.
  bool isShared = false;
  /// Whether 4-byte words are floats: always, or for an access of a float.
  bool allFloat = false, someFloat = false;
  /// The type of 2-byte words, if they are floats.
  Type narrowFloat;
  bool hasFloatAtomics = false;
  /// Whether offsets may pass 32 bits, although they are no addresses.
  bool reachesFar = false;
  /// Whether it is bound as a uniform buffer.
  bool isUniform = false;
  /// Whether it is a variable that nothing reads.
  bool isUnread = false;
};

/// An access by bytes, and how it lies among the words of its root.
struct WordSite {
  unsigned countBytes() const { return getBytes(access.type); }
  /// Whether it is known at which byte of a word the access starts.
  bool hasKnownStart() const { return low.getModulus() >= words->getUnit(); }
  /// The widest word that fits at this byte of the value, or else the
  /// narrowest.
  unsigned pickSize(int at) const;

  MemoryAccess access;
  /// Of its offset: what is declared or what is proven, whichever says more.
  LowBits low;
  const Words *words = nullptr;
};

/// An MLIR analysis of an entry whose pointers are resolved.
class WordLayout {
public:
  struct Root {
    Words words;
    SmallVector<WordSite, 0> sites;
  };

  explicit WordLayout(EntryOp entry);
  WordLayout(const WordLayout &) = delete;

  /// Null unless the op is an access by bytes.
  const WordSite *find(Operation *op) const { return sites.lookup(op); }
  /// Those that are accessed by bytes, in the order of their first access.
  const llvm::MapVector<Value, Root> &getRoots() const { return roots; }
  /// Whether any of them needs the buffer table.
  bool readsTable() const;

private:
  llvm::MapVector<Value, Root> roots;
  DenseMap<Operation *, const WordSite *> sites;
};

/// Notes on a buffer argument what the accesses do with it, which can no longer
/// be seen once they go by address. Any other root is left alone.
void recordUsage(Value value, const WordLayout::Root &root);

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_WORDLAYOUT_H
