#include "AirDialect/SPIRV/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::air {

#define GEN_PASS_REGISTRATION
#include "AirDialect/SPIRV/Passes.h.inc"

void registerSPIRVPasses() { registerSPIRVGeneratedPasses(); }

} // namespace mlir::air
