// The verifiers of the ops on matrices and tiles.
#include "AirDialect/Dialect/Lanes.h"
#include "AirDialect/Dialect/Memory.h"

namespace mlir::air {

static bool isSide(unsigned cells) { return cells == 8 || cells == 16; }

LogicalResult TileType::verify(function_ref<InFlightDiagnostic()> emitError,
                               unsigned rows, unsigned columns, Type element,
                               TileUse) {
  if (!isSide(rows) || !isSide(columns))
    return emitError() << "a tile has 8 or 16 rows and columns";
  if (!element.isF16() && !element.isBF16() && !element.isF32())
    return emitError() << "a tile holds f16, bf16 or f32";
  return success();
}

LogicalResult MatrixMultiplyOp::verify() {
  if (!llvm::all_of(getOperandTypes(), [&](Type type) {
        return getLanes(type) == getLanes(getType());
      }))
    return emitOpError("needs matrices of one size");
  return success();
}

LogicalResult TileMultiplyOp::verify() {
  TileType a = getA().getType(), b = getB().getType(), c = getType();
  if (a.getUse() != TileUse::A || b.getUse() != TileUse::B ||
      c.getUse() != TileUse::C)
    return emitOpError("needs tiles for a, b and c, in that order");
  if (a.getRows() != c.getRows() || a.getColumns() != b.getRows() ||
      b.getColumns() != c.getColumns())
    return emitOpError("has tiles whose sizes do not fit");
  return success();
}

static LogicalResult verifyArea(Operation *op, TypeRange matrices,
                                TypeRange tiles, unsigned columns) {
  if (matrices.empty() || tiles.empty() || !llvm::all_equal(matrices) ||
      !llvm::all_equal(tiles))
    return op->emitOpError("needs matrices of one type, and tiles of one type");
  auto tile = cast<TileType>(tiles[0]);
  if (tile.getElement() != getElementTypeOrSelf(matrices[0]))
    return op->emitOpError("cannot change the type of the cells");
  unsigned order = LaneLayout(matrices[0], false).order;
  size_t cells = matrices.size() * order * order;
  size_t rows = isSide(columns) && cells % columns == 0 ? cells / columns : 0;
  if (!isSide(rows) || rows < std::max(order, tile.getRows()) ||
      columns < std::max(order, tile.getColumns()) ||
      tiles.size() * tile.getRows() * tile.getColumns() != cells)
    return op->emitOpError("needs matrices and tiles that cover one area of 8 "
                           "or 16 rows and columns");
  return success();
}

LogicalResult TilePackOp::verify() {
  return verifyArea(*this, getOperandTypes(), getResultTypes(), getColumns());
}

LogicalResult TileUnpackOp::verify() {
  return verifyArea(*this, getResultTypes(), getOperandTypes(), getColumns());
}

template <typename Op>
static LogicalResult verifyAccess(Op op) {
  if (getSpace(op.getPointer()) != Space::Threadgroup)
    return op.emitOpError("needs threadgroup memory");
  if (op.getStride() % widestWordBytes)
    return op.emitOpError("needs a stride that is a multiple of 16");
  std::optional<Type> word = op.getWordType();
  if (bool(op.getWord()) != word.has_value() ||
      (word && (!getElementTypeOrSelf(*word).isIntOrFloat() ||
                !llvm::is_contained({1u, 2u, 4u, 8u, 16u}, getBytes(*word)))))
    return op.emitOpError("needs a word index and the type of a word together");
  return success();
}

LogicalResult TileLoadOp::verify() { return verifyAccess(*this); }
LogicalResult TileStoreOp::verify() { return verifyAccess(*this); }

} // namespace mlir::air
