#include "AirDialect/Conversion/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::air {

void buildConversionPipeline(OpPassManager &manager) {
  manager.addPass(createConvertAirToSPIRV());
}

} // namespace mlir::air
