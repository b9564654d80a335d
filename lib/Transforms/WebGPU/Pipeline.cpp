#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::air {

void buildWebGPUResourcePipeline(OpPassManager &manager) {
  // Arrays can only be split once their lengths are numbers.
  manager.addPass(createFoldSpecConstants({.structural = true}));
  manager.addPass(createSplitBindingArrays());
  // Each sampler of an array has a state of its own.
  manager.addPass(createFetchIntegerTextures());
  // Each half of a combined sampler may then need a twin for comparisons.
  manager.addPass(createSplitCombinedSamplers());
  manager.addPass(createSplitDepthResources());
  manager.addPass(createStorageCubesToArrays());
  manager.addPass(createTexturesTo2D());
  // Splitting leaves elements and samplers that nothing uses.
  manager.addPass(createPruneUnusedResources());
  manager.addPass(createSetStorageFormats());
  manager.addPass(createPushConstantsToUniform());
  manager.addPass(createFitResourcesToWebGPU());
  // Only now is it known which buffers are one.
  manager.addPass(createFitAtomicsToWebGPU());
}

void buildWebGPUPipeline(OpPassManager &manager) {
  buildWebGPUResourcePipeline(manager);
  manager.addPass(createExpandNanInfTests());
  manager.addPass(createFlattenInterface());
  manager.addPass(createFitInterfaceToWebGPU());
  manager.addPass(createFitTypesToWebGPU());
  manager.addPass(createDeclareCoordinateTypes());
  // After the passes that compute with integers of any signedness.
  manager.addPass(createFitInstructionsToWebGPU());
  manager.addPass(createHideOverrides());
  // After the passes that make pointers.
  manager.addPass(createFitControlFlowToWebGPU());
  manager.addPass(createCheckForWebGPU());
}

} // namespace mlir::air
