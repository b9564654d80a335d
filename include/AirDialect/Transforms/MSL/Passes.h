// The passes that come before the MSL writer.
#ifndef AIRDIALECT_TRANSFORMS_MSL_PASSES_H
#define AIRDIALECT_TRANSFORMS_MSL_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::air {

#define GEN_PASS_DECL
#include "AirDialect/Transforms/MSL/Passes.h.inc"

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_MSL_PASSES_H
