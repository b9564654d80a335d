// Reads a description. Each key is noted as it is read, and any other is an
// error.
#include "Pipeline/Description.h"
#include "AirDialect/Error.h"
#include "AirDialect/Options.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace mlir::air::metal {

constexpr unsigned bufferSlots = 31, textureSlots = 128, attributeCount = 31;

namespace {
/// One JSON object. After a fault it gives defaults, and keeps the first fault.
class Keys {
public:
  Keys(const json::Value &value, std::string path, std::string &fault)
      : object(value.getAsObject()), path(std::move(path)), fault(fault) {
    if (!object)
      fail("", "an object");
  }
  Keys(const Keys &) = delete;
  ~Keys() {
    if (!object || !fault.empty())
      return;
    for (const json::Object::value_type *row : json::sortedElements(*object))
      if (!is_contained(known, StringRef(row->first)) && fault.empty())
        fault = formatv("{0}: no such key; there are {1}", getPath(row->first),
                        join(known, ", "));
  }

  void fail(StringRef key, const Twine &expected) {
    if (fault.empty())
      fault = (getPath(key) + ": expected " + expected).str();
  }

  const json::Value *find(StringRef key) {
    known.push_back(key);
    const json::Value *value = object ? object->get(key) : nullptr;
    return value && !value->getAsNull() ? value : nullptr;
  }

  bool getFlag(StringRef key, bool initial = false) {
    const json::Value *value = find(key);
    if (value && !value->getAsBoolean())
      fail(key, "true or false");
    return value ? value->getAsBoolean().value_or(initial) : initial;
  }

  unsigned getNumber(StringRef key, unsigned initial,
                     unsigned most = INT32_MAX) {
    const json::Value *value = find(key);
    return value ? toNumber(*value, key, most) : initial;
  }

  unsigned toNumber(const json::Value &value, StringRef key, unsigned most) {
    uint64_t number = value.getAsInteger().value_or(-1);
    if (number > most)
      fail(key, "a whole number from 0 to " + Twine(most));
    return number > most ? 0 : number;
  }

  /// By its name or by Metal's number.
  template <typename Row, size_t Size>
  const Row *choose(StringRef key, const Row (&rows)[Size],
                    unsigned initial = 0) {
    const json::Value *value = find(key);
    if (!value)
      return &rows[initial];
    for (const Row &row : rows)
      if (value->getAsString() == row.name ||
          value->getAsInteger() == row.value)
        return &row;
    fail(key, "one of " + join(map_range(rows, std::mem_fn(&Row::name)), ", "));
    return &rows[initial];
  }

  ArrayRef<json::Value> getList(StringRef key, size_t most) {
    const json::Value *value = find(key);
    const json::Array *list = value ? value->getAsArray() : nullptr;
    if (list && list->size() <= most)
      return {list->data(), list->size()};
    if (value)
      fail(key, "a list of at most " + Twine(most));
    return {};
  }

  Keys enter(const json::Value &value, const Twine &key) {
    return {value, getPath(key.str()), fault};
  }
  Keys enter(const json::Value &value, StringRef key, size_t index) {
    return enter(value, key + "[" + Twine(index) + "]");
  }

private:
  std::string getPath(StringRef key) const {
    if (path.empty() || key.empty())
      return path.empty() && key.empty() ? "the description" : path + key.str();
    return path + "." + key.str();
  }

  const json::Object *object;
  std::string path;
  std::string &fault;
  SmallVector<StringRef> known;
};
} // namespace

/// As `--constant` takes it, or empty.
static std::string printConstant(const json::Value &value) {
  if (const json::Array *lanes = value.getAsArray())
    return join(map_range(*lanes, printConstant), ",");
  if (std::optional<StringRef> text = value.getAsString())
    return text->str();
  if (std::optional<bool> flag = value.getAsBoolean())
    return *flag ? "1" : "0";
  return value.getAsNumber() ? formatv("{0}", value).str() : "";
}

static void readBindings(Keys &keys, Function &function) {
  for (auto [key, flag, slots] :
       {std::tuple{"nil_buffers", "--unbound-buffer=", bufferSlots},
        {"nil_textures", "--unbound-texture=", textureSlots}})
    for (const json::Value &slot : keys.getList(key, slots))
      function.flags.push_back(flag +
                               utostr(keys.toNumber(slot, key, slots - 1)));
  if (keys.getFlag("late_samplers"))
    function.flags.emplace_back("--late-samplers");
  if (const json::Value *names = keys.find("intersection_functions")) {
    std::vector<std::string> list;
    if (json::Path::Root root; !fromJSON(*names, list, root))
      keys.fail("intersection_functions", "a list of names");
    function.flags.push_back("--intersection-functions=" + join(list, ","));
  }
  const json::Value *constants = keys.find("constant_values");
  if (constants && !constants->getAsObject())
    keys.fail("constant_values", "an object of names and values");
  else if (constants)
    for (const auto *row : json::sortedElements(*constants->getAsObject()))
      function.flags.push_back("--constant=" + row->first.str() + "=" +
                               printConstant(row->second));
}

static std::optional<Function> readFunction(Keys &pipeline, StringRef key) {
  const json::Value *value = pipeline.find(key);
  if (!value)
    return std::nullopt;
  Function function;
  const json::Value *name = value;
  if (value->getAsObject()) {
    Keys keys = pipeline.enter(*value, key);
    name = keys.find("name");
    readBindings(keys, function);
  }
  StringRef text = name ? name->getAsString().value_or("") : "";
  if (text.empty())
    pipeline.fail(key, "a function's name, or an object that has a name");
  function.name = text.starts_with("alias:") ? text.split('#').second : text;
  return function;
}

template <size_t Size>
static void readAttributes(Keys &pipeline, StringRef key,
                           const StepFunction (&steps)[Size],
                           Description &description) {
  const json::Value *value = pipeline.find(key);
  if (!value)
    return;
  Keys descriptor = pipeline.enter(*value, key);
  SmallVector<Attribute> layouts;
  for (auto [slot, layout] :
       enumerate(descriptor.getList("layouts", bufferSlots))) {
    Keys keys = descriptor.enter(layout, "layouts", slot);
    layouts.push_back({.stride = keys.getNumber("stride", 0),
                       .rate = keys.getNumber("step_rate", 1),
                       .step = keys.choose("step_function", steps)});
    const Attribute &read = layouts.back();
    if (read.step->step == "instance"
            ? read.rate == 0
            : read.step->step != "constant" && read.rate != 1)
      keys.fail("step_rate", "1, or more for PerInstance");
  }
  for (auto [index, attribute] :
       enumerate(descriptor.getList("attributes", attributeCount))) {
    Keys keys = descriptor.enter(attribute, "attributes", index);
    const VertexFormat *format = keys.choose("format", vertexFormats);
    unsigned offset = keys.getNumber("offset", 0);
    unsigned slot = keys.getNumber("buffer_index", 0, bufferSlots - 1);
    if (!format->value)
      continue;
    if (slot >= layouts.size()) {
      keys.fail("buffer_index", "the index of one of the layouts");
      continue;
    }
    Attribute &added = description.attributes[index] = layouts[slot];
    added.format = format;
    added.offset = offset;
    added.slot = slot;
  }
}

static uint32_t readWriteMask(Keys &keys) {
  const json::Value *value = keys.find("write_mask");
  std::optional<StringRef> text = value ? value->getAsString() : "All";
  unsigned metal = text ? 0 : keys.toNumber(*value, "write_mask", 15);
  for (StringRef word : split(text.value_or("None"), ' ')) {
    const Enumerator *bit =
        std::ranges::find(writeMaskBits, word, &Enumerator::name);
    if (bit == std::end(writeMaskBits))
      keys.fail("write_mask", "All, None, or some of Red Green Blue Alpha");
    else
      metal |= bit->value;
  }
  uint32_t mask = 0;
  for (const Enumerator &bit : writeMaskBits)
    mask |= (metal & bit.value) == bit.value ? bit.vulkan : 0;
  return mask;
}

static ColorAttachment readColor(Keys &&keys) {
  return {keys.choose("pixel_format", colorFormats),
          keys.getFlag("blending_enabled"),
          {keys.choose("source_rgb_blend_factor", blendFactors, 1),
           keys.choose("destination_rgb_blend_factor", blendFactors),
           keys.choose("rgb_blend_operation", blendOperations)},
          {keys.choose("source_alpha_blend_factor", blendFactors, 1),
           keys.choose("destination_alpha_blend_factor", blendFactors),
           keys.choose("alpha_blend_operation", blendOperations)},
          readWriteMask(keys)};
}

static void readTessellation(Keys &keys, std::vector<std::string> &flags) {
  auto choose = [&](StringRef key, const auto &rows, StringRef flag) {
    flags.push_back(("--" + flag + "=" + keys.choose(key, rows)->word).str());
  };
  choose("tessellation_partition_mode", partitions, "partition");
  choose("tessellation_output_winding_order", windings, "patch-winding");
  choose("tessellation_factor_step_function", factorSteps, "factor-step");
  choose("tessellation_control_point_index_type", pointIndexTypes,
         "control-point-indices");
  keys.choose("tessellation_factor_format", factorFormats);
  unsigned most = keys.getNumber("max_tessellation_factor", 16, 64);
  if (!most)
    keys.fail("max_tessellation_factor", "1 or more");
  flags.push_back("--max-factor=" + utostr(most));
  if (keys.getFlag("tessellation_factor_scale_enabled"))
    flags.emplace_back("--scale-factors");
  if (unsigned points =
          keys.getNumber("patch_control_points", 0, maxControlPoints))
    flags.push_back("--control-points=" + utostr(points));
}

static void readTargets(Keys &keys, Description &description) {
  for (auto [index, color] :
       enumerate(keys.getList("color_attachments", colorCount)))
    description.colors.push_back(
        readColor(keys.enter(color, "color_attachments", index)));
  description.samples = keys.getNumber("raster_sample_count", 1);
  if (!is_contained({1u, 2u, 4u, 8u}, description.samples))
    keys.fail("raster_sample_count", "1, 2, 4 or 8");
  description.tileWidth = keys.getNumber("tile_width", 0, 1024);
  description.tileHeight = keys.getNumber("tile_height", 0, 1024);
  if (!description.tileWidth != !description.tileHeight)
    keys.fail("tile_height",
              "a number above 0 if tile_width is one, and only then");
}

static void readRenderState(Keys &keys, Description &description) {
  if ((description.mesh = readFunction(keys, "mesh_function"))) {
    description.object = readFunction(keys, "object_function");
    description.payloadBytes =
        keys.getNumber("payload_memory_length", 0, maxPayloadBytes);
  } else if ((description.vertex = readFunction(keys, "vertex_function"))) {
    readAttributes(keys, "vertex_descriptor", vertexSteps, description);
    readTessellation(keys, description.tessellation);
  } else {
    keys.fail("", "a vertex_function or a compute_function, or a mesh_function "
                  "or a tile_function");
  }
  description.fragment = readFunction(keys, "fragment_function");
  readTargets(keys, description);
  description.depth =
      keys.choose("depth_attachment_pixel_format", depthFormats);
  if (description.depth->name.starts_with("Stencil"))
    keys.fail("depth_attachment_pixel_format", "a format that has depth");
  description.stencil =
      keys.choose("stencil_attachment_pixel_format", depthFormats);
  if (description.stencil->value &&
      !description.stencil->name.contains("Stencil"))
    keys.fail("stencil_attachment_pixel_format", "a format that has a stencil");
  if (description.depth->value && description.stencil->value &&
      description.depth != description.stencil)
    keys.fail("stencil_attachment_pixel_format",
              "the format of the depth, since in Vulkan the two are one image");
  // Vulkan learns this from the host's input assembly.
  keys.choose("input_primitive_topology", topologies);
  description.alphaToCoverage = keys.getFlag("alpha_to_coverage_enabled");
  description.alphaToOne = keys.getFlag("alpha_to_one_enabled");
  if (description.alphaToOne &&
      any_of(description.colors, std::mem_fn(&ColorAttachment::isAlphaOnly)))
    keys.fail("alpha_to_one_enabled", "false beside an A8Unorm attachment");
  description.rasterizes = keys.getFlag("rasterization_enabled", true);
}

Expected<Description> Description::read(const json::Value &json) {
  Description description;
  std::string fault;
  {
    Keys keys(json, "", fault);
    if (keys.getNumber("version", 1) != 1)
      keys.fail("version", "1");
    keys.find("label");
    if ((description.kernel = readFunction(keys, "compute_function")))
      readAttributes(keys, "stage_input_descriptor", kernelSteps, description);
    else if ((description.tile = readFunction(keys, "tile_function")))
      readTargets(keys, description);
    else
      readRenderState(keys, description);
  }
  if (!fault.empty())
    return makeError("{0}", fault);
  return description;
}

} // namespace mlir::air::metal
