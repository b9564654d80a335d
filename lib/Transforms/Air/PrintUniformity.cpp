#include "AirDialect/Analysis/Uniformity.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"

#include "mlir/IR/AsmState.h"

namespace mlir::air {

#define GEN_PASS_DEF_PRINTUNIFORMITY
#include "AirDialect/Transforms/Air/Passes.h.inc"

static StringRef describe(bool isUniform) {
  return isUniform ? "uniform" : "divergent";
}

static void print(EntryOp entry, const UniformityAnalysis &uniformity,
                  raw_ostream &stream) {
  AsmState names(entry);
  auto printValues = [&](ValueRange values, Operation *owner) {
    for (Value value : values) {
      countStatistic(uniformity.isUniform(value) ? "uniform-values"
                                                 : "divergent-values");
      value.printAsOperand(stream << "  ", names);
      stream << " of " << owner->getName() << ": "
             << describe(uniformity.isUniform(value)) << '\n';
    }
  };
  stream << "uniformity of @" << entry.getSymName() << '\n';
  entry.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<IfOp, LoopOp>(op))
      stream << "  control of " << op->getName() << ": "
             << describe(uniformity.hasUniformControl(op)) << '\n';
    printValues(op->getResults(), op);
    for (Region &region : op->getRegions())
      printValues(region.getArguments(), op);
  });
}

namespace {
struct PrintUniformity : EntryPass<impl::PrintUniformityBase<PrintUniformity>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    print(entry, getChildAnalysis<UniformityAnalysis, EntryOp>(entry),
          llvm::errs());
    markAllAnalysesPreserved();
    return success();
  }
};
} // namespace

} // namespace mlir::air
