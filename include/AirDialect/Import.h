// From AIR to the air dialect.
#ifndef AIRDIALECT_IMPORT_H
#define AIRDIALECT_IMPORT_H

#include "AirDialect/Options.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/JSON.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::air {

/// Imports one entry, changing `module` on the way. Returns null after a
/// diagnostic if the entry is refused.
OwningOpRef<ModuleOp> importEntry(llvm::Module &module, StringRef name,
                                  const Options &options, MLIRContext *context);

/// What the metadata says of an entry, as `--info=json` prints it.
llvm::Expected<llvm::json::Object>
describeEntry(llvm::Module &module, StringRef name, MLIRContext *context);

} // namespace mlir::air

#endif // AIRDIALECT_IMPORT_H
