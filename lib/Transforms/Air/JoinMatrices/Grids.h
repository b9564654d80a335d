// The products of a block, sorted into those that can be computed together.
#ifndef AIR_TRANSFORMS_AIR_JOINMATRICES_GRIDS_H
#define AIR_TRANSFORMS_AIR_JOINMATRICES_GRIDS_H

#include "AirDialect/Analysis/MatrixLoads.h"
#include "AirDialect/DeviceProfile.h"

namespace mlir::air {

/// Products of which each adds to the one before, and to which nothing else
/// looks in between.
using Chain = SmallVector<MatrixMultiplyOp, 4>;

/// One product of larger matrices: the chains of a row have the same `a`s, and
/// those of a column the same `b`s. Some places may be empty.
struct Grid {
  /// A chain of each row, and of each column.
  SmallVector<Chain> rows, columns;
  std::map<std::pair<unsigned, unsigned>, Chain> chains;
  /// What the operands are to be given to the device as.
  MatrixShape::Element element;
  /// The last product. Nothing needs a result before it but plain ops.
  Operation *last = nullptr;
};

/// Nothing for a product that is to be left as it is.
using ElementChooser =
    function_ref<std::optional<MatrixShape::Element>(MatrixMultiplyOp)>;

/// In the order of their last products.
std::vector<Grid> findGrids(Block &block, const MatrixLoadAnalysis &loads,
                            ElementChooser chooseElement);

/// Replaces packs of accumulators that have only been unpacked before, also in
/// an earlier iteration. `roundings` are the narrowings of unpacked cells that
/// may be left out.
void carryTiles(EntryOp entry, const DenseSet<Operation *> &roundings);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_AIR_JOINMATRICES_GRIDS_H
