#include "Run/Reference/Painter.h"
#include "Run/Reference/Operation.h"

#include "llvm/ADT/ScopeExit.h"

using namespace llvm;

namespace mlir::air::reference {

constexpr unsigned fragmentLanes = 64;

Error addOutput(Vertex &vertex, StringRef role, const Texel &value) {
  vertex.outputs.push_back(value);
  if (role == "position")
    vertex.position = value;
  else if (role == "point_size")
    vertex.pointSize = std::fmax(value[0], 1);
  else if (role == "render_target_array_index")
    vertex.layer = unsigned(value[0]);
  else if (!is_contained({"vertex_output", "clip_distance",
                          "viewport_array_index", "mesh_vertex_data",
                          "mesh_primitive_data", "primitive_id",
                          "primitive_culled"},
                         role))
    return makeRefusal("the reference does not support the output air.{0}",
                       role);
  return Error::success();
}

std::optional<Texel> FragmentStage::getBuiltin(StringRef role,
                                               unsigned lane) const {
  if (lane >= pixels.size())
    return std::nullopt;
  double x = pixels[lane].x + getOffset()[0],
         y = pixels[lane].y + getOffset()[1];
  return Builtins(role)
      .Case("position", figure->getPosition(x, y))
      .Case("front_facing", Texel{double(figure->isFront())})
      .Case("point_coord", figure->getPointCoordinate(x, y))
      .Case("barycentric_coord", figure->getWeights(x, y, true))
      .Case("primitive_id", Texel{double(primitive)})
      .Case("render_target_array_index",
            Texel{double(figure->vertices[0]->layer)})
      .Case("thread_index_in_quadgroup", Texel{double(lane % 4)})
      .Case("sample_id", Texel{double(sample.value_or(0))})
      .Case("sample_mask_in", Texel{double(pixels[lane].coverage)})
      .Cases({"viewport_array_index", "amplification_id"}, Texel{0})
      .Case("amplification_count", Texel{1})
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

Texel FragmentStage::getCentroid(unsigned lane) const {
  unsigned coverage = lane < pixels.size() ? pixels[lane].coverage : 0;
  return !coverage || coverage == maskTrailingOnes<unsigned>(samples.size())
             ? Texel{0.5, 0.5}
             : samples[countr_zero(coverage)];
}

std::optional<Step> FragmentStage::decodeCall(const Operation &op) {
  if (op.stem != "get_vertex_value")
    return std::nullopt;
  return eachLane(
      [this, result = op.result, input = op[0], corner = op[1]](unsigned lane) {
        const Vertex &vertex = *figure->vertices[std::min<size_t>(
            corner.get(lane), figure->vertices.size() - 1)];
        if (input.get(lane) < vertex.outputs.size())
          result.setTexel(lane, vertex.outputs[input.get(lane)]);
      });
}

Error Painter::link(ArrayRef<Port> outputs) {
  // A mesh's fields have a number before their key.
  for (auto [index, port] : enumerate(outputs))
    if (port.role == "vertex_output" || port.role.starts_with("mesh_"))
      varyings[port.getText(port.getStart() + port.role.starts_with("mesh_"))] =
          index;
  for (const Port &port : fragment->inputs)
    if (port.role == "fragment_input" &&
        !varyings.contains(port.getText(port.getStart())))
      return makeError("the vertex function does not write the varying {0}",
                       port.getText(port.getStart()));
  return Error::success();
}

Error Painter::openImageblock() {
  for (const Port &port : concat<Port>(fragment->inputs, fragment->outputs))
    if (port.role == "imageblock_data")
      imageblockStride =
          fragment->getNumber(port, port.find("air.imageblock_data_size"));
  if (!imageblockStride)
    return Error::success();
  imageblock = setup.memory.getBuffer("imageblock");
  uint64_t width =
      targets.getImageblockWidth(setup.program.request.options.tileSize);
  return checkImageblock(setup.memory.job, width * targets.size[1],
                         imageblockStride * targets.samples);
}

void Painter::copyImageblock(const Port &port, unsigned lane, bool stores) {
  auto [x, y, coverage] = fragmentStage.pixels[lane];
  if (x >= targets.size[0] || y >= targets.size[1])
    return;
  uint64_t pixel = uint64_t(y) * targets.getImageblockWidth(
                                     setup.program.request.options.tileSize) +
                   x;
  Object &all = *setup.memory.find(imageblock);
  uint64_t start =
      all.start + (pixel * targets.samples + fragmentStage.sample.value_or(0)) *
                      imageblockStride;
  for (auto [index, leaf] :
       enumerate(fragment->machine->getLeaves(port.type))) {
    if (leaf.offset + leaf.getBytes() > imageblockStride || leaf.getBytes() > 8)
      return fragment->machine->refuse("an imageblock of this type");
    char *bytes = all.bytes + start + leaf.offset;
    if (!stores) {
      port.value.set(lane, index, readBits(bytes, leaf.getBytes()));
      continue;
    }
    writeBits(bytes, leaf.getBytes(), port.value.get(lane, index));
    all.storedFloats[start + leaf.offset] = leaf.real;
  }
}

void Painter::setInput(const Port &port) {
  unsigned lanes = fragmentStage.pixels.size();
  if (port.role == "render_target") {
    unsigned target = fragment->getNumber(port, port.getStart());
    for (unsigned lane = 0; lane < lanes; ++lane)
      if (std::optional<Texel> color = output.readColor(
              target,
              fragmentStage.getPlace(lane, fragmentStage.sample.value_or(0))))
        port.value.setTexel(lane, *color);
    return;
  }
  if (port.role == "imageblock_data") {
    for (unsigned lane = 0; lane < lanes; ++lane)
      copyImageblock(port, lane, /*stores=*/false);
    return;
  }
  if (port.role != "fragment_input")
    return fragment->setBuiltin(port, lanes);
  unsigned index = varyings[port.getText(port.getStart())];
  bool isPulled = port.find("air.interpolation_function") ||
                  port.find("air.vertex_value"),
       isFlat = port.find("air.flat") || !port.value.real;
  bool perspective = !port.find("air.no_perspective");
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if (isPulled) {
      port.value.set(lane, 0, index);
      continue;
    }
    Texel at = port.find("air.centroid") ? fragmentStage.getCentroid(lane)
               : port.find("air.sample") ? fragmentStage.getOffset()
                                         : Texel{0.5, 0.5};
    Texel value = isFlat ? fragmentStage.figure->vertices[0]->outputs[index]
                         : fragmentStage.interpolate(index, lane, at[0], at[1],
                                                     perspective);
    if (!isFlat)
      for (double &component : value)
        component = fragment->machine->perturb(component, port.value.real);
    port.value.setTexel(lane, value);
  }
}

/// Gives the samples that pass. The depth and the stencil value are the
/// shader's.
unsigned Painter::test(unsigned lane, unsigned coverage,
                       std::optional<double> depth,
                       std::optional<uint8_t> stencil) {
  const Figure &figure = *fragmentStage.figure;
  const Pixel &pixel = fragmentStage.pixels[lane];
  for (auto [sample, at] : enumerate(fragmentStage.samples))
    if (coverage >> sample & 1 &&
        !output.test(fragmentStage.getPlace(lane, sample), figure.isFront(),
                     depth.value_or(figure.getPosition(pixel.x + at[0],
                                                       pixel.y + at[1])[2]),
                     stencil))
      coverage &= ~(1 << sample);
  return coverage;
}

void Painter::writeOutputs(unsigned lane, unsigned coverage) {
  std::optional<double> depth;
  std::optional<uint8_t> stencil;
  SmallVector<std::pair<unsigned, Texel>> colors;
  Texel second = {};
  for (const Port &port : fragment->outputs) {
    Texel value =
        port.value.getTexel(lane, !port.getTypeName().starts_with("u"));
    if (port.role == "sample_mask")
      coverage &= port.value.get(lane);
    else if (port.role == "depth")
      depth = value[0];
    else if (port.role == "stencil")
      stencil = port.value.get(lane);
    else if (port.role == "render_target" &&
             fragment->getNumber(port, port.getStart() + 1))
      second = value;
    else if (port.role == "render_target")
      colors.emplace_back(fragment->getNumber(port, port.getStart()), value);
    else if (port.role != "imageblock_data")
      fragment->machine->refuse("the output air." + port.role);
  }
  if (!fragment->testsEarly)
    coverage = test(lane, coverage, depth, stencil);
  for (const Port &port : fragment->outputs)
    if (coverage && port.role == "imageblock_data")
      copyImageblock(port, lane, /*stores=*/true);
  for (unsigned sample = 0; sample < targets.samples; ++sample)
    if (coverage >> sample & 1)
      for (const auto &[index, color] : colors)
        output.writeColor(index, fragmentStage.getPlace(lane, sample), color,
                          second);
}

Error Painter::shadePixels() {
  std::vector<Pixel> &pixels = fragmentStage.pixels;
  scope_exit clear([&] { pixels.clear(); });
  SmallVector<unsigned, fragmentLanes> passed;
  for (auto [lane, pixel] : enumerate(pixels))
    passed.push_back(!fragment || fragment->testsEarly
                         ? test(lane, pixel.coverage)
                         : pixel.coverage);
  if (!fragment)
    return Error::success();
  std::vector<bool> &isHelper = fragment->machine->isHelper;
  for (auto [lane, coverage] : enumerate(passed))
    isHelper[lane] = !coverage;
  for (const Port &port : fragment->inputs) {
    setInput(port);
    if (port.find("air.post_depth_coverage"))
      for (auto [lane, coverage] : enumerate(passed))
        port.value.set(lane, 0, coverage);
  }
  if (Error error = fragment->run(pixels.size()))
    return error;
  for (auto [lane, coverage] : enumerate(passed))
    if (!isHelper[lane])
      writeOutputs(lane, coverage);
  return fragment->machine->getError();
}

unsigned Painter::findCoverage(unsigned x, unsigned y) const {
  const Figure &figure = *fragmentStage.figure;
  if (x < figure.low[0] || y < figure.low[1] || x >= figure.high[0] ||
      y >= figure.high[1])
    return 0;
  // Devices differ in how they round vertices, and in who owns an edge.
  double left = x, top = y;
  if (unsigned number = setup.variant[Liberty::Edges]) {
    left += (number & 1 ? 1 : -1) / (number & 4 ? 128.0 : 256.0);
    top += (number & 2 ? 1 : -1) / (number & 4 ? 256.0 : 128.0);
  }
  unsigned coverage = 0;
  for (auto [sample, at] : enumerate(fragmentStage.samples))
    if (sample == fragmentStage.sample.value_or(sample) &&
        figure.covers(left + at[0], top + at[1]))
      coverage |= 1 << sample;
  return coverage;
}

Error Painter::rasterize() {
  const Figure &figure = *fragmentStage.figure;
  for (unsigned top = figure.low[1] & ~1; top < figure.high[1]; top += 2)
    for (unsigned left = figure.low[0] & ~1; left < figure.high[0]; left += 2) {
      std::array<Pixel, 4> quad;
      for (unsigned index = 0; index < 4; ++index) {
        unsigned x = left + index % 2, y = top + index / 2;
        quad[index] = {x, y, findCoverage(x, y)};
      }
      if (any_of(quad, [](const Pixel &pixel) { return pixel.coverage; }))
        append_range(fragmentStage.pixels, quad);
      if (fragmentStage.pixels.size() == fragmentLanes)
        if (Error error = shadePixels())
          return error;
    }
  return fragmentStage.pixels.empty() ? Error::success() : shadePixels();
}

static bool differsBySample(const Port &input) {
  return input.role == "sample_id" || input.role == "render_target" ||
         (input.role == "fragment_input" && input.find("air.sample"));
}

Error Painter::drawFigure(ArrayRef<const Vertex *> vertices,
                          unsigned primitive) {
  if (vertices.size() == 2)
    return makeRefusal("the reference draws no lines");
  fragmentStage.primitive = primitive;
  Figure figure(vertices, targets, drawing.winding,
                !setup.variant[Liberty::Edges]);
  if (vertices.size() == 3 &&
      drawing.cull == (figure.isFront() ? Cull::Front : Cull::Back))
    return Error::success();
  // A device may take twice the least step as the unit of a 16-bit depth.
  if (drawing.depthBias)
    figure.addBias(*drawing.depthBias,
                   output.depths->format.element == Element::F32 ? 0
                   : setup.variant[Liberty::Rounding] % 2        ? 0x1p-15
                                                                 : 0x1p-16);
  fragmentStage.figure = &figure;
  scope_exit forget([&] { fragmentStage.figure = nullptr; });
  if (!fragment || (!imageblock && none_of(fragment->inputs, differsBySample)))
    return rasterize();
  for (unsigned sample = 0; sample < targets.samples; ++sample) {
    fragmentStage.sample = sample;
    if (Error error = rasterize())
      return error;
  }
  return Error::success();
}

Error Painter::open(ArrayRef<Port> outputs) {
  if (Error error = RenderTargets::of(setup.memory.job).moveInto(targets))
    return error;
  fragmentStage.samples = getStandardSamples(targets.samples);
  if (fragmentStage.samples.empty() || drawing.primitive == Primitive::Line ||
      drawing.primitive == Primitive::LineStrip)
    return makeRefusal(
        "the reference draws no lines, and at most 8 samples to a pixel");
  output.attach();
  if (drawing.lacksFragment)
    return Error::success();
  if (Error error = EntryPoint::load(setup, setup.program.main.source,
                                     "fragment", fragmentStage, fragmentLanes)
                        .moveInto(fragment))
    return error;
  if (Error error = link(outputs))
    return error;
  return openImageblock();
}

} // namespace mlir::air::reference
