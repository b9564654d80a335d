#include "AirDialect/Options.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Statistics.h"

namespace mlir::air {

#define GEN_PASS_DEF_SETOPTIONS
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
struct SetOptions : impl::SetOptionsBase<SetOptions> {
  using SetOptionsBase::SetOptionsBase;

  void runOnOperation() override {
    Options options;
    for (const std::string &setting : settings)
      if (llvm::Error error = options.set(setting)) {
        emitError(getOperation().getLoc(), toString(std::move(error)));
        return signalPassFailure();
      }
    countStatistic("settings", settings.size());
    options.addTo(getOperation());
  }
};
} // namespace

} // namespace mlir::air
