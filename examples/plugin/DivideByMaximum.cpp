// A plugin that replaces one pattern of --guard-division; see
// docs/writing-a-pass.md. It guards with one instruction instead of two:
//
//   x / (y == 0 ? 1 : y)   ==>   x / max(y, 1)
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/SPIRV/GuardDivision.h"

#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

namespace {
struct DivideByMaximum : air::InstructionPattern {
  explicit DivideByMaximum(MLIRContext *context)
      : InstructionPattern(context, {spv::OpUDiv, spv::OpUMod}) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!air::hasIntegerOperands(op))
      return rewriter.notifyMatchFailure(op, "validation will refuse it");
    Value divisor = op->getOperand(1);
    if (!air::mayBeZero(divisor))
      return rewriter.notifyMatchFailure(op, "divisor is known to be safe");

    Location loc = op->getLoc();
    Type type = divisor.getType();
    Value one = air::createConstantInt(rewriter, loc, type, 1);
    Value safe = air::createGLInst(rewriter, loc, "UMax", type, {divisor, one});
    rewriter.modifyOpInPlace(op, [&] { op->setOperand(1, safe); });
    return success();
  }
};
} // namespace

static void addPatterns(RewritePatternSet &patterns, Operation *root) {
  air::addPattern<DivideByMaximum>(patterns, "divide-by-maximum",
                                   root->getContext());
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "DivideByMaximum", "1",
          [] { air::registerPatterns("guard-division", addPatterns); }};
}
