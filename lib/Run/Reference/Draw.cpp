// Draws in the reference: vertices one at a time, fragments in quads.
#include "Run/Reference/Entry.h"
#include "Run/Reference/Raster.h"
#include "Run/Reference/Sampling.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace mlir::air::reference {
namespace {

constexpr unsigned fragmentLanes = 64;
using Builtins = StringSwitch<std::optional<Texel>>;

struct VertexStage : Stage {
  explicit VertexStage(const Drawing &drawing) : drawing(drawing) {}
  std::string describeThread(unsigned) const override {
    return formatv("vertex {0} of instance {1}", vertex, instance);
  }
  std::optional<Texel> getBuiltin(StringRef role, unsigned) const override {
    return Builtins(role)
        .Case("vertex_id", Texel{double(vertex)})
        .Case("instance_id", Texel{double(instance)})
        .Case("base_vertex", Texel{double(drawing.baseVertex)})
        .Case("base_instance", Texel{double(drawing.baseInstance)})
        .Case("amplification_id", Texel{0})
        .Case("amplification_count", Texel{1})
        .Default(std::nullopt);
  }

  const Drawing &drawing;
  unsigned vertex = 0, instance = 0;
};

struct Pixel {
  unsigned x, y;
  bool isCovered;
};

struct FragmentStage : Stage {
  std::string describeThread(unsigned lane) const override {
    return lane < pixels.size()
               ? formatv("pixel ({0}, {1})", pixels[lane].x, pixels[lane].y)
                     .str()
               : "initializer";
  }
  std::optional<Texel> getBuiltin(StringRef role, unsigned lane) const override;
  bool hasQuads() const override { return true; }
  Texel interpolate(uint64_t input, unsigned lane, double x, double y,
                    bool perspective) const override;

  const Figure *figure = nullptr;
  unsigned primitive = 0;
  std::vector<Pixel> pixels;
};

class Painter {
public:
  explicit Painter(const Setup &setup)
      : setup(setup), drawing(setup.memory.job.drawing), vertexStage(drawing) {}
  Error draw();

private:
  Error link();
  Expected<Vertex> runVertex();
  Error rasterize(const Figure &figure);
  Error shadePixels();
  void setInput(const Port &port);
  void writeOutputs(unsigned lane);
  bool testDepth(unsigned lane, double depth, double stencil);
  void writeColor(unsigned lane, unsigned index, Texel color,
                  const Texel &second);
  std::pair<Texture *, char *> findTarget(const std::string &key,
                                          unsigned lane);

  const Setup &setup;
  const Drawing &drawing;
  RenderTargets targets;
  VertexStage vertexStage;
  FragmentStage fragmentStage;
  std::unique_ptr<EntryPoint> vertex, fragment;
  /// The index among the vertex function's outputs, by link key.
  std::map<StringRef, unsigned> varyings;
};

} // namespace

std::optional<Texel> FragmentStage::getBuiltin(StringRef role,
                                               unsigned lane) const {
  if (lane >= pixels.size())
    return std::nullopt;
  double x = pixels[lane].x + 0.5, y = pixels[lane].y + 0.5;
  return Builtins(role)
      .Case("position", figure->getPosition(x, y))
      .Case("front_facing", Texel{double(figure->isFront())})
      .Case("point_coord", figure->getPointCoordinate(x, y))
      .Case("barycentric_coord", figure->getWeights(x, y, true))
      .Case("primitive_id", Texel{double(primitive)})
      .Case("render_target_array_index",
            Texel{double(figure->vertices[0]->layer)})
      .Case("thread_index_in_quadgroup", Texel{double(lane % 4)})
      .Cases({"sample_id", "viewport_array_index", "amplification_id"},
             Texel{0})
      .Cases({"sample_mask_in", "amplification_count"}, Texel{1})
      .Default(std::nullopt);
}

Texel FragmentStage::interpolate(uint64_t input, unsigned lane, double x,
                                 double y, bool perspective) const {
  Texel sum = {};
  if (lane >= pixels.size() || input >= figure->vertices[0]->outputs.size())
    return sum;
  Texel weights =
      figure->getWeights(pixels[lane].x + x, pixels[lane].y + y, perspective);
  for (auto [weight, vertex] : zip(weights, figure->vertices))
    for (auto [total, value] : zip(sum, vertex->outputs[input]))
      total += weight * value;
  return sum;
}

Error Painter::link() {
  for (auto [index, port] : enumerate(vertex->outputs))
    if (port.role == "vertex_output")
      varyings[port.getText(port.getStart())] = index;
  for (const Port &port : fragment->inputs)
    if (port.role == "fragment_input" &&
        !varyings.contains(port.getText(port.getStart())))
      return makeError("the vertex function does not write the varying {0}",
                       port.getText(port.getStart()));
  return Error::success();
}

Expected<Vertex> Painter::runVertex() {
  for (const Port &port : vertex->inputs) {
    if (port.role != "vertex_input") {
      vertex->setBuiltin(port, 1);
      continue;
    }
    unsigned attribute =
        vertex->getNumber(port, port.find("air.location_index"));
    if (!drawing.attributes.contains(attribute))
      return makeError("attribute {0} needs --attribute", attribute);
    const AttributeLayout &layout = drawing.attributes.at(attribute);
    vertex->fetch(port, 0, layout, "v" + std::to_string(layout.slot),
                  layout.step == "instance" ? vertexStage.instance
                                            : vertexStage.vertex);
  }
  if (Error error = vertex->run(1))
    return error;
  Vertex result;
  for (const Port &port : vertex->outputs) {
    const Texel &value =
        result.outputs.emplace_back(port.value.getTexel(0, false));
    if (port.role == "position")
      result.position = value;
    else if (port.role == "point_size")
      result.pointSize = std::fmax(value[0], 1);
    else if (port.role == "render_target_array_index")
      result.layer = port.value.get(0);
    else if (!is_contained(
                 {"vertex_output", "clip_distance", "viewport_array_index"},
                 port.role))
      return makeRefusal("the reference does not support the output air.{0}",
                         port.role);
    for (unsigned index = 0;
         port.role == "clip_distance" && index < port.value.count; ++index)
      result.clipDistances.push_back(port.value.getReal(0, index));
  }
  return result;
}

std::pair<Texture *, char *> Painter::findTarget(const std::string &key,
                                                 unsigned lane) {
  auto &textures = setup.memory.execution.storage.textures;
  if (!textures.contains(key))
    return {};
  const Pixel &pixel = fragmentStage.pixels[lane];
  return {
      &textures[key],
      findTexel(textures[key], 0,
                {pixel.x, pixel.y, fragmentStage.figure->vertices[0]->layer})};
}

void Painter::setInput(const Port &port) {
  unsigned lanes = fragmentStage.pixels.size();
  if (port.role == "render_target") {
    std::string key =
        RenderTargets::getColorKey(fragment->getNumber(port, port.getStart()));
    for (unsigned lane = 0; lane < lanes; ++lane)
      if (auto [texture, bytes] = findTarget(key, lane); bytes)
        port.value.setTexel(lane, texture->format.read(bytes));
    return;
  }
  if (port.role != "fragment_input")
    return fragment->setBuiltin(port, lanes);
  unsigned index = varyings[port.getText(port.getStart())];
  bool isPulled = port.find("air.interpolation_function"),
       isFlat = port.find("air.flat") || !port.value.real;
  bool perspective = !port.find("air.no_perspective");
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if (isPulled) {
      port.value.set(lane, 0, index);
      continue;
    }
    Texel value =
        isFlat ? fragmentStage.figure->vertices[0]->outputs[index]
               : fragmentStage.interpolate(index, lane, 0.5, 0.5, perspective);
    if (!isFlat)
      for (double &component : value)
        component = fragment->machine->perturb(component, port.value.real);
    port.value.setTexel(lane, value);
  }
}

/// If the test passes, this also writes the depth and the stencil value.
bool Painter::testDepth(unsigned lane, double depth, double stencil) {
  if (auto [texture, bytes] = findTarget("depth", lane); bytes) {
    depth = std::clamp(depth, 0.0, 1.0);
    if (!holds(drawing.depthTest, depth, texture->format.read(bytes)[0]))
      return false;
    texture->format.write(bytes, {depth});
  }
  if (auto [texture, bytes] = findTarget("stencil", lane); bytes)
    texture->format.write(bytes, {std::fmod(stencil, 256)});
  setup.memory.execution.wrote = true;
  return true;
}

void Painter::writeColor(unsigned lane, unsigned index, Texel color,
                         const Texel &second) {
  auto [texture, bytes] = findTarget(RenderTargets::getColorKey(index), lane);
  if (!bytes)
    return;
  if (drawing.blend && texture->format.getTexelType() == "float") {
    std::array<Texel, 4> sources = {Texel(), color, texture->format.read(bytes),
                                    second};
    if (const ElementInfo &info = describe(texture->format.element);
        !info.isFloat)
      for (Texel &source : sources)
        for (double &value : source)
          value = std::clamp(value, info.isSigned ? -1.0 : 0.0, 1.0);
    color = {};
    for (unsigned channel = 0; channel < 4; ++channel)
      for (auto [side, factor] : enumerate(*drawing.blend)) {
        double weight =
            sources[int(factor.source)][factor.takesAlpha ? 3 : channel];
        color[channel] += sources[1 + side][channel] *
                          (factor.isOneMinus ? 1 - weight : weight);
      }
  }
  texture->format.write(bytes, color);
}

void Painter::writeOutputs(unsigned lane) {
  double depth = (*fragmentStage.getBuiltin("position", lane))[2], stencil = 1;
  SmallVector<std::pair<unsigned, Texel>> colors;
  Texel second = {};
  for (const Port &port : fragment->outputs) {
    Texel value =
        port.value.getTexel(lane, !port.getTypeName().starts_with("u"));
    if (port.role == "sample_mask" && !(port.value.get(lane) & 1))
      return;
    if (port.role == "depth")
      depth = value[0];
    else if (port.role == "stencil")
      stencil = port.value.get(lane);
    else if (port.role == "render_target" &&
             fragment->getNumber(port, port.getStart() + 1))
      second = value;
    else if (port.role == "render_target")
      colors.emplace_back(fragment->getNumber(port, port.getStart()), value);
    else if (port.role != "sample_mask")
      fragment->machine->refuse("the output air." + port.role);
  }
  if (fragment->testsEarly || testDepth(lane, depth, stencil))
    for (const auto &[index, color] : colors)
      writeColor(lane, index, color, second);
}

Error Painter::shadePixels() {
  std::vector<Pixel> &pixels = fragmentStage.pixels;
  std::vector<bool> &isHelper = fragment->machine->isHelper;
  for (auto [lane, pixel] : enumerate(pixels))
    isHelper[lane] =
        !pixel.isCovered ||
        (fragment->testsEarly &&
         !testDepth(lane, (*fragmentStage.getBuiltin("position", lane))[2], 1));
  for (const Port &port : fragment->inputs)
    setInput(port);
  if (Error error = fragment->run(pixels.size()))
    return error;
  for (unsigned lane = 0; lane < pixels.size(); ++lane)
    if (!isHelper[lane])
      writeOutputs(lane);
  pixels.clear();
  return fragment->machine->getError();
}

Error Painter::rasterize(const Figure &figure) {
  if (figure.vertices.size() == 3 &&
      drawing.cull == (figure.isFront() ? Cull::Front : Cull::Back))
    return Error::success();
  fragmentStage.figure = &figure;
  // Devices differ in how they round vertices, and in who owns an edge.
  std::array<double, 2> centre = {0.5, 0.5};
  if (unsigned number = setup.variant[Liberty::Edges]) {
    centre[0] += (number & 1 ? 1 : -1) / (number & 4 ? 128.0 : 256.0);
    centre[1] += (number & 2 ? 1 : -1) / (number & 4 ? 256.0 : 128.0);
  }
  for (unsigned top = figure.low[1] & ~1; top < figure.high[1]; top += 2)
    for (unsigned left = figure.low[0] & ~1; left < figure.high[0]; left += 2) {
      std::array<Pixel, 4> quad;
      for (unsigned index = 0; index < 4; ++index) {
        unsigned x = left + index % 2, y = top + index / 2;
        quad[index] = {x, y,
                       x < figure.high[0] && y < figure.high[1] &&
                           figure.covers(x + centre[0], y + centre[1])};
      }
      if (any_of(quad, [](const Pixel &pixel) { return pixel.isCovered; }))
        append_range(fragmentStage.pixels, quad);
      if (fragmentStage.pixels.size() == fragmentLanes)
        if (Error error = shadePixels())
          return error;
    }
  return fragmentStage.pixels.empty() ? Error::success() : shadePixels();
}

Error Painter::draw() {
  if (Error error = RenderTargets::of(setup.memory.job).moveInto(targets))
    return error;
  if (targets.samples > 1 || drawing.primitive == Primitive::Line ||
      drawing.primitive == Primitive::LineStrip)
    return makeRefusal(
        "the reference draws no lines, and one sample to a pixel");
  if (Error error = EntryPoint::load(setup, setup.program.vertex->source,
                                     "vertex", vertexStage, 1, "v")
                        .moveInto(vertex))
    return error;
  if (Error error = EntryPoint::load(setup, setup.program.main.source,
                                     "fragment", fragmentStage, fragmentLanes)
                        .moveInto(fragment))
    return error;
  if (Error error = link())
    return error;

  bool isStrip = drawing.primitive == Primitive::TriangleStrip;
  unsigned corners = drawing.primitive == Primitive::Point ? 1 : 3;
  for (unsigned instance = 0; instance < drawing.instances; ++instance) {
    vertexStage.instance = drawing.baseInstance + instance;
    fragmentStage.primitive = 0;
    std::deque<Vertex> window;
    for (size_t index = 0;
         index < (drawing.indices ? drawing.indices->size() : drawing.vertices);
         ++index) {
      vertexStage.vertex =
          drawing.baseVertex +
          (drawing.indices ? (*drawing.indices)[index] : index);
      if (Error error = runVertex().moveInto(window.emplace_back()))
        return error;
      if (window.size() < corners)
        continue;
      SmallVector<const Vertex *> vertices(make_pointer_range(window));
      if (isStrip && index % 2)
        std::swap(vertices[1], vertices[2]);
      if (Error error = rasterize(
              Figure(vertices, targets.size, !setup.variant[Liberty::Edges])))
        return error;
      ++fragmentStage.primitive;
      window.erase(window.begin(), window.begin() + (isStrip ? 1 : corners));
    }
  }
  return Error::success();
}

Error draw(const Setup &setup) { return Painter(setup).draw(); }

} // namespace mlir::air::reference
