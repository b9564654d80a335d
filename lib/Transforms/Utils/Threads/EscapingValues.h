// Restores dominance after code has been moved into ifs and loops.
#ifndef AIR_TRANSFORMS_UTILS_THREADS_ESCAPINGVALUES_H
#define AIR_TRANSFORMS_UTILS_THREADS_ESCAPINGVALUES_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// Gives ifs and loops a result for each of their values that is used after
/// them. The entry must have one block.
void exportEscapingValues(EntryOp entry);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_THREADS_ESCAPINGVALUES_H
