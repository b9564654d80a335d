// What patterns on loads, stores and atomics share.
#ifndef AIRDIALECT_TRANSFORMS_UTILS_MEMORY_ACCESSES_H
#define AIRDIALECT_TRANSFORMS_UTILS_MEMORY_ACCESSES_H

#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Memory.h"

namespace mlir::air {

/// For a pattern that is added once for each kind of access.
constexpr StringLiteral accessNames[] = {LoadOp::getOperationName(),
                                         StoreOp::getOperationName(),
                                         AtomicOp::getOperationName()};

/// The bytes of `index` elements, in the form whose factor `--alias-raw-words`
/// can divide. With `Emitter::offset` it makes a resolved pointer.
Term scaleIndex(Term index, uint64_t stride);

/// What an op gives that is skipped: zeros and nulls.
Values makeZeroResults(Emitter &e, Operation *op);

/// What an atomic leaves in memory that held `old`.
Term computeStored(AtomicOp op, Term old);

/// Whether an `air.if` around the access keeps it from running when its pointer
/// is null: by a comparison with null, or by a test of its bounds.
bool isGuardedAgainstNull(const MemoryAccess &access);

/// Whether the value is a buffer that `--unbound-buffer` names.
bool isUnboundBuffer(Value value, const Options &options);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_UTILS_MEMORY_ACCESSES_H
