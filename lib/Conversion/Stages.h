// Which targets have which of Metal's stages.
#ifndef AIR_CONVERSION_STAGES_H
#define AIR_CONVERSION_STAGES_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// Refuses, by name, a stage or a feature of one that the target cannot say.
LogicalResult checkStage(EntryOp entry, const Options &options);

} // namespace mlir::air

#endif // AIR_CONVERSION_STAGES_H
