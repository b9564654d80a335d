// An accumulator that is unpacked only to be packed again stays a tile:
//
//   air.loop (%c) {                          air.loop (air.tile_pack %c) {
//     %t = air.tile_pack %c                    %u = air.tile_multiply .., %t
//     %u = air.tile_multiply .., %t    ==>     air.repeat with %u
//     air.repeat with air.tile_unpack %u     }
//   }                                        air.tile_unpack ...
//
// Loops and ifs first get the tiles beside the cells. Then whatever uses those
// cells takes them from an unpack, so that they are carried no more.
#include "AirDialect/Analysis/Uniformity.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Transforms/Statistics.h"
#include "Transforms/Air/JoinMatrices/Grids.h"

#include "mlir/IR/Matchers.h"

namespace mlir::air {

/// Marks the blocks that all lanes of a SIMD-group run together, if any does,
/// because they multiply. Returns whether this is one.
static bool findMultiplying(Block &block, DenseSet<Block *> &whole) {
  bool isWhole = false;
  for (Operation &op : block) {
    isWhole |= isa<TileMultiplyOp, MatrixMultiplyOp>(op);
    // All that reach a loop run its body.
    for (Region &region : op.getRegions())
      isWhole |= findMultiplying(region.front(), whole) && isa<LoopOp>(op);
  }
  if (isWhole)
    whole.insert(&block);
  return isWhole;
}

/// The ifs and loops that no SIMD-group is divided in or around. Only there may
/// cells move between lanes where the kernel did not move them.
static DenseSet<Operation *> findUndivided(EntryOp entry) {
  DenseSet<Block *> whole{&entry.front()};
  findMultiplying(entry.front(), whole);
  UniformityAnalysis uniformity(entry, Scope::Simdgroup);
  DenseSet<Operation *> undivided;
  for (Operation *op : listOpsOf<IfOp, LoopOp>(entry)) {
    auto isWhole = [&](Region &region) {
      return whole.contains(&region.front());
    };
    if (!whole.contains(op->getBlock()) ||
        !(uniformity.hasUniformControl(op) ||
          llvm::any_of(op->getRegions(), isWhole)))
      continue;
    undivided.insert(op);
    for (Region &region : op->getRegions())
      whole.insert(&region.front());
  }
  return undivided;
}

namespace {
/// The slots of an area's matrices in turn. A cell without a value is padding.
using Cells = SmallVector<Cell, 8>;

class Carrier {
public:
  Carrier(EntryOp entry, const DenseSet<Operation *> &roundings)
      : e(entry), roundings(roundings), undivided(findUndivided(entry)) {}

  void run() {
    SmallVector<std::pair<Operation *, Values>> replaced;
    for (Operation *op : listOpsOf<TilePackOp>(e.entry)) {
      model = cast<TilePackOp>(op);
      if (cast<TileType>(model.getType(0)).getUse() != TileUse::C)
        continue;
      Cells cells;
      for (Value matrix : model.getMatrices())
        for (unsigned slot : llvm::seq(getLanes(matrix.getType())))
          cells.push_back(trace(matrix, slot));
      if (findOrigin(cells) != Origin::Lanes)
        replaced.emplace_back(op, getTiles(cells, op));
    }
    for (Merge &merge : merges)
      unpackInstead(merge);
    // A tile may be the stand-in of a result, and these have no other user yet.
    for (auto &[op, tiles] : replaced)
      op->replaceAllUsesWith(tiles);
    for (auto &[op, standIns] : addedResults)
      addResults(op, standIns);
  }

private:
  /// Of cells that are zero, or go round a loop as they are, nothing is known.
  enum class Origin { Unknown, Lanes, Tiles };

  /// Tiles that are to stand for cells which an if or a loop gives.
  struct Merge {
    TilePackOp model;
    Cells cells;
    Values tiles;
  };

  Cell trace(Value value, unsigned lane) const {
    Cell cell = Cell::of(value, lane);
    if (cell.value.getDefiningOp<UndefOp>())
      return {};
    // Only a merge or a rounding of ours is of interest behind an extension.
    cell = cell.getUnwidened();
    if (Operation *op = cell.value.getDefiningOp(); roundings.contains(op))
      return Cell::of(op->getOperand(0), cell.lane);
    return cell;
  }

  static bool isZero(const Cells &cells) {
    return llvm::all_of(cells, [](Cell cell) {
      return !cell.value || matchPattern(cell.value, m_PosZeroFloat());
    });
  }

  /// The one op whose results, or whose body's arguments, the cells are.
  static std::pair<Operation *, bool> findOwner(const Cells &cells) {
    std::optional<std::pair<Operation *, bool>> owner;
    for (Cell cell : cells) {
      if (!cell.value)
        continue;
      Operation *op = cell.value.getDefiningOp();
      std::pair own(op ? op : cell.value.getParentBlock()->getParentOp(), !op);
      if (owner && owner != own)
        return {};
      owner = own;
    }
    return owner.value_or(std::pair<Operation *, bool>());
  }

  static unsigned getIndex(Value value) {
    auto result = dyn_cast<OpResult>(value);
    return result ? result.getResultNumber()
                  : cast<BlockArgument>(value).getArgNumber();
  }

  /// The cells at the same places of other values, traced or as they are.
  Cells moveTo(const Cells &cells, ValueRange values,
               bool traces = true) const {
    return llvm::map_to_vector<8>(cells, [&](Cell cell) {
      if (!cell.value)
        return cell;
      Value other = values[getIndex(cell.value)];
      return traces ? trace(other, cell.lane) : Cell{other, cell.lane};
    });
  }

  bool isUnpacked(const Cells &cells, Operation *owner) {
    auto unpack = dyn_cast_if_present<TileUnpackOp>(owner);
    if (!unpack ||
        !llvm::equal(unpack.getOperandTypes(), model.getResultTypes()) ||
        !llvm::equal(unpack.getResultTypes(), model.getOperandTypes()) ||
        unpack->getAttrDictionary() != model->getAttrDictionary())
      return false;
    unsigned slots = getLanes(unpack.getType(0));
    return llvm::all_of(llvm::enumerate(cells), [&](auto row) {
      auto [index, cell] = row;
      return !cell.value || cell == Cell{unpack.getResult(index / slots),
                                         unsigned(index % slots)};
    });
  }

  using Key = std::vector<std::pair<const void *, unsigned>>;
  Key getKey(const Cells &cells) {
    Key key{{model->getAttrDictionary().getAsOpaquePointer(), 0},
            {model.getType(0).getAsOpaquePointer(), model.getNumOperands()}};
    for (Cell cell : cells)
      key.push_back(cell.getKey());
    return key;
  }

  Origin findOrigin(const Cells &cells) {
    if (isZero(cells))
      return Origin::Unknown;
    Operation *owner = findOwner(cells).first;
    if (isUnpacked(cells, owner))
      return Origin::Tiles;
    if (!undivided.contains(owner))
      return Origin::Lanes;
    auto loop = dyn_cast<LoopOp>(owner);
    auto [known, isNew] = origins.try_emplace(
        getKey(moveTo(cells, owner->getResults(), false)), Origin::Unknown);
    if (!isNew)
      return known->second;
    Origin origin = Origin::Unknown;
    for (Region &region : owner->getRegions())
      origin = std::max(
          origin, findOrigin(moveTo(
                      cells, region.front().back().getOperands().drop_front(
                                 bool(loop)))));
    if (loop && origin == Origin::Unknown)
      origin = findOrigin(moveTo(cells, loop.getInitial()));
    return known->second = origin;
  }

  /// The cells as tiles, which can be used before `user`.
  Values getTiles(const Cells &cells, Operation *user) {
    e.before(user);
    if (isZero(cells))
      return Values(model.getNumResults(), e.zero(model.getType(0)));
    auto [owner, isInside] = findOwner(cells);
    if (isUnpacked(cells, owner))
      return owner->getOperands();
    if (findOrigin(cells) != Origin::Lanes) {
      Key key = getKey(cells);
      if (!carried.contains(key))
        carry(owner, moveTo(cells, owner->getResults(), false));
      return carried[key];
    }
    Operation *pack = model->clone();
    unsigned slots = getLanes(model.getOperand(0).getType());
    for (OpOperand &matrix : pack->getOpOperands())
      matrix.set(e.mapLanes(slots, [&](unsigned slot) {
        Cell cell = cells[matrix.getOperandNumber() * slots + slot];
        return cell.value ? e(cell.value)[cell.lane].toF32()
                          : e.zero(e.getF32Type());
      }));
    return e.insert(pack)->getResults();
  }

  void record(const Cells &cells, const Values &tiles) {
    carried[getKey(cells)] = tiles;
    merges.push_back({model, cells, tiles});
  }

  /// The other results that end as these do: what follows a loop takes its
  /// values from results of its own.
  Cells findExits(LoopOp loop, const Cells &results) {
    ValueRange next = loop.getBody().front().back().getOperands().drop_front();
    auto [exits, isNew] = exitsOf.try_emplace(loop);
    for (OpResult result :
         isNew ? loop->getResults() : loop->getResults().take_front(0))
      if (loop.getBody().getArgument(getIndex(result)).use_empty() &&
          isa<FloatType>(getElementTypeOrSelf(result)))
        for (unsigned lane : llvm::seq(getLanes(result.getType())))
          exits->second[trace(next[getIndex(result)], lane).getKey()] = {result,
                                                                         lane};
    return llvm::map_to_vector<8>(moveTo(results, next), [&](Cell cell) {
      return cell.value ? exits->second.lookup(cell.getKey()) : Cell();
    });
  }

  /// Has an if or a loop give these cells of its results as tiles too.
  void carry(Operation *op, const Cells &results) {
    countStatistic("carried-tiles", model.getNumResults());
    auto loop = dyn_cast<LoopOp>(op);
    Values standIns, arguments;
    e.setInsertionPointAfter(op);
    for (Type type : model.getResultTypes()) {
      standIns.push_back(e.make<UndefOp>(type));
      if (loop)
        arguments.push_back(loop.getBody().addArgument(type, op->getLoc()));
    }
    llvm::append_range(addedResults[op], standIns);
    record(results, standIns);
    if (loop) {
      record(moveTo(results, loop.getBody().getArguments(), false), arguments);
      merges.push_back({model, findExits(loop, results), standIns});
    }

    // The places are taken first, since what fills them may carry more.
    SmallVector<std::pair<Operation *, unsigned>> places;
    for (Region &region : op->getRegions())
      places.emplace_back(&region.front().back(), 0);
    if (loop)
      places.emplace_back(op, 0);
    for (auto &[user, first] : places) {
      first = user->getNumOperands();
      user->insertOperands(first, standIns);
    }
    for (auto [user, first] : places)
      user->setOperands(first, standIns.size(),
                        getTiles(moveTo(results, user->getOperands().drop_front(
                                                     isa<RepeatOp>(user))),
                                 user));
  }

  /// Replaces each value of which tiles hold all the lanes.
  void unpackInstead(Merge &merge) {
    if (auto argument = dyn_cast<BlockArgument>(merge.tiles[0]))
      e.setInsertionPointToStart(argument.getOwner());
    else
      e.setInsertionPointAfterValue(merge.tiles.back());
    auto unpack =
        e.make<TileUnpackOp>(merge.model.getOperandTypes(), merge.tiles,
                             merge.model->getAttrDictionary().getValue());
    unsigned slots = getLanes(unpack.getType(0));
    for (auto [index, cell] : llvm::enumerate(merge.cells)) {
      if (!cell.value)
        continue;
      Cells &lanes = unpacked[cell.value];
      lanes.resize(getLanes(cell.value.getType()));
      if (lanes[cell.lane].value)
        continue;
      lanes[cell.lane] = {unpack.getResult(index / slots),
                          unsigned(index % slots)};
      if (llvm::is_contained(lanes, Cell()))
        continue;
      Operation *last = unpack;
      for (Cell lane : lanes)
        if (last->isBeforeInBlock(lane.value.getDefiningOp()))
          last = lane.value.getDefiningOp();
      e.setInsertionPointAfter(last);
      cell.value.replaceAllUsesWith(e.mapLanes(lanes.size(), [&](unsigned at) {
                                       return e(
                                           lanes[at].value)[lanes[at].lane];
                                     }).toFloat(cell.getType()));
    }
  }

  static void addResults(Operation *op, const Values &standIns) {
    SmallVector<Type> types(op->getResultTypes());
    llvm::append_range(types, ValueRange(standIns).getTypes());
    ResultRange results = moveRegions(op, types)->getResults();
    for (auto [standIn, result] :
         llvm::zip(standIns, results.take_back(standIns.size())))
      replaceOp(standIn.getDefiningOp(), result);
    replaceOp(op, results.drop_back(standIns.size()));
  }

  Emitter e;
  const DenseSet<Operation *> &roundings;
  DenseSet<Operation *> undivided;
  /// The pack whose cells are being followed.
  TilePackOp model;
  std::map<Key, Origin> origins;
  std::map<Key, Values> carried;
  std::vector<Merge> merges;
  DenseMap<Operation *, DenseMap<Key::value_type, Cell>> exitsOf;
  DenseMap<Value, Cells> unpacked;
  llvm::MapVector<Operation *, Values> addedResults;
};
} // namespace

void carryTiles(EntryOp entry, const DenseSet<Operation *> &roundings) {
  Carrier(entry, roundings).run();
}

} // namespace mlir::air
