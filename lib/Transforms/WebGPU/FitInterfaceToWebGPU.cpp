#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/WebGPUInterface.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITINTERFACETOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

namespace {

struct FitInterfaceToWebGPU
    : impl::FitInterfaceToWebGPUBase<FitInterfaceToWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (failed(fitInterfaceToWebGPU(module)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
