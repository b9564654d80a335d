#include "AirDialect/Passes.h"

#include "mlir/Transforms/Passes.h"

#include <mutex>

namespace mlir::air {

#define GEN_PASS_REGISTRATION
#include "AirDialect/Conversion/Passes.h.inc"
#define GEN_PASS_REGISTRATION
#include "AirDialect/Transforms/Air/Passes.h.inc"
#define GEN_PASS_REGISTRATION
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"
#define GEN_PASS_REGISTRATION
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"
#define GEN_PASS_REGISTRATION
#include "AirDialect/Transforms/MSL/Passes.h.inc"
#define GEN_PASS_REGISTRATION
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

void buildLowerAirPipeline(OpPassManager &manager,
                           const LowerAirOptions &options) {
  if (!options.buffers.empty())
    manager.addPass(createSetOptions({{"buffers=" + options.buffers}}));
  // First, while the graph still says where lanes meet.
  manager.addPass(createStructurize());
  manager.addPass(createPairBarriers());
  // Before passes add loops of their own, which all end.
  manager.addPass(createLimitLoops());
  manager.addPass(createGatherMeshOutputs());
  manager.addPass(createSpecializeCalls());
  // Before guards hide the loads of handles in ifs.
  manager.addPass(createLiftEmbeddedResources());
  manager.addPass(createNullUnboundBuffers());
  manager.addPass(createOutlineAccesses());
  if (options.neutralizeNullChains)
    manager.addPass(createNeutralizeNullChains());
  if (options.guardBounds)
    manager.addPass(createGuardBounds());
  manager.addPass(createResolvePointers());
  // Only now is it known where a generic pointer leads.
  if (options.lowerPrivateAtomics)
    manager.addPass(createLowerPrivateAtomics());
  manager.addPass(createTranslateGuestAddresses());
  manager.addPass(createLiftConstantData());
  manager.addPass(createLowerTextures());
  manager.addPass(createDeferDiscards());
  manager.addPass(createInterlockAccesses());
  manager.addPass(createJoinMatrices());
  manager.addPass(createStageTiles());
  manager.addPass(createExpandMatrices());
  manager.addPass(createKeepLockstep());
  // These add accesses of threadgroup memory, and need to see those there are.
  manager.addPass(createEmulateSimdGroups({/*ifNeeded=*/true}));
  if (options.convergeBarriers)
    manager.addPass(createConvergeBarriers());
  manager.addPass(createShareBindings());
  manager.addPass(createUseDeclaredTypes());
  manager.addPass(createAliasRawWords());
  manager.addPass(createOutlineMath());
  manager.addPass(createExpandMath());
  manager.addPass(createKeepRoundTrips());
  // Last, since the passes above compute with any type.
  manager.addPass(createLegalizeTypes());
  manager.addPass(createLimitDriverInlining());
  manager.addPass(createFindCountedLoops());
  buildConversionPipeline(manager);
  manager.addPass(createSetStorageFormats());
  if (options.guardDivision)
    manager.addPass(createGuardDivision());
  if (options.fuseWideStores)
    manager.addPass(createFuseWideStores());
}

void registerPasses() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerAirPasses();
    registerConversionPasses();
    registerSPIRVPasses();
    registerWebGPUPasses();
    registerMSLPasses();
    registerWGSLPasses();
    registerPass([] { return createStripDebugInfoPass(); });
    registerPass([] { return createPrintOpStatsPass(); });
    PassPipelineRegistration<LowerAirOptions>(
        "lower-air", "Lower the air dialect to the SPIR-V dialect",
        buildLowerAirPipeline);
    PassPipelineRegistration<>("fit-webgpu",
                               "The passes that --target=webgpu runs",
                               buildWebGPUPipeline);
    PassPipelineRegistration<>(
        "fit-wgsl", "The passes that --emit=wgsl runs",
        [](OpPassManager &manager) {
          manager.addPass(createSetOptions({{"target=webgpu", "wgsl"}}));
          buildWGSLPipeline(manager);
        });
  });
}

} // namespace mlir::air
