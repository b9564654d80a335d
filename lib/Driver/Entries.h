// --entry, for inputs that are no library.
#ifndef AIR_DRIVER_ENTRIES_H
#define AIR_DRIVER_ENTRIES_H

#include "AirDialect/Compiler.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::air {

/// Makes the entry of this name, or else that of --entry-point, the one that
/// is compiled and reflected. A name that the module lacks is an error.
LogicalResult chooseEntry(ModuleOp module, StringRef name, OutputKind output);

} // namespace mlir::air

#endif // AIR_DRIVER_ENTRIES_H
