// Multiplies the 8x8 matrices of a SIMD-group without matrix hardware. A lane
// holds two neighbouring cells of a row, so it needs that row of `a` and those
// two columns of `b`, which it shuffles in from the lanes that hold them:
//
//   %d = air.matrix_multiply %a, %b, %c
// ->
//   row     = air.shuffle %a from the 4 lanes of this lane's row
//   columns = air.shuffle %b from the 8 lanes of this lane's columns
//   %d      = %c + row[0] * columns[0] + ... + row[7] * columns[7]
#include "AirDialect/Dialect/Lanes.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Air/ValuePatterns.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"

namespace mlir::air {

#define GEN_PASS_DEF_EXPANDMATRICES
#include "AirDialect/Transforms/Air/Passes.h.inc"

constexpr unsigned order = 8;

namespace {
/// Fetches this lane's row, or its columns, of the matrices of one entry. A
/// tiled product uses each matrix many times, and no later pass may merge two
/// shuffles, so it remembers what it has fetched.
class Fetcher {
public:
  enum Line { Row, Columns };
  explicit Fetcher(Line line) : line(line) {}

  /// Eight pairs of floats: each cell of the row twice, or the two columns.
  Values fetch(Term matrix) {
    Emitter &e = matrix.getEmitter();
    Values &pairs = fetched[{e.getBlock(), identify(matrix)}];
    if (!pairs.empty())
      return pairs;
    for (Value other :
         shuffleWords(matrix, getSources(e), /*allActive=*/true)) {
      Term pair = e(other).toF32();
      if (line == Columns)
        pairs.push_back(pair);
      else
        for (Value cell : pair.lanes())
          pairs.push_back(e.compose({cell, cell}));
    }
    return pairs;
  }

private:
  using Cells = std::pair<Value, Value>;

  /// A matrix is often composed of the same cells anew for each product.
  static Cells identify(Value matrix) {
    if (auto cells = matrix.getDefiningOp<ComposeOp>())
      return {cells.getLanes()[0], cells.getLanes()[1]};
    return {matrix, matrix};
  }

  /// The lanes that hold the line.
  ArrayRef<Value> getSources(Emitter &e) {
    if (sources.empty())
      e.inPrologue([&] {
        Term shared = e.builtin(Builtin::thread_index_in_simdgroup) &
                      (line == Row ? matrixRowBits : matrixColumnBits);
        for (unsigned k = 0; k < order; k += line == Row ? 2 : 1)
          sources.push_back(shared |
                            (line == Row ? getColumnBits(k) : getRowBits(k)));
        return shared;
      });
    return sources;
  }

  Line line;
  Values sources;
  DenseMap<std::pair<Block *, Cells>, Values> fetched;
};

struct MultiplyByShuffles : OpRewritePattern<MatrixMultiplyOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(MatrixMultiplyOp op,
                                PatternRewriter &rewriter) const override {
    Emitter e(rewriter, op);
    Values row = rowFetcher.fetch(e(op.getA()));
    Values columns = columnFetcher.fetch(e(op.getB()));
    Term sum = e(op.getC()).toF32();
    for (unsigned k : llvm::seq(order))
      sum = e(row[k]).fast(MathFunction::fma, {columns[k], sum});
    rewriter.replaceOp(op, sum.toFloat(getElementTypeOrSelf(op.getType())));
    return success();
  }

  mutable Fetcher rowFetcher{Fetcher::Row}, columnFetcher{Fetcher::Columns};
};

struct ExpandMatrices : EntryPass<impl::ExpandMatricesBase<ExpandMatrices>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    RewritePatternSet patterns(&getContext());
    populateExpandMatricesPatterns(patterns);
    applyPatterns(*this, entry, std::move(patterns));
    return success();
  }
};
} // namespace

void populateExpandMatricesPatterns(RewritePatternSet &patterns) {
  addPattern<MultiplyByShuffles>(patterns, "matrix-shuffles",
                                 patterns.getContext());
}

} // namespace mlir::air
