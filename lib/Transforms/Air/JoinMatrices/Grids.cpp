// A kernel's tiled product arrives unrolled, in any order:
//
//   c00 += a0 * b0;  c01 += a0 * b1;  c11 += a1 * b1;  c10 += a1 * b0;
//   c00 += a2 * b2;  ...
//
// Products are linked into chains by their accumulators, and chains into grids
// by their operands.
#include "Transforms/Air/JoinMatrices/Grids.h"
#include "AirDialect/Dialect/Flow.h"

#include "llvm/ADT/IntEqClasses.h"

namespace mlir::air {

namespace {
/// What the products of a grid have in common.
using Kind =
    std::tuple<unsigned, MatrixShape::Element, const void *, bool, bool, bool>;

struct Candidate {
  Chain chain;
  Kind kind;
  unsigned row = 0, column = 0;
};
} // namespace

static std::vector<Candidate> findChains(Block &block,
                                         const MatrixLoadAnalysis &loads,
                                         ElementChooser chooseElement) {
  std::vector<Candidate> all;
  DenseMap<Value, size_t> ends;
  for (auto op : block.getOps<MatrixMultiplyOp>()) {
    std::optional<MatrixShape::Element> element = chooseElement(op);
    if (!element)
      continue;
    Kind kind{loads.getPeriod(op),
              *element,
              op.getType().getAsOpaquePointer(),
              op.getTransposeA(),
              op.getTransposeB(),
              op.getSplit()};
    size_t index = ends.lookup_or(op.getC(), all.size());
    if (index == all.size() || !op.getC().hasOneUse() ||
        all[index].kind != kind) {
      index = all.size();
      all.push_back({{}, kind});
    }
    all[index].chain.push_back(op);
    ends[op] = index;
  }
  llvm::sort(all, [](const Candidate &a, const Candidate &b) {
    return a.chain.back()->isBeforeInBlock(b.chain.back());
  });
  return all;
}

/// Numbers the rows and the columns, and joins those that meet in a chain.
static llvm::IntEqClasses connect(MutableArrayRef<Candidate> all) {
  using Key =
      std::tuple<Kind, unsigned, std::vector<decltype(Cell().getKey())>>;
  std::map<Key, unsigned> lines;
  auto number = [&](const Candidate &candidate, unsigned operand) {
    Key key{candidate.kind, operand, {}};
    for (MatrixMultiplyOp op : candidate.chain)
      for (unsigned slot : llvm::seq(getLanes(op.getType())))
        std::get<2>(key).push_back(
            Cell::of(op->getOperand(operand), slot).getUnwidened().getKey());
    return lines.try_emplace(std::move(key), lines.size()).first->second;
  };
  llvm::IntEqClasses classes(2 * all.size());
  for (Candidate &candidate : all) {
    candidate.row = number(candidate, 0);
    candidate.column = number(candidate, 1);
    classes.join(candidate.row, candidate.column);
  }
  return classes;
}

/// For each op: the first one that needs its results and cannot be put off.
static DenseMap<Operation *, Operation *> findDeadlines(Block &block) {
  DenseMap<Operation *, Operation *> deadlines;
  for (Operation &op : llvm::reverse(block)) {
    if (!isPlain(&op) && !isa<MatrixMultiplyOp>(op))
      continue;
    Operation *first = &block.back();
    for (Operation *user : op.getUsers()) {
      user = block.findAncestorOpInBlock(*user);
      user = isPlain(user) ? deadlines[user] : user;
      first = user->isBeforeInBlock(first) ? user : first;
    }
    deadlines[&op] = first;
  }
  return deadlines;
}

namespace {
struct OpenGrid {
  Grid grid;
  DenseMap<unsigned, unsigned> rows, columns;
  Operation *deadline = nullptr;

  bool takes(const Candidate &candidate) const {
    return candidate.chain.back()->isBeforeInBlock(deadline) &&
           !grid.chains.contains({rows.lookup_or(candidate.row, ~0u),
                                  columns.lookup_or(candidate.column, ~0u)});
  }

  void add(const Candidate &candidate, Operation *needed) {
    auto [row, isNewRow] = rows.try_emplace(candidate.row, rows.size());
    auto [column, isNewColumn] =
        columns.try_emplace(candidate.column, columns.size());
    if (isNewRow)
      grid.rows.push_back(candidate.chain);
    if (isNewColumn)
      grid.columns.push_back(candidate.chain);
    grid.chains[{row->second, column->second}] = candidate.chain;
    grid.element = std::get<MatrixShape::Element>(candidate.kind);
    grid.last = candidate.chain.back();
    if (!deadline || needed->isBeforeInBlock(deadline))
      deadline = needed;
  }
};
} // namespace

std::vector<Grid> findGrids(Block &block, const MatrixLoadAnalysis &loads,
                            ElementChooser chooseElement) {
  std::vector<Candidate> all = findChains(block, loads, chooseElement);
  if (all.empty())
    return {};
  llvm::IntEqClasses classes = connect(all);
  DenseMap<Operation *, Operation *> deadlines = findDeadlines(block);
  std::vector<Grid> grids;
  std::map<unsigned, OpenGrid> open;
  for (const Candidate &candidate : all) {
    OpenGrid &current = open[classes.findLeader(candidate.row)];
    if (current.deadline && !current.takes(candidate))
      grids.push_back(std::exchange(current, OpenGrid()).grid);
    current.add(candidate, deadlines[candidate.chain.back()]);
  }
  for (OpenGrid &rest : llvm::make_second_range(open))
    grids.push_back(std::move(rest.grid));
  llvm::sort(grids, [](const Grid &a, const Grid &b) {
    return a.last->isBeforeInBlock(b.last);
  });
  return grids;
}

} // namespace mlir::air
