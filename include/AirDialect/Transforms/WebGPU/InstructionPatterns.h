// The patterns that replace the instructions and the control flow that WebGPU
// lacks. The description of each pass lists their labels.
#ifndef AIRDIALECT_TRANSFORMS_WEBGPU_INSTRUCTIONPATTERNS_H
#define AIRDIALECT_TRANSFORMS_WEBGPU_INSTRUCTIONPATTERNS_H

#include "AirDialect/Analysis/SPIRV/Switches.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::air {

void populateExpandNanInfTestsPatterns(RewritePatternSet &patterns);
void populateFitInstructionsToWebGPUPatterns(RewritePatternSet &patterns,
                                             bool forWGSL = false);
void populateFitControlFlowToWebGPUPatterns(RewritePatternSet &patterns,
                                            const SwitchAnalysis &switches);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_WEBGPU_INSTRUCTIONPATTERNS_H
