#include "AirDialect/Transforms/WGSL/Passes.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::air {

void buildWGSLPipeline(OpPassManager &manager) {
  manager.addPass(createKeepOneEntry());
  manager.addPass(createSpillWorkgroupMemory());
  buildWebGPUResourcePipeline(manager);
  manager.addPass(createFlattenInterface());
  manager.addPass(createFitInterfaceToWebGPU());
  // It tests for NaN, which the next one expands.
  manager.addPass(createFitInstructionsToWGSL());
  manager.addPass(createExpandNanInfTests());
  manager.addPass(createFitInstructionsToWebGPU());
  manager.addPass(createFitControlFlowToWebGPU());
  manager.addPass(createCheckForWebGPU());
  // These need the instructions and the control flow that are printed.
  manager.addPass(createEndLoopsAfterKill());
  manager.addPass(createHideConstants());
  manager.addPass(createMakeBarriersUniform());
  manager.addPass(createCheckForWGSL());
}

} // namespace mlir::air
