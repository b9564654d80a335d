// Makes every thread of the group run the regions around certain ops.
#ifndef AIR_TRANSFORMS_UTILS_THREADS_MASKING_H
#define AIR_TRANSFORMS_UTILS_THREADS_MASKING_H

#include "Transforms/Air/Steps.h"

namespace mlir::air {

/// The ops that give every thread of the group the same results, and that all
/// may run; and the ifs and loops whose condition is the same for all.
DenseSet<Operation *> findUniformOps(EntryOp entry);

/// Rewrites a structured entry so that the whole group reaches each of the
/// `collective` ops, and calls `lower` on each with whether this thread would
/// have. `reservedBytes` of threadgroup memory are not for votes.
void runCollectively(Emitter &e, ArrayRef<Operation *> collective,
                     uint64_t reservedBytes,
                     function_ref<void(Operation *, Term)> lower);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_THREADS_MASKING_H
