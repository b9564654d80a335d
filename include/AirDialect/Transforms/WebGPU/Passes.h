// The passes that fit SPIR-V to WebGPU.
#ifndef AIRDIALECT_TRANSFORMS_WEBGPU_PASSES_H
#define AIRDIALECT_TRANSFORMS_WEBGPU_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::air {

#define GEN_PASS_DECL
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// Adds the passes that give resources the bindings and types of WebGPU.
void buildWebGPUResourcePipeline(OpPassManager &manager);
/// Adds the passes that make a module acceptable to WebGPU.
void buildWebGPUPipeline(OpPassManager &manager);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_WEBGPU_PASSES_H
