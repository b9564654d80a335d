// SPIRV-Cross writes a value where it is used. For a load, or a call that takes
// values from other lanes, that is only right if nothing lies in between.
#include "Target/SPIRV/Writer.h"

namespace mlir::air {

/// How many ops an expression is followed through.
constexpr unsigned maxDistance = 32;

static bool onlyReads(Operation *op) {
  return isa<spirv::LoadOp>(op) ||
         (!op->getNumRegions() && isMemoryEffectFree(op));
}

bool canMoveToUse(Operation *op) {
  if (op->getNumResults() != 1)
    return false;
  Operation *last = op;
  Operation *next = op->getNextNode();
  for (unsigned distance = 0; next && distance < maxDistance;
       ++distance, next = next->getNextNode()) {
    if (!last->hasOneUse())
      return false;
    if (next != *last->user_begin()) {
      if (!onlyReads(next))
        return false;
      continue;
    }
    if (isa<spirv::StoreOp, spirv::BranchOp, spirv::ReturnValueOp>(next))
      return true;
    // These may skip an operand, and with it lanes.
    if (!onlyReads(next) || next->getNumResults() != 1 ||
        (!isa<spirv::LoadOp>(op) &&
         isa<spirv::SelectOp, spirv::LogicalAndOp, spirv::LogicalOrOp>(next)))
      return false;
    last = next;
  }
  return false;
}

} // namespace mlir::air
