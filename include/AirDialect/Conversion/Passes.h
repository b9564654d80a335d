// The conversion to the SPIR-V dialect. AirToSPIRV.h has its patterns.
#ifndef AIRDIALECT_CONVERSION_PASSES_H
#define AIRDIALECT_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"

namespace mlir::air {

class EntryOp;
class Options;

#define GEN_PASS_DECL
#include "AirDialect/Conversion/Passes.h.inc"

/// These patterns share what they have computed, and so suit only `entry`.
void populateExpandBuiltinsPatterns(RewritePatternSet &patterns, EntryOp entry,
                                    const Options &options);

/// Several of these match the `air.entry` itself, and each needs its turn.
void populateDriverWorkaroundPatterns(RewritePatternSet &patterns,
                                      const Options &options);

/// Adds the conversion, and the passes that prepare for it.
void buildConversionPipeline(OpPassManager &manager);

} // namespace mlir::air

#endif // AIRDIALECT_CONVERSION_PASSES_H
