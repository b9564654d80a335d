// The passes on the SPIR-V dialect.
#ifndef AIRDIALECT_TRANSFORMS_SPIRV_PASSES_H
#define AIRDIALECT_TRANSFORMS_SPIRV_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::air {

#define GEN_PASS_DECL
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

/// On a module: --guard-division came before the lowering, and is still due.
constexpr StringLiteral guardsDivisionAttrName = "air.guards_division";

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_SPIRV_PASSES_H
