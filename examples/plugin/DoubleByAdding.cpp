// A pass plugin that turns x * 2.0 into x + x; see docs/writing-a-pass.md.
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/Remarks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

namespace {
struct DoubleByAdding : PassWrapper<DoubleByAdding, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DoubleByAdding)

  StringRef getArgument() const override { return "double-by-adding"; }
  StringRef getDescription() const override {
    return "Turn x * 2.0 into x + x";
  }

  void runOnOperation() override {
    // The options travel in the IR. MSL is for reading, so leave it as written.
    if (air::Options::of(getOperation()).target == air::Target::Metal)
      return;
    getOperation()->walk([](arith::MulFOp product) {
      APFloat factor(0.0);
      if (!matchPattern(product.getRhs(), m_ConstantFloat(&factor)) ||
          !factor.isExactlyValue(2))
        return;
      air::countStatistic("doublings");
      air::remarkPassed(product, "doubling", "became an addition");
      OpBuilder builder(product);
      Value x = product.getLhs();
      product->replaceAllUsesWith(arith::AddFOp::create(
          builder, product.getLoc(), x, x, product.getFastmath()));
      product.erase();
    });
  }
};
} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "DoubleByAdding", "1",
          [] { PassRegistration<DoubleByAdding>(); }};
}
