// The passes that WGSL needs beyond those of WebGPU.
#ifndef AIRDIALECT_TRANSFORMS_WGSL_PASSES_H
#define AIRDIALECT_TRANSFORMS_WGSL_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::air {

#define GEN_PASS_DECL
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

/// Adds the passes after which `writeWGSL` has only to print. The module needs
/// the option `wgsl`.
void buildWGSLPipeline(OpPassManager &manager);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_WGSL_PASSES_H
