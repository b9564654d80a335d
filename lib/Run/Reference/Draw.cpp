// Draws vertices and patches in the reference, one vertex at a time.
#include "Run/Reference/Operation.h"
#include "Run/Reference/Painter.h"
#include "Run/Reference/Tessellator.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace mlir::air::reference {
namespace {

class VertexStage : public Stage {
public:
  explicit VertexStage(const Setup &setup)
      : setup(setup), options(setup.program.request.options),
        drawing(setup.memory.job.drawing), painter(setup) {}
  Error draw();

private:
  std::string describeThread(unsigned) const override {
    return formatv("{0} {1} of instance {2}", isPatch() ? "patch" : "vertex",
                   id, instance);
  }
  std::optional<Texel> getBuiltin(StringRef role, unsigned) const override {
    return Builtins(role)
        .Case(isPatch() ? StringLiteral("patch_id")
                        : StringLiteral("vertex_id"),
              Texel{double(id)})
        .Case("position_in_patch", inPatch)
        .Case("instance_id", Texel{double(instance)})
        .Case("base_vertex", Texel{double(drawing.baseVertex)})
        .Case("base_instance", Texel{double(drawing.baseInstance)})
        .Case("amplification_id", Texel{0})
        .Case("amplification_count", Texel{1})
        .Default(std::nullopt);
  }
  std::optional<Step> decodeCall(const Operation &op) override;
  bool isPatch() const { return entry && entry->patch.node; }

  /// An unsigned number in one of the buffers that Metal has no slot for.
  uint64_t readHidden(const std::string &key, uint64_t offset, unsigned size);
  void fetchForPatch(const Port &port, std::optional<uint64_t> point);
  Expected<Vertex> runVertex();
  Error drawPatch(uint64_t place);
  Error drawInstance();

  const Setup &setup;
  const Options &options;
  const Drawing &drawing;
  Painter painter;
  std::unique_ptr<EntryPoint> entry;
  /// Of the vertex or the patch.
  unsigned id = 0, instance = 0;
  Texel inPatch = {};
};

} // namespace

uint64_t VertexStage::readHidden(const std::string &key, uint64_t offset,
                                 unsigned size) {
  std::optional<Place> place = setup.memory.job.findBuffer(key);
  StringRef bytes =
      place ? StringRef(
                  setup.memory.execution.storage.buffers[place->buffer].bytes)
                  .substr(place->offset)
                  .substr(offset)
            : "";
  if (bytes.size() >= size)
    return readBits(bytes.data(), size);
  entry->machine->fail(
      Status::Fault,
      formatv("{0}: its part lies outside buffer {1}", describeThread(0), key));
  return 0;
}

void VertexStage::fetchForPatch(const Port &port,
                                std::optional<uint64_t> point) {
  std::string attribute =
      std::to_string(entry->getNumber(port, port.find("air.location_index")));
  if (!options.stageIn.contains(attribute))
    return entry->machine->fail(Status::Error,
                                "attribute " + attribute + " needs --stage-in");
  Expected<AttributeLayout> layout =
      AttributeLayout::parse(options.stageIn.at(attribute));
  if (!layout)
    return entry->machine->fail(Status::Error, toString(layout.takeError()));
  auto [step, rateText] = StringRef(layout->step).split('/');
  uint64_t record = step == "constant" ? 0 : id, rate = 1;
  if (step == "instance" &&
      (rateText.empty() || (to_integer(rateText, rate) && rate))) {
    record = drawing.baseInstance + (instance - drawing.baseInstance) / rate;
  } else if (point && (step.empty() || step == "point")) {
    unsigned said = entry->patch.find("air.patch_control_point");
    uint64_t count = said ? entry->getNumber(entry->patch, said)
                          : options.controlPoints.value_or(0);
    if (*point >= count)
      return entry->machine->fail(
          Status::Fault,
          formatv("{0} has no control point {1}", describeThread(0), *point));
    record = id * count + *point;
    if (unsigned size = 2 * unsigned(options.pointIndices))
      record = readHidden("control_point_indices", record * size, size);
  } else if (!is_contained({"", "patch", "constant"}, step)) {
    return entry->machine->fail(
        Status::Error, "'" + layout->step + "' is not a step of --stage-in");
  }
  entry->fetch(port, 0, *layout, "v" + std::to_string(layout->slot), record);
}

std::optional<Step> VertexStage::decodeCall(const Operation &op) {
  const Port *points =
      isPatch() ? entry->findInput("patch_control_point_input") : nullptr;
  if (!points || !op.name.ends_with(".MTL_CONTROL_POINT_FN") ||
      !op.instruction.getType()->isStructTy())
    return std::nullopt;
  std::vector<Port> fields;
  for (unsigned field : seq(op.instruction.getType()->getStructNumElements())) {
    bool isRead = any_of(op.instruction.users(), [&](User *user) {
      auto *extract = dyn_cast<ExtractValueInst>(user);
      return !extract || extract->getIndices()[0] == field;
    });
    if (std::optional<Port> port = entry->readPort(
            points->getChild(points->getStart() + 1 + field).node,
            op.getResultPart(field));
        port && isRead)
      fields.push_back(*port);
  }
  return eachLane([this, fields, point = op[0]](unsigned lane) {
    for (const Port &field : fields)
      fetchForPatch(field, point.get(lane));
  });
}

Expected<Vertex> VertexStage::runVertex() {
  for (const Port &port : entry->inputs) {
    if (port.role == "patch_input") {
      fetchForPatch(port, std::nullopt);
    } else if (port.role == "vertex_input") {
      unsigned attribute =
          entry->getNumber(port, port.find("air.location_index"));
      if (!drawing.attributes.contains(attribute))
        return makeError("attribute {0} needs --attribute", attribute);
      const AttributeLayout &layout = drawing.attributes.at(attribute);
      entry->fetch(port, 0, layout, "v" + std::to_string(layout.slot),
                   layout.step == "instance" ? instance : id);
    } else if (port.role != "patch_control_point_input") {
      entry->setBuiltin(port, 1);
    }
  }
  if (Error error = entry->run(1))
    return error;
  Vertex result;
  for (const Port &port : entry->outputs) {
    if (Error error =
            addOutput(result, port.role, port.value.getTexel(0, false)))
      return error;
    for (unsigned index = 0;
         port.role == "clip_distance" && index < port.value.count; ++index)
      result.clipDistances.push_back(port.value.getReal(0, index));
  }
  return result;
}

/// `place` counts the patches of the draw.
Error VertexStage::drawPatch(uint64_t place) {
  bool isQuad = entry->patch.find("quad");
  unsigned count = isQuad ? 6 : 4;
  uint64_t offset = 0;
  if (is_contained({FactorStep::Patch, FactorStep::PatchAndInstance},
                   options.factorStep))
    offset += place * 2 * count;
  if (is_contained({FactorStep::Instance, FactorStep::PatchAndInstance},
                   options.factorStep))
    offset += uint64_t(instance) * drawing.factorStride;
  SmallVector<double> factors;
  for (unsigned index : seq(count))
    factors.push_back(
        float(decodeFloat(Element::F16,
                          readHidden("factors", offset + 2 * index, 2)) *
              (options.scaleFactors ? drawing.factorScale : 1)));
  std::map<Texel, Vertex> vertices;
  for (const DomainTriangle &triangle :
       tessellate(factors, options, setup.variant[Liberty::Edges])) {
    SmallVector<const Vertex *> corners;
    for (const Texel &corner : triangle) {
      auto [found, isNew] = vertices.try_emplace(inPatch = corner);
      if (isNew)
        if (Error error = runVertex().moveInto(found->second))
          return error;
      corners.push_back(&found->second);
    }
    if (Error error = painter.drawFigure(corners, place))
      return error;
  }
  return entry->machine->getError();
}

Error VertexStage::drawInstance() {
  bool isStrip = drawing.primitive == Primitive::TriangleStrip;
  unsigned corners = drawing.primitive == Primitive::Point ? 1 : 3,
           primitive = 0;
  std::deque<Vertex> window;
  for (size_t index : seq<size_t>(drawing.indices ? drawing.indices->size()
                                                  : drawing.vertices)) {
    id = drawing.baseVertex +
         (drawing.indices ? (*drawing.indices)[index] : index);
    if (Error error = isPatch() ? drawPatch(index)
                                : runVertex().moveInto(window.emplace_back()))
      return error;
    if (window.size() < corners)
      continue;
    SmallVector<const Vertex *> vertices(make_pointer_range(window));
    if (isStrip && index % 2)
      std::swap(vertices[1], vertices[2]);
    if (Error error = painter.drawFigure(vertices, primitive++))
      return error;
    window.erase(window.begin(), window.begin() + (isStrip ? 1 : corners));
  }
  return Error::success();
}

Error VertexStage::draw() {
  if (Error error = EntryPoint::load(setup, setup.program.vertex->source,
                                     "vertex", *this, 1, "v")
                        .moveInto(entry))
    return error;
  if (Error error = painter.open(entry->outputs))
    return error;
  if (!drawing.vertices && !drawing.indices)
    return makeError("drawing needs --vertices or --indices");
  for (unsigned number : seq(drawing.instances)) {
    instance = drawing.baseInstance + number;
    if (Error error = drawInstance())
      return error;
  }
  painter.finish();
  return Error::success();
}

Error drawVertices(const Setup &setup) { return VertexStage(setup).draw(); }

} // namespace mlir::air::reference
