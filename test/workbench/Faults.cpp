// A plugin with planted faults: each swaps the operands of one kind of op.
#include "AirDialect/Transforms/Patterns.h"

#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

static void swapOperands(Operation *op) {
  op->setOperands({op->getOperand(1), op->getOperand(0)});
}

namespace {
struct SwapShifts : PassWrapper<SwapShifts, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SwapShifts)

  StringRef getArgument() const override { return "swap-shifts"; }

  void runOnOperation() override {
    getOperation()->walk([](Operation *op) {
      if (op->getName().getStringRef() == "arith.shrui")
        swapOperands(op);
    });
  }
};

struct SwapDifference : RewritePattern {
  explicit SwapDifference(MLIRContext *context)
      : RewritePattern("spirv.ISub", 1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    rewriter.modifyOpInPlace(op, [&] { swapOperands(op); });
    return success();
  }
};
} // namespace

static void addPatterns(RewritePatternSet &patterns, Operation *root) {
  air::addPattern<SwapDifference>(patterns, "swap-difference",
                                  root->getContext());
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Faults", "1", [] {
            PassRegistration<SwapShifts>();
            air::registerPatterns("guard-division", addPatterns);
          }};
}
