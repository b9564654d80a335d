#include "Run/Scene.h"
#include "Run/Numbers.h"
#include "Run/Vulkan/Api.h"
#include "air-c/AirRays.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace llvm;

namespace mlir::air {

static Error findBytes(const Job &job, const std::string &key,
                       StringRef &bytes) {
  std::optional<Place> place = job.findBuffer(key);
  if (!place)
    return makeError("the scene needs buffer {0}", key);
  bytes = StringRef(job.storage.buffers.at(place->buffer).bytes)
              .substr(place->offset);
  return Error::success();
}

static Error loadIndices(const Job &job, const std::string &key,
                         std::vector<uint64_t> &indices) {
  StringRef bytes;
  AIR_TRY(findBytes(job, key, bytes));
  const std::string &name = job.findBuffer(key)->buffer;
  const ElementInfo &info = describe(
      job.elements.contains(name)
          ? job.elements.at(name)
          : job.storage.buffers.at(name).element.value_or(Element::U32));
  if (info.isFloat || (info.bytes != 2 && info.bytes != 4))
    return makeError("the indices {0} must be u16 or u32", key);
  for (; bytes.size() >= info.bytes; bytes = bytes.substr(info.bytes))
    indices.push_back(readBits(bytes.data(), info.bytes));
  return Error::success();
}

static Error loadGeometry(const Job &job, Geometry &geometry) {
  constexpr size_t cornerBytes = sizeof geometry.corners[0];
  StringRef bytes;
  AIR_TRY(findBytes(job, geometry.points, bytes));
  // A vertex, or a box.
  size_t size = cornerBytes * (1 + geometry.isBoxes),
         stride = geometry.stride ? geometry.stride : size,
         count = bytes.size() < size ? 0 : (bytes.size() - size) / stride + 1;
  if (stride < size)
    return makeError("the stride of {0} must be {1} or more", geometry.points,
                     size);
  std::vector<uint64_t> indices;
  if (geometry.indices.empty())
    append_range(indices, seq(count));
  else
    AIR_TRY(loadIndices(job, geometry.indices, indices));
  if (!geometry.isBoxes && indices.size() % 3)
    return makeError("{0} vertices of {1} are no whole triangles",
                     indices.size(), geometry.points);
  for (uint64_t index : indices) {
    if (index >= count)
      return makeError("the index {0} lies outside buffer {1}", index,
                       geometry.points);
    for (size_t at = 0; at < size; at += cornerBytes)
      std::memcpy(&geometry.corners.emplace_back(),
                  bytes.data() + index * stride + at, cornerBytes);
  }
  for (auto [index, corner] : enumerate(geometry.corners))
    for (auto [axis, number] : enumerate(corner))
      if (!std::isfinite(number) ||
          (geometry.isBoxes && number < geometry.corners[index & ~1][axis]))
        return makeError("{0} has a number that is not finite, or a box whose "
                         "least corner is not its first",
                         geometry.points);
  if (geometry.data.empty())
    return Error::success();
  AIR_TRY(findBytes(job, geometry.data, bytes));
  return bytes.size() / geometry.dataStride >= geometry.getPrimitiveCount()
             ? Error::success()
             : makeError("buffer {0} has too little data for its primitives",
                         geometry.data);
}

static Error loadInstances(const Job &job, InstanceStructure &structure) {
  for (const std::string &name : structure.structures)
    if (!job.scene.primitives.contains(name))
      return makeError("there is no primitive structure {0}; see --geometry",
                       name);
  StringRef bytes;
  AIR_TRY(findBytes(job, structure.descriptors, bytes));
  size_t size =
      structure.hasUserIds ? sizeof(Instance) : offsetof(Instance, userId);
  if (bytes.size() % size)
    return makeError("buffer {0} holds no whole descriptors of {1} bytes",
                     structure.descriptors, size);
  for (uint32_t number : seq(bytes.size() / size)) {
    Instance &instance =
        structure.instances.emplace_back(Instance{.userId = number});
    std::copy_n(bytes.data() + number * size, size,
                reinterpret_cast<char *>(&instance));
    constexpr unsigned both = Instance::Opaque | Instance::NonOpaque;
    if (instance.structure >= structure.structures.size() ||
        instance.options >= both)
      return makeError("instance {0} in buffer {1} names no structure, or has "
                       "options that cannot be",
                       number, structure.descriptors);
  }
  return Error::success();
}

template <typename Record>
static void append(std::string &bytes, const Record &record) {
  bytes.append(reinterpret_cast<const char *>(&record), sizeof record);
}

static Error addBuffer(Job &job, const std::string &key, std::string bytes) {
  if (job.findBuffer(key))
    return makeError("the key {0} is given twice", key);
  job.storage.buffers[key].bytes = std::move(bytes);
  return Error::success();
}

static Error addStructure(Job &job, const std::string &key,
                          const InstanceStructure &structure) {
  size_t start = sizeof(AirStructureHeader) +
                 structure.instances.size() * sizeof(AirInstanceRecord);
  std::string bytes(sizeof(AirStructureHeader), 0), geometries;
  std::vector<uint32_t> starts;
  for (const std::string &name : structure.structures) {
    starts.push_back(start + geometries.size());
    for (const Geometry &geometry : job.scene.primitives.at(name)) {
      if (!geometry.data.empty())
        job.embeddings.push_back({key, start + geometries.size(),
                                  Embedding::Kind::Buffer, geometry.data});
      append(geometries,
             AirGeometryRecord{0, geometry.dataStride, geometry.tableOffset});
    }
  }
  for (const Instance &instance : structure.instances)
    append(bytes, AirInstanceRecord{instance.userId, instance.tableOffset,
                                    starts[instance.structure]});
  job.embeddings.push_back({key, 0, Embedding::Kind::Structure, key});
  return addBuffer(job, key, bytes + geometries);
}

static Error addTables(Job &job, Options &options) {
  bool isGiven = options.isGiven("intersection-functions");
  SmallVector<StringRef> linked;
  StringRef(options.intersectionFunctions)
      .split(linked, ',', -1, /*KeepEmpty=*/false);
  for (const auto &[key, table] : job.scene.tables) {
    std::string bytes;
    append(bytes,
           AirIntersectionTable{.size = uint32_t(table.functions.size())});
    for (StringRef name : table.functions) {
      if (!name.empty() && !is_contained(linked, name)) {
        if (isGiven)
          return makeError("--intersection-functions lacks '{0}'", name);
        linked.push_back(name);
      }
      append(
          bytes,
          uint32_t(name.empty() ? 0 : find(linked, name) - linked.begin() + 1));
    }
    for (const auto &[slot, name] : table.buffers)
      job.embeddings.push_back({key, 8 * slot, Embedding::Kind::Buffer, name});
    AIR_TRY(addBuffer(job, key, std::move(bytes)));
  }
  return isGiven || job.scene.tables.empty()
             ? Error::success()
             : options.set("intersection-functions=" + join(linked, ","));
}

Error loadScene(Job &job, Options &options) {
  Scene &scene = job.scene;
  for (InstanceStructure &structure : make_second_range(scene.instances))
    AIR_TRY(loadInstances(job, structure));
  for (auto &[key, geometries] : scene.primitives) {
    for (Geometry &geometry : geometries) {
      if (geometry.isBoxes != geometries[0].isBoxes)
        return makeRefusal(
            "structure {0} has triangles and boxes, which Vulkan "
            "keeps in two",
            key);
      AIR_TRY(loadGeometry(job, geometry));
    }
    if (!scene.instances
             .emplace(key,
                      InstanceStructure{.structures = {key}, .instances = {{}}})
             .second)
      return makeError("the key {0} is given twice", key);
  }
  for (const auto &[key, structure] : scene.instances)
    AIR_TRY(addStructure(job, key, structure));
  AIR_TRY(addTables(job, options));
  return job.verify();
}

} // namespace mlir::air
