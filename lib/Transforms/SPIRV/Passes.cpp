#include "AirDialect/SPIRV/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::air {

#define GEN_PASS_REGISTRATION
#include "AirDialect/SPIRV/Passes.h.inc"

void buildWebGPUPipeline(OpPassManager &manager) {
  // Arrays can only be split once their lengths are numbers.
  manager.addPass(createFoldSpecConstants({.structural = true}));
  manager.addPass(createFetchIntegerTextures());
  manager.addPass(createSplitBindingArrays());
  // Each half of a combined sampler may then need a twin for comparisons.
  manager.addPass(createSplitCombinedSamplers());
  manager.addPass(createSplitDepthResources());
  manager.addPass(createStorageCubesToArrays());
  // Splitting leaves elements and samplers that nothing uses.
  manager.addPass(createPruneUnusedResources());
  manager.addPass(createSetStorageFormats());
  manager.addPass(createPushConstantsToUniform());
  manager.addPass(createFitResourcesToWebGPU());
  manager.addPass(createExpandNanInfTests());
  manager.addPass(createFitInstructionsToWebGPU());
  manager.addPass(createCheckForWebGPU());
}

void registerSPIRVPasses() {
  registerSPIRVGeneratedPasses();
  static PassPipelineRegistration<> webGPU(
      "fit-webgpu", "The passes that --target=webgpu runs",
      buildWebGPUPipeline);
}

} // namespace mlir::air
