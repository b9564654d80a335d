// What the patterns of `--alias-raw-words` build accesses of words with.
#ifndef AIRDIALECT_TRANSFORMS_UTILS_MEMORY_WORDBUILDER_H
#define AIRDIALECT_TRANSFORMS_UTILS_MEMORY_WORDBUILDER_H

#include "AirDialect/Analysis/WordLayout.h"
#include "AirDialect/Transforms/Utils/Memory/BufferTable.h"

namespace mlir::air {

/// Builds, before an access by bytes, accesses of the words around it. `at`
/// counts bytes from the start of that access, and `size` is a word's bytes.
class WordBuilder : public Emitter {
public:
  /// Emits the byte offset of the access, so make one only after a match.
  WordBuilder(RewriterBase &rewriter, const WordSite &site, BufferTable &table);
  WordBuilder(const WordBuilder &) = delete;

  /// What accesses of words name as their pointer.
  Value getRoot() const { return root; }
  Type getWordType(unsigned size);
  /// The index of the word that starts at a byte, or of the one that holds it.
  Term getIndex(int at, unsigned size);
  Term getIndexAround(int at, unsigned size);
  /// The bits from the start of the word that holds a byte to that byte.
  Term getShift(unsigned at, unsigned size);

  /// These keep the access's `is_volatile` and `coherent`.
  Term loadWord(Term index, unsigned size, unsigned align);
  void storeWord(Term index, Term word, unsigned align);
  Term atomicOnWord(Combine kind, Term index, Type type, ValueRange inputs);
  /// Swaps `update(old)` into a 32-bit word, again and again until no other
  /// thread has come between. Returns the old word.
  Term updateWord(Term index, function_ref<Term(Term)> update);

private:
  Operation *markOrigin(Operation *access);

  const WordSite &site;
  Value root, position;
};

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_UTILS_MEMORY_WORDBUILDER_H
