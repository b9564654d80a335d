// Which matrices the lanes of a SIMD-group have loaded, cell by cell, from one
// tile of threadgroup memory.
#ifndef AIRDIALECT_ANALYSIS_MATRIXLOADS_H
#define AIRDIALECT_ANALYSIS_MATRIXLOADS_H

#include "AirDialect/Dialect/Lanes.h"

namespace mlir::air {

class LaneOffsets;

/// A scalar, or one lane of a vector.
struct Cell {
  /// Looks through `air.extract` and `air.compose`.
  static Cell of(Value value, unsigned lane = 0);
  /// What it was before it was extended to a wider float.
  Cell getUnwidened() const;
  Type getType() const { return getElementTypeOrSelf(value); }
  auto getKey() const { return std::pair(value.getAsOpaquePointer(), lane); }
  bool operator==(const Cell &) const = default;

  Value value;
  unsigned lane = 0;
};

/// Where a matrix lies. All distances are in bytes.
struct MatrixInMemory {
  /// The offset of its first cell, which is the same in all lanes.
  Term emitStart(Emitter &e) const;
  /// How far `other` starts after this one, if that is constant.
  std::optional<int64_t> getDistanceTo(const MatrixInMemory &other) const;

  LaneLayout layout;
  Value root;
  Type element;
  int64_t rowStride, columnStride;
  /// Of the start; at most 16.
  unsigned alignment;

  /// A lane's first slot lies at `offset` plus `extra`.
  Value offset;
  unsigned extra;
  /// Two starts with one `base` are as far apart as their `constant`s.
  unsigned base;
  int64_t constant;
};

/// An analysis of a structured entry whose pointers are resolved.
class MatrixLoadAnalysis {
public:
  explicit MatrixLoadAnalysis(EntryOp entry);
  ~MatrixLoadAnalysis();

  /// Where an operand of the product can be loaded from at the product's place.
  std::optional<MatrixInMemory> find(MatrixMultiplyOp product, Value matrix);

  /// Between two loads or products of one period, which lie in one block,
  /// nothing changes threadgroup memory.
  unsigned getPeriod(Operation *op) const { return periods.lookup(op); }

private:
  bool number(Block &block);

  EntryOp entry;
  DenseMap<Operation *, unsigned> periods;
  unsigned lastPeriod = 0;
  std::unique_ptr<LaneOffsets> offsets;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_MATRIXLOADS_H
