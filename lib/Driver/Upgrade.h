// Brings MLIR text of version 0.1 up to date.
#ifndef AIR_DRIVER_UPGRADE_H
#define AIR_DRIVER_UPGRADE_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::air {

/// Text that parses in `context`: in the generic form, a property of another
/// type would stop the parser. Text that needs no change, or does not parse, is
/// returned as it is.
std::string upgradeProperties(llvm::MemoryBufferRef text, MLIRContext *context);

/// Upgrades a module that was parsed without verification.
LogicalResult upgrade(ModuleOp module);

} // namespace mlir::air

#endif // AIR_DRIVER_UPGRADE_H
