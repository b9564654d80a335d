// Whether the options allow cooperative matrices.
#ifndef AIR_DIALECT_TILESUPPORT_H
#define AIR_DIALECT_TILESUPPORT_H

#include "AirDialect/Options.h"

namespace mlir::air {

/// What they need and the options lack, as a noun; empty if nothing.
llvm::StringRef findLackForTiles(const Options &options);

} // namespace mlir::air

#endif // AIR_DIALECT_TILESUPPORT_H
