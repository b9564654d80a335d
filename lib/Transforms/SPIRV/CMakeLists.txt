air_library(AirSPIRVTransforms HEADERS MLIR
  SOURCES CheckForWebGPU.cpp Coherence.cpp ExpandNanInfTests.cpp FetchIntegerTextures.cpp
          FitControlFlowToWebGPU.cpp FitInstructionsToWebGPU.cpp FitResourcesToWebGPU.cpp
          FlattenBlocks.cpp FoldSpecConstants.cpp FuseWideAccesses.cpp GuardDivision.cpp
          Integers.cpp Passes.cpp PruneUnusedResources.cpp PushConstantsToUniform.cpp
          Resources.cpp Rewriting.cpp Runs.cpp SetStorageFormats.cpp
          SplitBindingArrays.cpp SplitCombinedSamplers.cpp
          SplitDepthResources.cpp StorageCubesToArrays.cpp WebGPUInterface.cpp WideAccess.cpp
  LINK AirOptions AirSPIRV MLIRPass MLIRTransformUtils
  DEPENDS AirSPIRVPassesIncGen)
