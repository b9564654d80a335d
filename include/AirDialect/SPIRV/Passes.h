// The passes on the SPIR-V dialect. Each runs on the builtin module.
#ifndef AIRDIALECT_SPIRV_PASSES_H
#define AIRDIALECT_SPIRV_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::air {

#define GEN_PASS_DECL
#include "AirDialect/SPIRV/Passes.h.inc"

/// On a module: --guard-division came before the lowering, and is still due.
constexpr StringLiteral guardsDivisionAttrName = "air.guards_division";

/// Adds the passes that make a module acceptable to WebGPU.
void buildWebGPUPipeline(OpPassManager &manager);

/// Registers every pass of Passes.td, and the pipeline `fit-webgpu`.
void registerSPIRVPasses();

} // namespace mlir::air

#endif // AIRDIALECT_SPIRV_PASSES_H
