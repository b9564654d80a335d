// Constants, undefined values and open function constants.
#include "Conversion/Patterns/Pattern.h"

namespace mlir::air {

namespace {
struct ConvertConstant : ToSPIRV<arith::ConstantOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(arith::ConstantOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (!getElementTypeOrSelf(op).isIntOrFloat() ||
        isa<TensorType>(op.getType()))
      return rewriter.notifyMatchFailure(op, "it is no scalar or vector");
    rewriter.replaceOp(op, state.module.getConstant(op.getValue()));
    return success();
  }
};

/// Zero costs a driver little, and unlike OpUndef it leaks nothing.
struct ConvertUndef : ToSPIRV<UndefOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(UndefOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (isReference(op.getType()))
      return rewriter.notifyMatchFailure(op, "it is no number");
    if (isa<TileType>(op.getType()))
      rewriter.replaceOpWithNewOp<TileZeroOp>(op, op.getType());
    else
      rewriter.replaceOp(op, state.module.getConstant(op.getType(), 0));
    return success();
  }
};

struct ConvertFunctionConstant : ToSPIRV<FunctionConstantOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(FunctionConstantOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SPIRVEmitter e = before(op, rewriter);
    Value value = e.reference(state.specConstants.getLanes(op));
    if (op.getDefined())
      value = e.compare<spirv::INotEqualOp>(value, e.i32(0));
    rewriter.replaceOp(op, value);
    return success();
  }
};
} // namespace

void populateConstantToSPIRVPatterns(RewritePatternSet &patterns,
                                     ConversionState &state) {
  addPattern<ConvertConstant>(patterns, "convert-constant", state);
  addPattern<ConvertUndef>(patterns, "convert-undef", state);
  addPattern<ConvertFunctionConstant>(patterns, "convert-function-constant",
                                      state);
}

} // namespace mlir::air
