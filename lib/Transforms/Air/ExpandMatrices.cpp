// Multiplies the matrices of a SIMD-group without matrix hardware. Of an 8x8
// one a lane holds two neighbouring cells of a row, so it needs that row of `a`
// and those two columns of `b`:
//
//   %d = air.matrix_multiply %a, %b, %c
// ->
//   row     = air.shuffle %a from the 4 lanes of this lane's row
//   columns = air.shuffle %b from the 8 lanes of this lane's columns
//   %d      = %c + row[0] * columns[0] + ... + row[7] * columns[7]
//
// Where a loop's lanes have just loaded an operand from threadgroup memory,
// each loads what it needs itself. Of a 16x16 matrix it has two rows of four
// cells.
#include "AirDialect/Analysis/MatrixLoads.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Air/ValuePatterns.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Dialect/DeclaredType.h"
#include "Transforms/Utils/Outline.h"

namespace mlir::air {

#define GEN_PASS_DEF_EXPANDMATRICES
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
/// Which of a product's operands: a lane needs rows of `a`, and columns of `b`.
enum class Side { A, B };

/// For each step k, the floats that a lane multiplies: one for each of its rows
/// of `a`, or one for each of its columns of `b`.
using Lines = SmallVector<Values, 8>;
} // namespace

static unsigned countLines(const LaneLayout &layout, Side side) {
  return (side == Side::A ? 1 : 2) * layout.order / 8;
}

/// The bits of a lane's number that make it hold a column, and that column's
/// place among the slots of its row.
template <typename Number>
static std::pair<Number, Number> findColumn(const LaneLayout &layout,
                                            Number column) {
  if (layout.run == 4)
    return {getColumnBits(column >> 1), column & 3};
  return {getColumnBits(column), (column & 1) | (column >> 2 & 2)};
}

static Term transpose(Term matrix, const LaneLayout &layout) {
  Emitter &e = matrix.getEmitter();
  Term lane = e.builtin(Builtin::thread_index_in_simdgroup);
  Values sources, slots;
  for (unsigned slot : llvm::seq(layout.slots)) {
    Term row = layout.getFirstColumn(lane) + layout.getColumnStep(slot);
    auto [bits, place] =
        findColumn(layout, getMatrixRow(lane) + layout.getRowStep(slot));
    sources.push_back(bits | getRowBits(row));
    slots.push_back(place | (row >> 1 & 4));
  }
  Values others = shuffleWords(matrix, sources, /*allActive=*/true);
  return e.mapLanes(layout.slots, [&](unsigned slot) {
    Values cells = e(others[slot]).lanes();
    for (unsigned bit = 1; bit < layout.slots; bit *= 2) {
      Term isSet = (e(slots[slot]) & bit).ne(0);
      for (unsigned at = 0; at < layout.slots; at += 2 * bit)
        cells[at] = isSet.select(cells[at + bit], cells[at]);
    }
    return cells[0];
  });
}

/// `sources` are the lanes that share this lane's row, or its columns.
static Lines shuffleLines(Term matrix, const LaneLayout &layout, Side side,
                          ValueRange sources) {
  Emitter &e = matrix.getEmitter();
  SmallVector<Values> others;
  for (Value other : shuffleWords(matrix, sources, /*allActive=*/true))
    others.push_back(e(other).toF32().lanes());
  Lines lines(layout.order);
  for (unsigned k : llvm::seq(layout.order))
    for (unsigned line : llvm::seq(countLines(layout, side)))
      lines[k].push_back(side == Side::A
                             ? others[k / layout.run % 4]
                                     [4 * line + findColumn(layout, k).second]
                             : others[k % 8][k / 8 * 4 + line]);
  return lines;
}

static Lines loadLines(Emitter &e, const MatrixInMemory &memory, Side side,
                       bool isTransposed) {
  const LaneLayout &layout = memory.layout;
  int64_t lineStride = memory.rowStride, stepStride = memory.columnStride;
  if (isTransposed != (side == Side::B))
    std::swap(lineStride, stepStride);
  Term lane = e.builtin(Builtin::thread_index_in_simdgroup);
  Term first =
      memory.emitStart(e) +
      (side == Side::A ? getMatrixRow(lane) : layout.getFirstColumn(lane)) *
          lineStride;
  unsigned alignment = llvm::MinAlign(
      memory.alignment, lineStride * (side == Side::A ? 1 : layout.run));

  // Neighbours in memory are loaded as pairs, which halves need to fill words.
  unsigned bytes = getBytes(memory.element);
  bool pairsSteps = stepStride == bytes;
  bool pairsLines = !pairsSteps && side == Side::B && lineStride == bytes;
  unsigned count = countLines(layout, side);
  Lines lines(layout.order, Values(count));
  for (unsigned k = 0; k < layout.order; k += 1 + pairsSteps)
    for (unsigned line = 0; line < count; line += 1 + pairsLines) {
      int64_t at = k * stepStride +
                   lineStride * (side == Side::A ? 8 * line
                                                 : layout.getColumnStep(line));
      Term cells =
          e.load(withLanes(memory.element, pairsSteps || pairsLines ? 2 : 1),
                 e.offset(memory.root, first + at),
                 llvm::MinAlign(alignment, at))
              .toF32();
      lines[k][line] = cells[0];
      if (pairsSteps || pairsLines)
        lines[k + pairsSteps][line + pairsLines] = cells[1];
    }
  return lines;
}

namespace {
/// Fetches the operands of one entry's products. A tiled product uses each many
/// times, and no later pass may merge two shuffles, so it remembers them.
class Fetcher {
public:
  /// For each step: a splat of each row's cell, or the vector of the columns.
  const Lines &fetch(Emitter &e, MatrixMultiplyOp op, Side side,
                     const std::optional<MatrixInMemory> &memory) {
    Value matrix = side == Side::A ? op.getA() : op.getB();
    bool isTransposed =
        side == Side::A ? op.getTransposeA() : op.getTransposeB();
    LaneLayout layout(matrix.getType(), op.getSplit());
    // A matrix is often composed of the same cells anew for each product.
    Key key{e.getBlock(), side, isTransposed, layout.run, {}};
    for (unsigned slot : llvm::seq(layout.slots))
      std::get<4>(key).push_back(Cell::of(matrix, slot).getKey());
    Lines &lines = fetched[key];
    if (!lines.empty())
      return lines;
    lines = memory ? loadLines(e, *memory, side, isTransposed)
                   : shuffleLines(isTransposed ? transpose(e(matrix), layout)
                                               : e(matrix),
                                  layout, side, getSources(e, side));
    for (Values &step : lines)
      if (side == Side::B)
        step = {e.compose(step)};
      else
        for (Value &cell : step)
          cell = e.compose(Values(countLines(layout, Side::B), cell));
    return lines;
  }

  MatrixLoadAnalysis &getLoads(EntryOp entry) {
    return loads ? *loads : loads.emplace(entry);
  }

private:
  ArrayRef<Value> getSources(Emitter &e, Side side) {
    Values &lanes = sources[int(side)];
    if (lanes.empty())
      e.inPrologue([&] {
        Term shared = e.builtin(Builtin::thread_index_in_simdgroup) &
                      (side == Side::A ? matrixRowBits : matrixColumnBits);
        for (unsigned k = 0; k < 8; k += side == Side::A ? 2 : 1)
          lanes.push_back(shared |
                          (side == Side::A ? getColumnBits(k) : getRowBits(k)));
        return shared;
      });
    return lanes;
  }

  using Key = std::tuple<Block *, Side, bool, unsigned,
                         std::vector<decltype(Cell().getKey())>>;
  std::map<Key, Lines> fetched;
  Values sources[2];
  std::optional<MatrixLoadAnalysis> loads;
};

struct MultiplyInLanes : OpRewritePattern<MatrixMultiplyOp> {
  MultiplyInLanes(MLIRContext *context, std::shared_ptr<Fetcher> fetcher,
                  bool needsLoads)
      : OpRewritePattern(context, 1 + needsLoads), fetcher(std::move(fetcher)),
        needsLoads(needsLoads) {}

  LogicalResult matchAndRewrite(MatrixMultiplyOp op,
                                PatternRewriter &rewriter) const override {
    if (needsLoads && !op->getParentOfType<LoopOp>())
      return rewriter.notifyMatchFailure(op,
                                         "run once, it is not worth the code");
    Emitter e(rewriter, op);
    std::optional<MatrixInMemory> a, b;
    // Only --keep-lockstep orders a lane's loads after another lane's stores.
    if (needsLoads && !e.entry.has(Guarantee::KeptLockstep) &&
        !e.entry.has(Guarantee::ConvergedBarriers)) {
      a = fetcher->getLoads(e.entry).find(op, op.getA());
      b = fetcher->getLoads(e.entry).find(op, op.getB());
    }
    if (needsLoads && !a && !b)
      return rewriter.notifyMatchFailure(op, "no operand lies in memory");
    const Lines &rows = fetcher->fetch(e, op, Side::A, a);
    const Lines &columns = fetcher->fetch(e, op, Side::B, b);
    Term addend = e(op.getC()).toF32();
    unsigned width = getLanes(columns[0][0].getType());
    Values cells;
    for (unsigned row : llvm::seq(rows[0].size())) {
      Term sum =
          rows[0].size() == 1 ? addend : e.mapLanes(width, [&](unsigned at) {
            return addend[row * width + at];
          });
      for (auto [left, right] : llvm::zip(rows, columns))
        sum = e(left[row]).fast(MathFunction::fma, {right[0], sum});
      cells.push_back(sum);
    }
    rewriter.replaceOp(op, e.assemble(cells, addend.getType())
                               .toFloat(getElementTypeOrSelf(op.getType())));
    return success();
  }

  std::shared_ptr<Fetcher> fetcher;
  bool needsLoads;
};
} // namespace

/// A 16x16 product expands to hundreds of ops, and attention has a hundred.
static void outlineProducts(EntryOp entry, ArrayRef<Operation *> products) {
  constexpr unsigned mostCopies = 8;
  llvm::MapVector<OpKind, SmallVector<Operation *>> kinds;
  for (Operation *op : products)
    if (getLanes(op->getResult(0).getType()) > 2)
      kinds[getKind(op)].push_back(op);
  Emitter e(entry);
  for (const auto &[kind, ops] : kinds) {
    if (ops.size() <= mostCopies)
      continue;
    FunctionOp function = outline(entry, kind, "matrix_multiply");
    for (Operation *op : ops) {
      e.before(op);
      replaceOp(
          op, e.make<CallOp>(op->getResultTypes(), function, op->getOperands())
                  .getResults());
    }
  }
}

namespace {
struct MultiplyInMetal : OpRewritePattern<MatrixMultiplyOp> {
  MultiplyInMetal(MLIRContext *context, Options options)
      : OpRewritePattern(context, /*benefit=*/3), options(std::move(options)) {}

  LogicalResult matchAndRewrite(MatrixMultiplyOp op,
                                PatternRewriter &rewriter) const override {
    auto isTaken = [&](Type type) { return isMetalType(type, options); };
    if (op.getTransposeA() || op.getTransposeB() || !isTaken(op.getType()) ||
        !llvm::all_of(op->getOperandTypes(), isTaken))
      return rewriter.notifyMatchFailure(op, "MSL has no such product");
    rewriter.replaceOpWithNewOp<MetalCallOp>(
        op, op.getType(),
        "spvMultiplyAccumulate<" +
            spellNumber(getElementTypeOrSelf(op.getType())) +
            ">({0}, {1}, {2})",
        op->getOperands(), /*exchanges=*/true);
    return success();
  }

  Options options;
};

struct ExpandMatrices : EntryPass<impl::ExpandMatricesBase<ExpandMatrices>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireStructured(*this, entry)))
      return failure();
    SmallVector<Operation *> products = listOpsOf<MatrixMultiplyOp>(entry);
    if (!products.empty() && Options::of(entry).inlining != Inlining::All)
      outlineProducts(entry, products);
    RewritePatternSet patterns(&getContext());
    populateExpandMatricesPatterns(patterns);
    if (!products.empty() && Options::of(entry).has(Capability::MetalMath))
      addPattern<MultiplyInMetal>(patterns, "metal-matrices", &getContext(),
                                  Options::of(entry));
    applyPatterns(*this, entry, std::move(patterns));
    // The lanes' own loads, which would keep barriers apart.
    if (!products.empty())
      removeDeadCode(entry);
    return success();
  }
};
} // namespace

void populateExpandMatricesPatterns(RewritePatternSet &patterns) {
  auto fetcher = std::make_shared<Fetcher>();
  addPattern<MultiplyInLanes>(patterns, "matrix-loads", patterns.getContext(),
                              fetcher, /*needsLoads=*/true);
  addPattern<MultiplyInLanes>(patterns, "matrix-shuffles",
                              patterns.getContext(), fetcher,
                              /*needsLoads=*/false);
}

} // namespace mlir::air
