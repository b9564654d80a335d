#include "AirDialect/Dialect/Lanes.h"
#include "Transforms/Air/Steps.h"

namespace mlir::air {

#define GEN_PASS_DEF_EXPANDMATRICES
#include "AirDialect/Transforms/Air/Passes.h.inc"

constexpr unsigned order = 8;

namespace {
class Multiplier {
public:
  explicit Multiplier(EntryOp entry) : e(entry) {}

  void expand(MatrixMultiplyOp op) {
    e.before(op);
    Values row = gather(op.getA(), /*isRow=*/true);
    Values columns = gather(op.getB(), /*isRow=*/false);
    Term sum = e(op.getC()).toF32();
    for (unsigned k : llvm::seq(order))
      sum = e(row[k]).fast(MathFunction::fma, {columns[k], sum});
    op.replaceAllUsesWith(
        Value(sum.toFloat(getElementTypeOrSelf(op.getType()))));
  }

private:
  /// The lanes that hold this lane's row, or its columns.
  ArrayRef<Value> getSources(bool isRow) {
    Values &lanes = sources[isRow];
    if (lanes.empty())
      e.inPrologue([&] {
        Term shared = e.builtin(Builtin::thread_index_in_simdgroup) &
                      (isRow ? matrixRowBits : matrixColumnBits);
        for (unsigned k = 0; k < order; k += isRow ? 2 : 1)
          lanes.push_back(shared | (isRow ? getColumnBits(k) : getRowBits(k)));
        return shared;
      });
    return lanes;
  }

  /// Eight pairs of floats: each cell of the row twice, or the two columns.
  Values gather(Value matrix, bool isRow) {
    auto cells = matrix.getDefiningOp<ComposeOp>();
    Values &pairs =
        gathered[isRow][{e.getBlock(), cells ? cells.getLanes()[0] : matrix,
                         cells ? cells.getLanes()[1] : matrix}];
    if (!pairs.empty())
      return pairs;
    for (Value other :
         shuffleWords(e(matrix), getSources(isRow), /*allActive=*/true)) {
      Term pair = e(other).toF32();
      if (!isRow)
        pairs.push_back(pair);
      else
        for (Value cell : pair.lanes())
          pairs.push_back(e.compose({cell, cell}));
    }
    return pairs;
  }

  Emitter e;
  Values sources[2];
  DenseMap<std::tuple<Block *, Value, Value>, Values> gathered[2];
};
} // namespace

static LogicalResult expandMatrices(EntryOp entry) {
  SmallVector<Operation *> products = listOpsOf<MatrixMultiplyOp>(entry);
  Multiplier multiplier(entry);
  for (Operation *op : products)
    multiplier.expand(cast<MatrixMultiplyOp>(op));
  for (Operation *op : products)
    op->erase();
  return success();
}

namespace {
struct ExpandMatrices : EntryPass<impl::ExpandMatricesBase<ExpandMatrices>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    return expandMatrices(entry);
  }
};
} // namespace

} // namespace mlir::air
