// A grid is cut into areas: the least rectangles that both the kernel's
// matrices and the device's tiles cover. With 8x8 matrices and 16x16 tiles an
// area is four matrices and one tile; the other way round, one and four. Where
// a grid ends inside an area, zeros fill it.
//
// Each shape is tried as it is and on the transposed problem, which is how one
// row of matrices, as attention has it, fills a tile of 16x8.
#include "Transforms/Air/JoinMatrices/Tiling.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/Remarks.h"
#include "AirDialect/Transforms/Statistics.h"

namespace mlir::air {

Type getCellType(MatrixShape::Element element, MLIRContext *context) {
  Builder builder(context);
  return element == MatrixShape::Half     ? builder.getF16Type()
         : element == MatrixShape::Bfloat ? builder.getBF16Type()
                                          : builder.getF32Type();
}

namespace {
struct Matrix {
  Value value;
  std::optional<MatrixInMemory> memory;
};

/// One operand of a grid: for each of its rows or columns, a matrix a step.
struct Factor {
  std::vector<SmallVector<Matrix, 4>> lines;
  /// The grid's number of each line.
  SmallVector<unsigned> numbers;
  /// Whether the lanes hold a line's cells as columns, and its steps as rows.
  bool holdsColumns;
};

/// Where an area of a factor can be loaded from.
struct Source {
  const MatrixInMemory *first;
  int64_t lineStride, stepStride;
};

/// A way to compute a grid: `left` has the rows of the tiles.
class Tiling {
public:
  Tiling(const Grid &grid, const Factor &a, const Factor &b, MatrixShape shape,
         bool isSwapped)
      : shape(shape), grid(&grid), left(isSwapped ? &b : &a),
        right(isSwapped ? &a : &b), isSwapped(isSwapped),
        layout(grid.last->getResult(0).getType(),
               cast<MatrixMultiplyOp>(grid.last).getSplit()),
        element(getCellType(shape.operands, grid.last->getContext())),
        height(countMatrices(shape.m)), width(countMatrices(shape.n)),
        depth(countMatrices(shape.k)), steps(a.lines[0].size()) {}

  /// In the time that loading one 8x8 matrix takes.
  double estimateCost() const {
    constexpr double staging = 3, perProduct = 0.1, cellsPerTime = 2048;
    double cost = 0, perMatrix = layout.slots / 2.0;
    for (auto [factor, size] : {std::pair(left, height), {right, width}})
      for (unsigned line = 0; line < factor->lines.size(); line += size)
        for (unsigned step = 0; step < steps; step += depth)
          cost += size * depth * perMatrix *
                  (findSource(*factor, size, line, step) ? 1 : staging);
    double cells = double(listAreas().size()) * height * width *
                   llvm::alignTo(steps, depth) * layout.order * layout.order *
                   layout.order;
    return cost + cells / cellsPerTime +
           perProduct * cells / (shape.m * shape.n * shape.k);
  }

  /// Gives each chain's last product with what replaces it.
  SmallVector<std::pair<Value, Value>>
  emit(Emitter &e, DenseSet<Operation *> &roundings) const;

  MatrixShape shape;

private:
  unsigned countMatrices(unsigned cells) const {
    return llvm::divideCeil(cells, layout.order);
  }

  const Chain *findChain(unsigned row, unsigned column) const {
    if (row >= left->lines.size() || column >= right->lines.size())
      return nullptr;
    std::pair place(left->numbers[row], right->numbers[column]);
    auto found = grid->chains.find(
        isSwapped ? std::pair(place.second, place.first) : place);
    return found == grid->chains.end() ? nullptr : &found->second;
  }

  /// The first row and column of each area that has a chain.
  std::set<std::pair<unsigned, unsigned>> listAreas() const {
    DenseMap<unsigned, unsigned> rows, columns;
    for (auto [line, number] : llvm::enumerate(left->numbers))
      rows[number] = llvm::alignDown(line, height);
    for (auto [line, number] : llvm::enumerate(right->numbers))
      columns[number] = llvm::alignDown(line, width);
    std::set<std::pair<unsigned, unsigned>> areas;
    for (auto [a, b] : llvm::make_first_range(grid->chains))
      areas.emplace(rows[isSwapped ? b : a], columns[isSwapped ? a : b]);
    return areas;
  }

  std::optional<Source> findSource(const Factor &factor, unsigned size,
                                   unsigned line, unsigned step) const;
  Values emitOperand(Emitter &e, TileUse use, unsigned line,
                     unsigned step) const;

  const Grid *grid;
  const Factor *left, *right;
  bool isSwapped;
  LaneLayout layout;
  Type element;
  /// In matrices: those of an area, and the length of the chains.
  unsigned height, width, depth, steps;
};
} // namespace

std::optional<Source> Tiling::findSource(const Factor &factor, unsigned size,
                                         unsigned line, unsigned step) const {
  if (line + size > factor.lines.size() || step + depth > steps)
    return std::nullopt;
  const std::optional<MatrixInMemory> &first = factor.lines[line][step].memory;
  if (!first || first->alignment < widestWordBytes)
    return std::nullopt;
  auto [narrow, wide] = std::minmax(first->rowStride, first->columnStride);
  if (narrow != getBytes(element) || wide % widestWordBytes)
    return std::nullopt;
  Source source{&*first, first->rowStride, first->columnStride};
  if (factor.holdsColumns)
    std::swap(source.lineStride, source.stepStride);
  for (unsigned across : llvm::seq(size))
    for (unsigned along : llvm::seq(depth))
      if (const auto &other = factor.lines[line + across][step + along].memory;
          !other || other->element != element ||
          other->rowStride != first->rowStride ||
          other->columnStride != first->columnStride ||
          first->getDistanceTo(*other) !=
              layout.order *
                  (across * source.lineStride + along * source.stepStride))
        return std::nullopt;
  return source;
}

/// The tiles of an area of `a` or `b`, row after row.
Values Tiling::emitOperand(Emitter &e, TileUse use, unsigned line,
                           unsigned step) const {
  bool isLeft = use == TileUse::A;
  const Factor &factor = isLeft ? *left : *right;
  unsigned rows = isLeft ? height : depth, columns = isLeft ? depth : width;
  auto type = TileType::get(e.getContext(), isLeft ? shape.m : shape.k,
                            isLeft ? shape.k : shape.n, element, use);
  Values tiles;
  if (std::optional<Source> source =
          findSource(factor, isLeft ? height : width, line, step)) {
    countStatistic("loaded-operands");
    int64_t rowStride = isLeft ? source->lineStride : source->stepStride;
    int64_t columnStride = isLeft ? source->stepStride : source->lineStride;
    Term start = source->first->emitStart(e);
    for (unsigned row = 0; row < rows * layout.order; row += type.getRows())
      for (unsigned column = 0; column < columns * layout.order;
           column += type.getColumns())
        tiles.push_back(e.term<TileLoadOp>(
            type,
            Value(e.offset(source->first->root,
                           start + (row * rowStride + column * columnStride))),
            Value(), uint32_t(std::max(rowStride, columnStride)),
            rowStride < columnStride, TypeAttr()));
    return tiles;
  }

  countStatistic("packed-operands");
  Values matrices;
  for (unsigned row : llvm::seq(rows))
    for (unsigned column : llvm::seq(columns)) {
      unsigned across = line + (isLeft ? row : column),
               along = step + (isLeft ? column : row);
      bool isThere = across < factor.lines.size() && along < steps;
      matrices.push_back(e.mapLanes(layout.slots, [&](unsigned slot) -> Value {
        if (!isThere)
          return e.zero(element);
        Cell cell =
            Cell::of(factor.lines[across][along].value, slot).getUnwidened();
        Term scalar = e(cell.value)[cell.lane];
        return cell.getType() == element ? scalar
                                         : scalar.toF32().toFloat(element);
      }));
    }
  unsigned count = rows * columns * layout.order * layout.order /
                   (type.getRows() * type.getColumns());
  return e
      .make<TilePackOp>(SmallVector<Type>(count, type), matrices,
                        columns * layout.order, factor.holdsColumns == isLeft,
                        layout.order == 16 && layout.run == 2)
      .getResults();
}

SmallVector<std::pair<Value, Value>>
Tiling::emit(Emitter &e, DenseSet<Operation *> &roundings) const {
  auto type = TileType::get(e.getContext(), shape.m, shape.n, e.getF32Type(),
                            TileUse::C);
  Type cells = withLanes(e.getF32Type(), layout.slots);
  unsigned down = height * layout.order / shape.m,
           across = width * layout.order / shape.n,
           along = depth * layout.order / shape.k;
  bool isSplit = layout.order == 16 && layout.run == 2;
  std::map<std::pair<unsigned, unsigned>, Values> sums;
  for (auto [row, column] : listAreas()) {
    Values matrices;
    for (unsigned at : llvm::seq(height * width)) {
      const Chain *chain = findChain(row + at / width, column + at % width);
      matrices.push_back(chain ? e(chain->front()->getOperand(2)).toF32()
                               : e.undef(cells));
    }
    sums[{row, column}] =
        e.make<TilePackOp>(SmallVector<Type>(down * across, type), matrices,
                           width * layout.order, isSwapped, isSplit)
            .getResults();
  }

  for (unsigned step = 0; step < steps; step += depth) {
    std::map<unsigned, Values> lefts, rights;
    for (auto [row, column] : llvm::make_first_range(sums)) {
      if (!lefts.contains(row))
        lefts[row] = emitOperand(e, TileUse::A, row, step);
      if (!rights.contains(column))
        rights[column] = emitOperand(e, TileUse::B, column, step);
    }
    for (auto &[place, tiles] : sums)
      for (auto [at, sum] : llvm::enumerate(tiles))
        for (unsigned k : llvm::seq(along))
          sum = e.make<TileMultiplyOp>(
              type, lefts[place.first][at / across * along + k],
              rights[place.second][k * across + at % across], sum);
  }

  SmallVector<std::pair<Value, Value>> results;
  for (auto &[place, tiles] : sums) {
    auto unpack =
        e.make<TileUnpackOp>(SmallVector<Type>(height * width, cells), tiles,
                             width * layout.order, isSwapped, isSplit);
    for (auto [at, matrix] : llvm::enumerate(unpack.getResults()))
      if (const Chain *chain =
              findChain(place.first + at / width, place.second + at % width)) {
        Value old = chain->back()->getResult(0);
        results.emplace_back(old, e(matrix).toFloat(getElementTypeOrSelf(old)));
        if (old.getType() != cells)
          roundings.insert(results.back().second.getDefiningOp());
      }
  }
  return results;
}

/// Lines that lie side by side in memory end up side by side.
static Factor gather(ArrayRef<Chain> chains, unsigned operand,
                     MatrixLoadAnalysis &loads) {
  std::vector<SmallVector<Matrix, 4>> lines;
  for (const Chain &chain : chains)
    lines.push_back(llvm::map_to_vector<4>(chain, [&](MatrixMultiplyOp op) {
      return Matrix{op->getOperand(operand),
                    loads.find(op, op->getOperand(operand))};
    }));
  auto getDistance = [&](unsigned line) {
    const auto &first = lines[0][0].memory, &own = lines[line][0].memory;
    return first && own ? first->getDistanceTo(*own).value_or(INT64_MAX)
                        : INT64_MAX;
  };
  MatrixMultiplyOp any = chains[0][0];
  Factor factor{{},
                llvm::to_vector(llvm::seq<unsigned>(lines.size())),
                operand == 0 ? any.getTransposeA() : !any.getTransposeB()};
  llvm::sort(factor.numbers, [&](unsigned a, unsigned b) {
    return std::pair(getDistance(a), a) < std::pair(getDistance(b), b);
  });
  for (unsigned number : factor.numbers)
    factor.lines.push_back(lines[number]);
  return factor;
}

/// Moves the plain ops that use `value` too early behind `place`.
static void putOffUsers(ValueRange values, Operation *place) {
  llvm::SetVector<Operation *> early;
  auto addUsers = [&](ValueRange used) {
    for (Value value : used)
      for (Operation *user : value.getUsers())
        if (user->getBlock() == place->getBlock() &&
            user->isBeforeInBlock(place))
          early.insert(user);
  };
  addUsers(values);
  for (size_t next = 0; next < early.size(); ++next)
    addUsers(early[next]->getResults());
  auto ops = early.takeVector();
  llvm::sort(ops,
             [](Operation *a, Operation *b) { return b->isBeforeInBlock(a); });
  for (Operation *op : ops)
    op->moveAfter(place);
}

void tileGrid(const Grid &grid, ArrayRef<MatrixShape> shapes,
              MatrixLoadAnalysis &loads, DenseSet<Operation *> &roundings) {
  Factor a = gather(grid.rows, 0, loads), b = gather(grid.columns, 1, loads);
  std::vector<std::pair<double, Tiling>> tilings;
  for (MatrixShape shape : shapes)
    for (bool isSwapped : {false, true})
      if (shape.operands == grid.element) {
        Tiling tiling(grid, a, b, shape, isSwapped);
        tilings.emplace_back(tiling.estimateCost(), tiling);
      }
  const Tiling &best =
      std::ranges::min_element(tilings, {}, [](const auto &row) {
        return row.first;
      })->second;
  size_t count = grid.chains.size() * grid.rows[0].size();
  countStatistic("products", count);
  remarkPassed(grid.last, "joined", [&](raw_ostream &stream) {
    stream << "one of " << count << " products that became tiles of "
           << best.shape.print();
  });

  Values ends;
  for (const Chain &chain : llvm::make_second_range(grid.chains))
    ends.push_back(chain.back()->getResult(0));
  putOffUsers(ends, grid.last);
  Emitter e(grid.last->getParentOfType<EntryOp>());
  e.before(grid.last);
  for (auto [old, replacement] : best.emit(e, roundings))
    old.replaceAllUsesWith(replacement);
}

} // namespace mlir::air
