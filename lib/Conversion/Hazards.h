#ifndef AIR_CONVERSION_HAZARDS_H
#define AIR_CONVERSION_HAZARDS_H

#include "AirDialect/Dialect/Memory.h"

namespace mlir::air {

/// Whether a read and a write of one buffer could give another result if a
/// driver changed their order. These are all of its accesses, by words.
bool hasHazard(ArrayRef<MemoryAccess> accesses);

} // namespace mlir::air

#endif // AIR_CONVERSION_HAZARDS_H
