// Makes every thread of the group run the regions around certain ops.
#ifndef AIR_TRANSFORMS_UTILS_THREADS_MASKING_H
#define AIR_TRANSFORMS_UTILS_THREADS_MASKING_H

#include "AirDialect/Analysis/Uniformity.h"
#include "AirDialect/Dialect/Emitter.h"

namespace mlir::air {

struct MaskingRequest {
  /// The ops that the whole group must reach together.
  ArrayRef<Operation *> collective;
  /// Only asked if an if or a loop holds one of those.
  function_ref<const UniformityAnalysis &()> getUniformity;
  /// Called on each of those, with whether this thread would have run it. The
  /// emitter is before the op, which must stay.
  function_ref<void(Operation *, Term active)> applyMask = nullptr;
  /// Threadgroup memory that the caller needs, and that votes must leave free.
  uint64_t reservedBytes = 0;
};

/// The entry must be structured.
void runCollectively(EntryOp entry, const MaskingRequest &request);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_THREADS_MASKING_H
