// MLIR as text, which reads back as what was printed.
#ifndef AIR_DRIVER_IRTEXT_H
#define AIR_DRIVER_IRTEXT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir {
class ParserConfig;
} // namespace mlir

namespace mlir::air {

/// Marks the module as one of this release's format.
void setFormatVersion(ModuleOp module);

/// Reads text or bytecode of this format or an earlier one. Returns null after
/// a diagnostic.
OwningOpRef<ModuleOp> parseIR(llvm::MemoryBufferRef buffer,
                              const ParserConfig &config);

/// Upstream's syntax loses some ops, such as a switch with a negative 64-bit
/// case. A module that has one is printed in the generic form.
FailureOr<std::string> printIR(ModuleOp module);
/// Bytecode holds most types and attributes as text, so it is read back too.
FailureOr<std::string> writeBytecode(ModuleOp module);

} // namespace mlir::air

#endif // AIR_DRIVER_IRTEXT_H
