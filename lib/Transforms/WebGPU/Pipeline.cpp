#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::air {

void buildWebGPUPipeline(OpPassManager &manager) {
  // Arrays can only be split once their lengths are numbers.
  manager.addPass(createFoldSpecConstants({.structural = true}));
  manager.addPass(createSplitBindingArrays());
  // Each sampler of an array has a state of its own.
  manager.addPass(createFetchIntegerTextures());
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
  manager.addPass(createFitInterfaceToWebGPU());
  manager.addPass(createFitTypesToWebGPU());
  manager.addPass(createDeclareCoordinateTypes());
  // After the passes that compute with integers of any signedness.
  manager.addPass(createFitInstructionsToWebGPU());
  // After the passes that make pointers.
  manager.addPass(createFitControlFlowToWebGPU());
  manager.addPass(createCheckForWebGPU());
}

} // namespace mlir::air
