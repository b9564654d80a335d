// The passes on the air dialect.
#ifndef AIRDIALECT_TRANSFORMS_AIR_PASSES_H
#define AIRDIALECT_TRANSFORMS_AIR_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::air {

#define GEN_PASS_DECL
#include "AirDialect/Transforms/Air/Passes.h.inc"

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_AIR_PASSES_H
