#include "AirDialect/Conversion/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::air {

void buildConversionPipeline(OpPassManager &manager) {
  manager.addPass(createExpandBuiltins());
  // Last, since any pass may make an op that a driver gets wrong.
  manager.addPass(createWorkAroundDrivers());
  manager.addPass(createConvertAirToSPIRV());
}

} // namespace mlir::air
