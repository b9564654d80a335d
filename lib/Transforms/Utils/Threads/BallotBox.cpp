// All threads clear a word, those that say yes set it, and all read it:
//
//   barrier;  word = 0;  barrier;  if (yes) word = 1;  barrier;  any = word
//
// If threadgroup memory is full, the word is borrowed from a variable of the
// shader, saved before the vote and put back after it.
#include "Transforms/Utils/Threads/BallotBox.h"
#include "AirDialect/Dialect/Memory.h"

namespace mlir::air {

constexpr unsigned wordBytes = 4;

void BallotBox::findWord(Emitter &e) {
  unsigned granule = getThreadgroupGranule(e.entry);
  if (getStaticThreadgroupBytes(e.entry, granule) + reservedBytes +
          std::max(wordBytes, granule) >
      Options::of(e.entry).maxThreadgroupMemory)
    for (VariableOp variable : e.entry.getBody().getOps<VariableOp>())
      if (getSpace(variable) == Space::Threadgroup &&
          variable.getSize() >= wordBytes && !variable.getPerThread() &&
          !variable.getPayload())
        word = variable;
  isBorrowed = bool(word);
  if (!isBorrowed)
    word = e.variable(Space::Threadgroup, wordBytes);
}

Term BallotBox::vote(Term yes) {
  Emitter &e = yes.getEmitter();
  if (!word)
    findWord(e);
  auto barrier = [&] { e.make<BarrierOp>(Scope::Threadgroup, Memories::None); };
  auto read = [&] { return e.load(e.getI32Type(), word, wordBytes); };
  Value saved;
  barrier();
  if (isBorrowed) {
    saved = read();
    barrier();
  }
  e.store(e.i32(0), word, wordBytes);
  barrier();
  e.when(yes, [&] { e.store(e.i32(1), word, wordBytes); });
  barrier();
  Term any = read().ne(0);
  if (isBorrowed) {
    barrier();
    e.store(saved, word, wordBytes);
    barrier();
  }
  return any;
}

} // namespace mlir::air
