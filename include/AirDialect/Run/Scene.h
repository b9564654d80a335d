// Acceleration structures and intersection function tables, as a job gives
// them.
#ifndef AIRDIALECT_RUN_SCENE_H
#define AIRDIALECT_RUN_SCENE_H

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace mlir::air {

/// The names are keys of the job's buffers.
struct Geometry {
  bool isBoxes = false, isOpaque = false;
  std::string points, indices, data;
  unsigned stride = 0, dataStride = 0, tableOffset = 0;
  /// Once it is loaded: three corners for each triangle, or two for each box.
  std::vector<std::array<float, 3>> corners;

  unsigned getCornerCount() const { return isBoxes ? 2 : 3; }
  size_t getPrimitiveCount() const { return corners.size() / getCornerCount(); }
};

/// MTLAccelerationStructureUserIDInstanceDescriptor.
struct Instance {
  enum Option { NeverCulls = 1, FlipsFaces = 2, Opaque = 4, NonOpaque = 8 };
  /// Four columns.
  std::array<std::array<float, 3>, 4> transform = {
      {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  uint32_t options = 0, mask = ~0u, tableOffset = 0, structure = 0, userId = 0;
};

struct InstanceStructure {
  /// The buffer of descriptors, and the primitive structures that they count.
  std::string descriptors;
  bool hasUserIds = false;
  std::vector<std::string> structures;
  /// Once it is loaded.
  std::vector<Instance> instances;
};

struct IntersectionTable {
  /// An empty name leaves its place empty.
  std::vector<std::string> functions;
  std::map<unsigned, std::string> buffers;
};

/// Each by the key that it is bound under.
struct Scene {
  bool empty() const {
    return primitives.empty() && instances.empty() && tables.empty();
  }

  std::map<std::string, std::vector<Geometry>> primitives;
  /// Loading adds one, of one instance, for each primitive structure.
  std::map<std::string, InstanceStructure> instances;
  std::map<std::string, IntersectionTable> tables;
};

} // namespace mlir::air

#endif // AIRDIALECT_RUN_SCENE_H
