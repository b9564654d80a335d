// The passes that a user names.
#ifndef AIR_DRIVER_NAMEDPASSES_H
#define AIR_DRIVER_NAMEDPASSES_H

#include "AirDialect/Compiler.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::air {

/// Adds the passes that are to run on `module`. One that is named by its own
/// flag is preceded by those that it would ask for, with a remark.
llvm::Error addNamedPasses(ArrayRef<NamedPass> passes, ModuleOp module,
                           OpPassManager &manager);

} // namespace mlir::air

#endif // AIR_DRIVER_NAMEDPASSES_H
