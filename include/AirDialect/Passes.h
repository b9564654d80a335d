// All passes, and the pipelines that compose them.
#ifndef AIRDIALECT_PASSES_H
#define AIRDIALECT_PASSES_H

#include "AirDialect/Conversion/Passes.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/MSL/Passes.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"

#include "mlir/Pass/PassOptions.h"

namespace mlir::air {

/// The options of `--lower-air`.
struct LowerAirOptions : PassPipelineOptions<LowerAirOptions> {
  Option<std::string> buffers{*this, "buffers",
                              llvm::cl::desc("views, words or addresses")};
  Option<bool> guardBounds{*this, "guard-bounds",
                           llvm::cl::desc("Guard every access")};
#define AIR_OPTIONAL_PASS(field, flag)                                         \
  Option<bool> field{*this, flag,                                              \
                     llvm::cl::desc("Run --" flag " (default true)"),          \
                     llvm::cl::init(true)}
  AIR_OPTIONAL_PASS(neutralizeNullChains, "neutralize-null-chains");
  AIR_OPTIONAL_PASS(lowerPrivateAtomics, "lower-private-atomics");
  AIR_OPTIONAL_PASS(convergeBarriers, "converge-barriers");
  AIR_OPTIONAL_PASS(guardDivision, "guard-division");
  AIR_OPTIONAL_PASS(fuseWideStores, "fuse-wide-stores");
#undef AIR_OPTIONAL_PASS
};

/// From the air dialect to the SPIR-V dialect.
void buildLowerAirPipeline(OpPassManager &manager,
                           const LowerAirOptions &options);

/// Registers all passes and pipelines, `canonicalize` and `cse` among them. It
/// may be called again, from any thread.
void registerPasses();

} // namespace mlir::air

#endif // AIRDIALECT_PASSES_H
