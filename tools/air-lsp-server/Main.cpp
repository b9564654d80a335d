// MLIR's language server, with the dialects that air-opt reads.
#include "AirDialect/Compiler.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::air::registerDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
