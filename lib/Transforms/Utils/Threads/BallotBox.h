// A vote among all threads of a group.
#ifndef AIR_TRANSFORMS_UTILS_THREADS_BALLOTBOX_H
#define AIR_TRANSFORMS_UTILS_THREADS_BALLOTBOX_H

#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

/// One word of threadgroup memory, found at the first vote.
class BallotBox {
public:
  /// `reservedBytes` of threadgroup memory are not to be used.
  explicit BallotBox(uint64_t reservedBytes) : reservedBytes(reservedBytes) {}

  /// Whether any thread says yes. The whole group must reach this place.
  Term vote(Term yes);

private:
  void findWord(Emitter &e);

  uint64_t reservedBytes;
  Value word;
  bool isBorrowed = false;
};

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_THREADS_BALLOTBOX_H
