#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_PRUNEUNUSEDRESOURCES
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static LogicalResult prune(Resources &resources) {
  DenseSet<Operation *> used;
  for (ResourceUse &use : resources.uses) {
    used.insert(use.path.variable);
    used.insert(use.sampler.variable);
  }
  for (spirv::GlobalVariableOp variable : resources.getVariables())
    if (isHandleType(stripArrays(getPointee(variable.getType()))) &&
        !used.contains(variable))
      resources.retire(variable);
  return success();
}

namespace {

struct PruneUnusedResources
    : impl::PruneUnusedResourcesBase<PruneUnusedResources> {
  void runOnOperation() override {
    if (failed(Resources::edit(getOperation(), prune)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
