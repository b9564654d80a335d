// --print-alignment: what `AlignmentAnalysis` knows of each access, as remarks.
#include "AirDialect/Analysis/SPIRV/Alignment.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "AirDialect/Transforms/Statistics.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

#define GEN_PASS_DEF_PRINTALIGNMENT
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

static void print(spirv::FuncOp function, AlignmentAnalysis &analysis) {
  // Each function counts its bases from zero.
  DenseMap<unsigned, unsigned> bases;
  function.walk([&](Operation *op) {
    if (!isBufferAccess(op))
      return;
    countStatistic("accesses");
    InFlightDiagnostic remark = emitRemark(op->getLoc());
    std::optional<BufferAddress> address = analysis.getAddress(op);
    if (!address) {
      remark << "unknown address";
      return;
    }
    auto [modulus, remainder] = address->alignment;
    remark << "base "
           << bases.try_emplace(address->base, bases.size()).first->second
           << " + " << address->offset << " is " << remainder << " modulo "
           << modulus;
    if (modulus > address->proved.modulus)
      remark << ", as declared";
  });
}

namespace {

struct PrintAlignment : impl::PrintAlignmentBase<PrintAlignment> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      for (auto function : module.getOps<spirv::FuncOp>())
        print(function, getChildAnalysis<AlignmentAnalysis>(module));
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace mlir::air
