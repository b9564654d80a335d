// Which pixels a primitive covers, and the values of its varyings there.
#ifndef AIR_RUN_REFERENCE_RASTER_H
#define AIR_RUN_REFERENCE_RASTER_H

#include "AirDialect/Run/Job.h"

namespace mlir::air::reference {

/// What the vertex function gave.
struct Vertex {
  Texel position = {};
  double pointSize = 1;
  unsigned layer = 0;
  std::vector<double> clipDistances;
  /// In the order of the function's outputs.
  std::vector<Texel> outputs;
};

/// A triangle or a point. Triangles are rasterized in homogeneous coordinates,
/// so that none needs clipping.
class Figure {
public:
  /// One vertex or three. Devices place them on a grid of 1/256 pixel, but some
  /// interpolate from where they were.
  Figure(llvm::ArrayRef<const Vertex *> vertices, const Extent &target,
         bool snaps);

  bool isFront() const { return determinant > 0; }
  /// Whether a position in pixels is inside.
  bool covers(double x, double y) const;
  /// The weights of the vertices at a position in pixels.
  Texel getWeights(double x, double y, bool perspective) const;
  /// As a fragment function's [[position]].
  Texel getPosition(double x, double y) const;
  Texel getPointCoordinate(double x, double y) const;

  llvm::SmallVector<const Vertex *, 3> vertices;
  /// The pixels that it may cover: the first, and one past the last.
  std::array<unsigned, 2> low = {}, high = {};

private:
  /// The vertices' weights over w, which are linear in x and y.
  Texel getEdges(double x, double y) const;

  /// Pixel x and y times w, and w.
  std::array<std::array<double, 3>, 3> corners = {}, edges = {};
  double determinant = 1;
};

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_RASTER_H
