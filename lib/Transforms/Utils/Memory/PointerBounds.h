// Bounds tests of resolved pointers, and loads that are safe in a branch that
// is not taken. Drivers run short branches for all threads and drop the
// results.
#ifndef AIR_TRANSFORMS_UTILS_MEMORY_POINTERBOUNDS_H
#define AIR_TRANSFORMS_UTILS_MEMORY_POINTERBOUNDS_H

#include "Transforms/Utils/Memory/PointerParts.h"

namespace mlir::air {

class PointerBounds {
public:
  explicit PointerBounds(PointerParts &parts) : parts(parts), e(parts.e) {}

  /// The value of the op. Loads in the ifs that it decides are remembered.
  Term test(InBoundsOp op);
  /// The offset of an access for each root that it can reach.
  Values getOffsets(Operation *access);

private:
  Term getLength(unsigned root);
  Term isInside(InBoundsOp op, unsigned root, Term offset);
  Term confine(Term offset, Term isInside, unsigned root, unsigned bytes);
  Term getNowhere();

  PointerParts &parts;
  Emitter &e;
  /// By the if and the pointer: offsets that are inside whatever the test says.
  DenseMap<std::pair<Operation *, Value>, Values> confined;
};

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_MEMORY_POINTERBOUNDS_H
