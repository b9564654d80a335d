// A matrix lies in memory if each lane's slots were loaded from
//
//   start + row * rowStride + column * columnStride
//
// with one start for the whole SIMD-group, and nothing was stored since.
#include "AirDialect/Analysis/MatrixLoads.h"
#include "AirDialect/Dialect/Memory.h"
#include "Analysis/LaneOffsets.h"

namespace mlir::air {

Cell Cell::of(Value value, unsigned lane) {
  if (auto extract = value.getDefiningOp<ExtractOp>())
    return of(extract.getVector(), extract.getLane());
  if (auto compose = value.getDefiningOp<ComposeOp>())
    return of(compose.getLanes()[lane]);
  return {value, lane};
}

Cell Cell::getUnwidened() const {
  auto extension = value.getDefiningOp<arith::ExtFOp>();
  return extension ? of(extension.getIn(), lane) : *this;
}

Term MatrixInMemory::emitStart(Emitter &e) const {
  Term lane = e.builtin(Builtin::thread_index_in_simdgroup);
  Term own = getMatrixRow(lane) * rowStride +
             layout.getFirstColumn(lane) * columnStride;
  // The mask changes nothing, but lets a driver join neighbouring loads.
  return (e(offset).resize(32) + extra - own) & -int64_t(alignment);
}

std::optional<int64_t>
MatrixInMemory::getDistanceTo(const MatrixInMemory &other) const {
  if (root != other.root || base != other.base)
    return std::nullopt;
  return int32_t(other.constant - constant);
}

MatrixLoadAnalysis::MatrixLoadAnalysis(EntryOp entry) : entry(entry) {
  number(entry.front());
}

MatrixLoadAnalysis::~MatrixLoadAnalysis() = default;

/// Other SIMD-groups' stores arrive through a barrier, a fence or an atomic.
static bool mayChangeSharedMemory(Operation *op) {
  if (std::optional<MemoryAccess> access = MemoryAccess::of(op))
    return isa<AtomicOp>(op) ||
           (access->writes() &&
            getSpace(access->getPointer()) == Space::Threadgroup);
  return isa<FenceOp, CallOp>(op) || (isa<BarrierOp>(op) && !isSimd(op));
}

/// Returns whether the block may change threadgroup memory.
bool MatrixLoadAnalysis::number(Block &block) {
  unsigned first = ++lastPeriod, period = first;
  for (Operation &op : block) {
    bool changes = mayChangeSharedMemory(&op);
    for (Region &region : op.getRegions())
      changes |= number(region.front());
    if (changes)
      period = ++lastPeriod;
    else if (isa<LoadOp, MatrixMultiplyOp>(op))
      periods[&op] = period;
  }
  return period != first;
}

std::optional<MatrixInMemory> MatrixLoadAnalysis::find(MatrixMultiplyOp product,
                                                       Value matrix) {
  MatrixInMemory found{LaneLayout(matrix.getType(), product.getSplit())};
  const LaneLayout &layout = found.layout;
  std::optional<LaneOffsets::Form> first;
  SmallVector<int32_t, 8> steps;
  for (unsigned slot : llvm::seq(layout.slots)) {
    Cell cell = Cell::of(matrix, slot).getUnwidened();
    auto load = cell.value.getDefiningOp<LoadOp>();
    if (!load || !getPeriod(load) || getPeriod(load) != getPeriod(product) ||
        load.getIsVolatile() || load.getCoherent() || load.getWord())
      return std::nullopt;
    auto [root, offset] = splitResolved(load.getPointer());
    if (!root || !offset || getSpace(root) != Space::Threadgroup)
      return std::nullopt;
    if (!offsets)
      offsets = std::make_unique<LaneOffsets>(entry);
    std::optional<LaneOffsets::Form> form = offsets->get(offset);
    if (!form || !form->table || getBits(offset.getType()) < 32)
      return std::nullopt;
    unsigned extra = cell.lane * getBytes(cell.getType());
    form->constant += extra;
    if (!first) {
      first = form;
      found.root = root;
      found.element = cell.getType();
      found.offset = offset;
      found.extra = extra;
    }
    if (root != found.root || cell.getType() != found.element ||
        form->table != first->table || form->addends != first->addends)
      return std::nullopt;
    steps.push_back(int32_t(form->constant - first->constant));
  }
  if (!first)
    return std::nullopt;

  // Lane 2 starts the second row.
  found.rowStride = int32_t((*first->table)[2]);
  found.columnStride = steps[1];
  auto locate = [&](unsigned row, unsigned column) {
    return row * found.rowStride + column * found.columnStride;
  };
  for (auto [slot, step] : llvm::enumerate(steps))
    if (step != locate(layout.getRowStep(slot), layout.getColumnStep(slot)))
      return std::nullopt;
  uint64_t lowBits = offsets->getAlignment(first->addends) | widestWordBytes;
  for (unsigned thread : llvm::seq(offsets->threads)) {
    unsigned lane = thread % simdLanes;
    uint64_t start = first->at(thread - lane);
    if (int32_t(first->at(thread) - start) !=
        locate(getMatrixRow(lane), layout.getFirstColumn(lane)))
      return std::nullopt;
    lowBits |= start;
  }
  found.alignment = lowBits & -lowBits;
  found.base = offsets->identify(*first);
  found.constant = int64_t(first->constant);
  return found;
}

} // namespace mlir::air
