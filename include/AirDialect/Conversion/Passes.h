// The conversion to the SPIR-V dialect.
#ifndef AIRDIALECT_CONVERSION_PASSES_H
#define AIRDIALECT_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::air {

#define GEN_PASS_DECL
#include "AirDialect/Conversion/Passes.h.inc"

/// On a module that was lowered from AIR: the target's name.
constexpr StringLiteral loweredForAttrName = "air.lowered_for";

/// Adds the conversion, and the passes that prepare for it.
void buildConversionPipeline(OpPassManager &manager);

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_PASSES_H
