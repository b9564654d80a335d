// What a module asks of the device beyond its instructions.
#ifndef AIRDIALECT_CONVERSION_MODULE_EXECUTIONMODES_H
#define AIRDIALECT_CONVERSION_MODULE_EXECUTIONMODES_H

#include "AirDialect/Conversion/Module/StageInterface.h"

namespace mlir::air {

/// Whether the op is float arithmetic that must round each step, and keep
/// infinities and NaNs.
bool isExact(Operation *op, const Options &options);

/// Declares the execution modes, and records in reflection the math mode, the
/// subgroup size and the features that no capability of SPIR-V implies.
LogicalResult declareExecutionModes(ModuleBuilder &module,
                                    const StageInterface &interface,
                                    ArrayRef<Operation *> ops);

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_MODULE_EXECUTIONMODES_H
