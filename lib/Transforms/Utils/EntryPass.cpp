#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Dialect/Memory.h"

namespace mlir::air {

InFlightDiagnostic emitNeedsPass(const Pass &pass, Operation *culprit,
                                 StringRef earlier) {
  return emitError(culprit->getLoc())
         << "--" << pass.getArgument() << " needs --" << earlier << " first";
}

LogicalResult requireStructured(const Pass &pass, EntryOp entry) {
  if (entry.getBody().hasOneBlock() && isa<ReturnOp>(entry.front().back()))
    return success();
  return emitNeedsPass(pass, entry, "structurize");
}

static bool isResolved(Operation *op) {
  if (isa<CompareOp, InBoundsOp, ToIntegerOp>(op))
    return false;
  if (auto texture = dyn_cast<TextureOp>(op))
    return isResolved(texture);
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  return !access || (splitResolved(access->getPointer()).first &&
                     !isReference(access->type));
}

LogicalResult requireResolved(const Pass &pass, EntryOp entry) {
  WalkResult result = entry.walk([&](Operation *op) -> WalkResult {
    if (isResolved(op))
      return WalkResult::advance();
    return emitNeedsPass(pass, op, "resolve-pointers");
  });
  return failure(result.wasInterrupted());
}

} // namespace mlir::air
