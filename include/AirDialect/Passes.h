// The passes on the air dialect, and the pipeline that composes them.
#ifndef AIRDIALECT_PASSES_H
#define AIRDIALECT_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::air {

#define GEN_PASS_DECL
#include "AirDialect/Passes.h.inc"

} // namespace mlir::air

#endif // AIRDIALECT_PASSES_H
