// A ray query that tries every primitive of a scene.
#ifndef AIR_RUN_REFERENCE_TRAVERSAL_H
#define AIR_RUN_REFERENCE_TRAVERSAL_H

#include "Run/Reference/Reference.h"

namespace mlir::air::reference {

using Point = std::array<double, 3>;
/// Four columns.
using Transform = std::array<Point, 4>;

struct Hit {
  enum Kind { None, Triangle, Box };
  Kind kind = None;
  unsigned instance = 0, geometry = 0, primitive = 0;
  /// To a box, that of the ray's entry.
  double distance = 0;
  Texel barycentrics = {};
  bool isFront = false, isOpaque = false;
  /// The ray in the instance's space.
  Point origin = {}, direction = {};
  Transform toWorld = {}, toObject = {};
};

struct Traversal {
  /// Finds all that the ray meets.
  void start(const Scene &scene, const InstanceStructure &structure,
             Variant variant);
  /// Whether there is a candidate that the shader decides on.
  bool proceed();
  void commit(double distance);

  /// SPIR-V's.
  unsigned flags = 0, mask = 0;
  Point origin = {}, direction = {};
  double least = 0, most = 0;
  /// The last comes next.
  std::vector<Hit> pending;
  Hit candidate, committed;
};

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_TRAVERSAL_H
