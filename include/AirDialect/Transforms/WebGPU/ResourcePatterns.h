// The patterns that give resources and the stage's interface the forms of
// WebGPU. The description of each pass lists their labels.
#ifndef AIRDIALECT_TRANSFORMS_WEBGPU_RESOURCEPATTERNS_H
#define AIRDIALECT_TRANSFORMS_WEBGPU_RESOURCEPATTERNS_H

#include "AirDialect/Transforms/WebGPU/Resources.h"

namespace mlir::air {

// These are for `Resources::applyPatterns`.
void populateSplitBindingArraysPatterns(RewritePatternSet &patterns,
                                        Resources &resources);
void populateFetchIntegerTexturesPatterns(RewritePatternSet &patterns,
                                          Resources &resources);
void populateSplitCombinedSamplersPatterns(RewritePatternSet &patterns,
                                           Resources &resources);
void populateSplitDepthResourcesPatterns(RewritePatternSet &patterns,
                                         Resources &resources);
void populateStorageCubesToArraysPatterns(RewritePatternSet &patterns,
                                          Resources &resources);
void populateTexturesTo2DPatterns(RewritePatternSet &patterns,
                                  Resources &resources);
void populatePruneUnusedResourcesPatterns(RewritePatternSet &patterns,
                                          Resources &resources);
void populateSetStorageFormatsPatterns(RewritePatternSet &patterns,
                                       Resources &resources);
void populatePushConstantsToUniformPatterns(RewritePatternSet &patterns,
                                            Resources &resources);
void populateFitResourcesToWebGPUPatterns(RewritePatternSet &patterns,
                                          Resources &resources);

/// These are for the ops at the top of `module`.
void populateFitInterfaceToWebGPUPatterns(RewritePatternSet &patterns,
                                          spirv::ModuleOp module);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_WEBGPU_RESOURCEPATTERNS_H
