// Draws meshes in the reference: each group of the object function, and then
// the groups that it launches.
#include "Run/Reference/Operation.h"
#include "Run/Reference/Painter.h"
#include "Run/Reference/Threadgroup.h"

using namespace llvm;

namespace mlir::air::reference {
namespace {

/// A group of either function.
struct Launcher : Threadgroup {
  Error load(const Setup &setup, const Shader &shader, StringRef stage,
             Extent groupSize);
  /// With the payload at this address.
  Error run(Extent groups, uint64_t turn, uint64_t payload);
};

struct ObjectGroup : Launcher {
  std::optional<Step> decodeCall(const Operation &op) override {
    if (op.stem != "set_threadgroups_per_grid_mesh_properties")
      return std::nullopt;
    return eachLane([this, groups = op[1]](unsigned lane) {
      for (auto [axis, count] : enumerate(launched))
        count = groups.get(lane, axis);
    });
  }

  Extent launched = {};
};

struct MeshGroup : Launcher {
  Error readFields();
  std::optional<Step> decodeCall(const Operation &op) override;
  Error draw(Extent groups, uint64_t payload, Painter &painter);
  Error drawPrimitive(unsigned primitive, Painter &painter);

  /// Those of a vertex, and then those of a primitive.
  std::vector<Port> fields;
  size_t vertexFields = 0;
  /// By field, and by vertex or primitive.
  std::vector<std::vector<Texel>> values;
  std::vector<unsigned> indices;
  unsigned corners = 0, count = 0, maxVertices = 0;
};

} // namespace

Error Launcher::load(const Setup &setup, const Shader &shader, StringRef stage,
                     Extent groupSize) {
  size = grid.groupSize = groupSize;
  return EntryPoint::load(setup, shader.source, stage, *this, getVolume(size),
                          stage.take_front())
      .moveInto(entry);
}

Error Launcher::run(Extent groups, uint64_t turn, uint64_t payload) {
  grid.groups = groups;
  for (unsigned axis : seq(3))
    grid.threads[axis] = groups[axis] * size[axis];
  position = unflatten(turn, groups);
  for (const Port &port : entry->inputs)
    if (port.role == "payload")
      for (unsigned lane : seq(getVolume(size)))
        port.value.set(lane, 0, payload);
    else if (!port.role.starts_with("mesh"))
      entry->setBuiltin(port, getVolume(size));
  return entry->run(getVolume(size));
}

Error MeshGroup::readFields() {
  const Port *mesh = entry->findInput("mesh");
  Port type = mesh ? mesh->getChild(mesh->getStart()) : Port();
  corners = type.find("air.triangle") ? 3
            : type.find("air.line")   ? 2
                                      : !!type.find("air.point");
  maxVertices = entry->getNumber(type, 3);
  unsigned maxPrimitives = entry->getNumber(type, 4);
  if (!corners || maxVertices > 256 || maxPrimitives > 512)
    return makeError("the function has no mesh that Metal has");
  indices.resize(corners * maxPrimitives);
  for (unsigned list : {1, 2}) {
    vertexFields = fields.size();
    if (MDNode *members = type.getChild(list).node)
      for (Metadata *member : members->operands())
        if (std::optional<Port> field = entry->readPort(member)) {
          fields.push_back(*field);
          values.emplace_back(list == 1 ? maxVertices : maxPrimitives);
        }
  }
  return Error::success();
}

std::optional<Step> MeshGroup::decodeCall(const Operation &op) {
  StringRef role = op.stem;
  if (!role.consume_front("set_") || !role.consume_back("_mesh"))
    return std::nullopt;
  if (role == "primitive_count")
    return eachLane(
        [this, given = op[1]](unsigned lane) { count = given.get(lane); });
  if (role == "index" || role == "indices")
    return eachLane([this, first = op[1], given = op[2]](unsigned lane) {
      for (unsigned index : seq(given.count))
        if (first.get(lane) + index < indices.size())
          indices[first.get(lane) + index] = given.get(lane, index);
    });
  bool isData = role.ends_with("_data");
  auto field = find_if(fields, [&](const Port &port) {
    return isData ? port.role == ("mesh_" + role).str() &&
                        entry->getNumber(port, port.getStart()) == op[1].get(0)
                  : port.role == role;
  });
  if (field == fields.end())
    return op.refuse();
  return eachLane([&all = values[field - fields.begin()],
                   index = op[1 + isData],
                   given = op[2 + isData]](unsigned lane) {
    if (index.get(lane) < all.size())
      all[index.get(lane)] = given.getTexel(lane, /*isSigned=*/false);
  });
}

Error MeshGroup::drawPrimitive(unsigned primitive, Painter &painter) {
  unsigned id = primitive;
  std::vector<Vertex> vertices(corners);
  for (auto [number, field, all] : enumerate(fields, values)) {
    if (number >= vertexFields && field.role == "primitive_culled" &&
        all[primitive][0])
      return Error::success();
    if (number >= vertexFields && field.role == "primitive_id")
      id = unsigned(all[primitive][0]);
    for (auto [corner, vertex] : enumerate(vertices)) {
      unsigned index = indices[primitive * corners + corner];
      if (index >= maxVertices)
        return make_error<StatusError>(
            Status::Fault, formatv("primitive {0} of a mesh has the index {1}",
                                   primitive, index));
      if (Error error =
              addOutput(vertex, field.role,
                        all[number < vertexFields ? index : primitive]))
        return error;
    }
  }
  return painter.drawFigure(
      SmallVector<const Vertex *>(make_pointer_range(vertices)), id);
}

Error MeshGroup::draw(Extent groups, uint64_t payload, Painter &painter) {
  if (getVolume(groups) > 1 << 22)
    return makeRefusal("a mesh's grid has at most 2^22 groups");
  for (uint64_t turn : seq(getVolume(groups))) {
    count = 0;
    if (Error error = run(groups, turn, payload))
      return error;
    for (unsigned primitive :
         seq(std::min<size_t>(count, indices.size() / corners)))
      if (Error error = drawPrimitive(primitive, painter))
        return error;
  }
  return Error::success();
}

static Error drawObjects(const Setup &setup, MeshGroup &mesh,
                         Painter &painter) {
  const Job &job = setup.memory.job;
  ObjectGroup object;
  if (Error error = object.load(setup, *setup.program.object, "object",
                                job.drawing.objectGroupSize))
    return error;
  const Port *port = object.entry->findInput("payload");
  uint64_t payload = object.entry->machine->allocateThreadgroup(
      "the payload",
      setup.program.request.options.payloadSize.value_or(
          port ? object.entry->getNumber(*port, port->find("air.arg_type_size"))
               : 0));
  for (uint64_t turn : seq(getVolume(*job.groups))) {
    object.launched = {};
    if (Error error = object.run(*job.groups, turn, payload))
      return error;
    // The meshes start after the group has ended.
    fill(setup.memory.find(payload)->history, ByteHistory());
    if (Error error = mesh.draw(object.launched, payload, painter))
      return error;
  }
  return Error::success();
}

Error drawMeshes(const Setup &setup) {
  const Job &job = setup.memory.job;
  if (!job.groups)
    return makeError("a mesh function takes --groups");
  MeshGroup mesh;
  Painter painter(setup);
  if (Error error =
          mesh.load(setup, *setup.program.vertex, "mesh", job.groupSize))
    return error;
  if (Error error = mesh.readFields())
    return error;
  if (Error error = painter.open(mesh.fields))
    return error;
  if (Error error = setup.program.object
                        ? drawObjects(setup, mesh, painter)
                        : mesh.draw(*job.groups, Memory::unprovenNull, painter))
    return error;
  painter.finish();
  return Error::success();
}

} // namespace mlir::air::reference
