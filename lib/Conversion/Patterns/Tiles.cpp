// Tiles are the cooperative matrices of SPV_KHR_cooperative_matrix. Their loads
// and stores are with the other accesses, in Memory.cpp.
#include "Conversion/Patterns/Pattern.h"

namespace mlir::air {

namespace {
struct ConvertTileZero : ToSPIRV<TileZeroOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(TileZeroOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SPIRVEmitter e = before(op, rewriter);
    rewriter.replaceOp(op, e.emit<spirv::CompositeConstructOp>(
                               getTypeConverter()->convertType(op.getType()),
                               e.constant(op.getType().getElement(), 0)));
    return success();
  }
};

struct ConvertTileMultiply : ToSPIRV<TileMultiplyOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(TileMultiplyOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, before(op, rewriter)
                               .inst("OpCooperativeMatrixMulAddKHR",
                                     adaptor.getC().getType(),
                                     adaptor.getOperands()));
    return success();
  }
};
} // namespace

void populateTileToSPIRVPatterns(RewritePatternSet &patterns,
                                 ConversionState &state) {
  addPattern<ConvertTileZero>(patterns, "convert-tile-zero", state);
  addPattern<ConvertTileMultiply>(patterns, "convert-tile-multiply", state);
}

} // namespace mlir::air
