// What the passes just before the conversion can say of an entry.
#ifndef AIR_CONVERSION_PREPARATION_H
#define AIR_CONVERSION_PREPARATION_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// Whether the entry has SIMD-group operations that its target cannot run.
bool needsSimdEmulation(EntryOp entry);

/// Whether `--work-around-drivers` has not run, and would change the entry.
bool needsDriverWorkarounds(EntryOp entry);

/// False while --lower-textures has yet to add what --guard-bounds asked for.
bool hasNoTexturesToGuard(EntryOp entry);

} // namespace mlir::air

#endif // AIR_CONVERSION_PREPARATION_H
