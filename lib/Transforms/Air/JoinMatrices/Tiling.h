// Computes a grid of products with the device's tiles.
#ifndef AIR_TRANSFORMS_AIR_JOINMATRICES_TILING_H
#define AIR_TRANSFORMS_AIR_JOINMATRICES_TILING_H

#include "Transforms/Air/JoinMatrices/Grids.h"

namespace mlir::air {

Type getCellType(MatrixShape::Element element, MLIRContext *context);

/// Replaces the grid's products, in the cheapest of the shapes, of which one
/// must have its element. Adds the ops that narrow its results to `roundings`.
/// The products stay, without uses.
void tileGrid(const Grid &grid, ArrayRef<MatrixShape> shapes,
              MatrixLoadAnalysis &loads, DenseSet<Operation *> &roundings);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_AIR_JOINMATRICES_TILING_H
