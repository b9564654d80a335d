#include "Run/Reference/Raster.h"

#include <cmath>

using namespace llvm;

namespace mlir::air::reference {

Figure::Figure(ArrayRef<const Vertex *> list, const Extent &target, bool snaps)
    : vertices(list) {
  bool isBounded = true;
  for (auto [vertex, corner] : zip(vertices, corners)) {
    auto [x, y, z, w] = vertex->position;
    corner = {(w + x) * target[0] / 2, (w - y) * target[1] / 2, w};
    isBounded &= w > 0;
    for (unsigned axis = 0; axis < 2 && w > 0 && snaps; ++axis)
      corner[axis] = std::rint(corner[axis] / w * 256) / 256 * w;
  }
  for (unsigned index = 0; index < 3; ++index) {
    const auto &a = corners[(index + 1) % 3], &b = corners[(index + 2) % 3];
    edges[index] = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                    a[0] * b[1] - a[1] * b[0]};
  }
  double radius = vertices.size() == 1 ? vertices[0]->pointSize / 2 : 0;
  if (vertices.size() == 3)
    determinant = edges[0][0] * corners[0][0] + edges[0][1] * corners[0][1] +
                  edges[0][2] * corners[0][2];
  for (unsigned axis = 0; axis < 2 && determinant != 0; ++axis) {
    double first = isBounded ? INFINITY : 0, last = isBounded ? 0 : INFINITY;
    for (const auto &corner : ArrayRef(corners).take_front(vertices.size())) {
      first = std::fmin(first, corner[axis] / corner[2] - radius);
      last = std::fmax(last, corner[axis] / corner[2] + radius + 1);
    }
    low[axis] = std::clamp<double>(first, 0, target[axis]);
    high[axis] = std::clamp<double>(last, 0, target[axis]);
  }
}

Texel Figure::getEdges(double x, double y) const {
  if (vertices.size() == 1)
    return {1 / corners[0][2]};
  Texel values = {};
  for (auto [value, edge] : zip(values, edges))
    value = (edge[0] * x + edge[1] * y + edge[2]) / determinant;
  return values;
}

Texel Figure::getWeights(double x, double y, bool perspective) const {
  Texel weights = getEdges(x, y);
  double sum = weights[0] + weights[1] + weights[2];
  for (auto [weight, corner] : zip(weights, corners))
    weight = perspective ? weight / sum : weight * corner[2];
  return weights;
}

Texel Figure::getPosition(double x, double y) const {
  Texel position = {x, y, 0, 0}, weights = getEdges(x, y);
  for (auto [weight, vertex] : zip(weights, vertices)) {
    position[2] += weight * vertex->position[2];
    position[3] += weight;
  }
  position[2] = float(position[2]);
  return position;
}

Texel Figure::getPointCoordinate(double x, double y) const {
  auto [centreX, centreY, w] = corners[0];
  return {0.5 + (x - centreX / w) / vertices[0]->pointSize,
          0.5 + (y - centreY / w) / vertices[0]->pointSize};
}

bool Figure::covers(double x, double y) const {
  if (vertices.size() == 1) {
    Texel at = getPointCoordinate(x, y);
    if (!(at[0] >= 0 && at[0] < 1 && at[1] >= 0 && at[1] < 1))
      return false;
  } else {
    // A centre on an edge belongs to the triangle if that is a left or a top
    // edge.
    Texel values = getEdges(x, y);
    for (auto [value, edge] : zip(values, edges))
      if (!(value > 0 ||
            (value == 0 &&
             (edge[0] != 0 ? edge[0] : edge[1]) / determinant > 0)))
        return false;
  }
  Texel position = getPosition(x, y), weights = getWeights(x, y, true);
  for (size_t plane = 0; plane < vertices[0]->clipDistances.size(); ++plane) {
    double distance = 0;
    for (auto [weight, vertex] : zip(weights, vertices))
      distance += weight * vertex->clipDistances[plane];
    if (distance < 0)
      return false;
  }
  return position[2] > -1e-7 && position[2] <= 1 && position[3] > 0;
}

} // namespace mlir::air::reference
