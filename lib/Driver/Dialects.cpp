#include "AirDialect/Compiler.h"
#include "AirDialect/Dialect.h"
#include "AirDialect/SPIRV/Extras.h"

namespace mlir::air {

void registerDialects(DialectRegistry &registry) {
  registry.insert<AirDialect, arith::ArithDialect, cf::ControlFlowDialect>();
  registerSPIRVExtras(registry);
}

} // namespace mlir::air
