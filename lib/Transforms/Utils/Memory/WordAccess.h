// Loads, stores and atomics of any type, made of accesses of whole words.
#ifndef AIR_TRANSFORMS_UTILS_MEMORY_WORDACCESS_H
#define AIR_TRANSFORMS_UTILS_MEMORY_WORDACCESS_H

#include "AirDialect/Analysis/LowBits.h"
#include "Transforms/Air/Steps.h"

namespace mlir::air {

/// A root, seen as arrays of words.
struct Words {
  enum Indexing {
    /// Offsets wrap, so only the whole sum may be shifted.
    Wrapping,
    /// Offsets are small, so their terms may be divided one by one.
    Small,
    ByAddress
  };
  Value root;
  Indexing indexing;
  /// The sum of the word sizes that it has, in bytes.
  unsigned sizes;
  /// Whether other threads may write next to a store.
  bool isShared;
  /// Whether 4-byte words are floats: always, or for a float.
  bool allFloat = false, someFloat = false;
  bool hasFloatAtomics = false;
};

/// Emits the words of an access at `offset`, and returns its result if any.
Value accessWords(Emitter &e, const MemoryAccess &access, const Words &words,
                  Term offset, LowBits low);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_MEMORY_WORDACCESS_H
