#ifndef AIR_TRANSFORMS_AIR_KEEPROUNDTRIPS_H
#define AIR_TRANSFORMS_AIR_KEEPROUNDTRIPS_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// Whether `--keep-round-trips` has not run, and would change the entry.
bool needsRoundTripsKept(EntryOp entry);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_AIR_KEEPROUNDTRIPS_H
