#include "Transforms/Air/Steps.h"

namespace mlir::air {

#define GEN_PASS_DEF_SETOPTIONS
#include "AirDialect/Transforms/Air/Passes.h.inc"

LogicalResult setOptions(ModuleOp module, ArrayRef<std::string> settings) {
  Options options;
  for (const std::string &setting : settings)
    if (llvm::Error error = options.set(setting))
      return emitError(module.getLoc(), toString(std::move(error)));
  options.addTo(module);
  return success();
}

namespace {
struct SetOptions : impl::SetOptionsBase<SetOptions> {
  using SetOptionsBase::SetOptionsBase;
  void runOnOperation() override {
    if (failed(setOptions(getOperation(), settings)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::air
