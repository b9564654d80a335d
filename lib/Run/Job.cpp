#include "Run/Numbers.h"
#include "Run/Settings.h"

using namespace llvm;

namespace mlir::air {

Error parseExtent(StringRef text, char separator, Extent &extent) {
  extent = {1, 1, 1};
  unsigned axis = 0;
  for (StringRef part : split(text, separator))
    if (axis > 2 || part.getAsInteger(10, extent[axis]) || !extent[axis++])
      return makeError("expected one to three positive numbers, not '{0}'",
                       text);
  return Error::success();
}

Expected<AttributeLayout> AttributeLayout::parse(StringRef text) {
  SmallVector<StringRef> fields(split(text, ':'));
  AttributeLayout layout;
  if (fields.size() < 4 || fields.size() > 5 ||
      fields[0].getAsInteger(10, layout.slot) ||
      fields[2].getAsInteger(10, layout.offset) ||
      fields[3].getAsInteger(10, layout.stride))
    return makeError("expected SLOT:FORMAT:OFFSET:STRIDE[:STEP], not '{0}'",
                     text);
  layout.step = fields.size() > 4 ? fields[4] : "";
  for (auto [packed, texel] : {std::pair{"uchar4_normalized_bgra", "bgra8"},
                               {"uint1010102_normalized", "rgb10a2"}})
    if (fields[1] == packed) {
      layout.format = cantFail(TexelFormat::parse(texel));
      return layout;
    }
  bool normalized = fields[1].consume_back("_normalized");
  std::optional<MetalType> type = MetalType::parse(fields[1]);
  if (!type || describe(type->element).bytes > 4 ||
      (normalized && describe(type->element).isFloat))
    return makeError("'{0}' is not an attribute format", fields[1]);
  layout.format = {type->element, type->components,
                   normalized ? TexelFormat::Kind::Normalized
                              : TexelFormat::Kind::Plain};
  return layout;
}

namespace {
/// A flag's value, with its KEY split off if it has one.
struct Setting {
  std::string key;
  StringRef value;
  std::optional<Array> data;
  StringRef folder;
  /// Where the data came from.
  std::string file;

  Expected<Array> takeData() {
    Expected<Array> array =
        data ? std::move(*data) : Array::load(value, folder);
    if (array)
      file = array->file;
    return array;
  }
};

struct JobFlag {
  OptionInfo info;
  Error (*apply)(Job &job, Setting &setting);
};
} // namespace

static Error setBuffer(Job &job, Setting &setting) {
  job.aliases.erase(setting.key);
  if (!setting.value.consume_front("@"))
    return setting.takeData().moveInto(job.storage.buffers[setting.key]);
  job.storage.buffers.erase(setting.key);
  job.aliases[setting.key] = setting.value;
  return Error::success();
}

static Error addEmbedding(Job &job, Setting &setting) {
  auto [owner, offset] = StringRef(setting.key).split(':');
  auto [kind, place] = setting.value.split(':');
  auto [target, targetOffset] = place.split('+');
  Embedding &embedding = job.embeddings.emplace_back();
  embedding.owner = owner;
  embedding.target = target;
  if (offset.getAsInteger(10, embedding.offset) ||
      (!targetOffset.empty() &&
       targetOffset.getAsInteger(10, embedding.targetOffset)))
    return makeError("expected KEY:OFFSET=KIND:KEY[+BYTES]");
  return parseChoice(kind, "buffer, texture, sampler", embedding.kind);
}

static Error setIndices(Job &job, Setting &setting) {
  Expected<Array> array = setting.takeData();
  if (!array)
    return array.takeError();
  const ElementInfo &info = describe(array->element.value_or(Element::U8));
  if (info.isFloat || (info.bytes != 2 && info.bytes != 4))
    return makeError("expected u16 or u32 data");
  auto &indices = job.drawing.indices.emplace();
  for (size_t at = 0; at + info.bytes <= array->bytes.size(); at += info.bytes)
    indices.push_back(readBits(&array->bytes[at], info.bytes));
  return Error::success();
}

static Error addAttribute(Job &job, Setting &setting) {
  unsigned index;
  if (Error error = parseValue(setting.key, index))
    return error;
  AttributeLayout &layout = job.drawing.attributes[index];
  if (Error error = AttributeLayout::parse(setting.value).moveInto(layout))
    return error;
  if (!is_contained({"", "vertex", "instance"}, layout.step))
    return makeError("expected the step vertex or instance");
  return Error::success();
}

static Error setSwitch(StringRef text, bool &value) {
  return parseChoice(text.empty() ? "true" : text, "false, true", value);
}

static Error setText(StringRef text, std::string &value) {
  value = text;
  return Error::success();
}

static Error setLength(const Setting &setting, SlotNumbers &lengths) {
  unsigned slot;
  if (Error error = parseValue(setting.key, slot))
    return error;
  return parseValue(setting.value, lengths[slot]);
}

static Error setPushConstants(Job &job, Setting &setting) {
  Expected<Array> array = setting.takeData();
  return array ? setText(array->bytes, job.pushConstants) : array.takeError();
}

static Error addArgument(Job &job, Setting &setting) {
  EffectArgument &argument = job.effect.arguments[setting.key];
  if (setting.data || !all_of(split(setting.value, ','), [](StringRef part) {
        return expectedToOptional(parseNumber(Element::F32, part));
      }))
    return setting.takeData().moveInto(argument);
  argument = setting.value.str();
  return Error::success();
}

#define DO(expression) [](Job &job, Setting &s) -> Error { return expression; }
// A value name with '=' in it starts with a key.
constexpr JobFlag jobFlags[] = {
    {{"device", "vulkan|cpu", "Run on Vulkan (default) or on the reference"},
     DO(parseChoice(s.value, "vulkan, cpu", job.onReference))},
    {{"check", "", "Run on both and compare"},
     DO(setSwitch(s.value, job.check))},
    {{"tolerance", "T", "How far floats may differ"},
     DO(parseValue(s.value, job.tolerance.emplace()))},
    {{"adapter", "text", "The Vulkan device whose name contains this"},
     DO(setText(s.value, job.adapter))},
    {{"validate", "", "Run under the Vulkan validation layer"},
     DO(setSwitch(s.value, job.validate))},
    {{"time", "[N]", "Time N more runs (10)"},
     DO(parseValue(s.value.empty() ? "10" : s.value, job.repeats))},
    {{"timeout", "seconds",
      "How long the device may take to build and run (60)"},
     DO(parseValue(s.value, job.timeoutSeconds))},
    {{"max-steps", "N", "Instructions that the reference runs per threadgroup"},
     DO(parseValue(s.value, job.maxSteps))},
    {{"threads", "X[,Y[,Z]]", "The grid in threads"},
     DO(parseExtent(s.value, ',', job.threads.emplace()))},
    {{"groups", "X[,Y[,Z]]", "The grid in whole groups"},
     DO(parseExtent(s.value, ',', job.groups.emplace()))},
    {{"group-size", "X[,Y[,Z]]", "Threads in a group"},
     DO(parseExtent(s.value, ',', job.groupSize))},
    {{"fixed-sizes", "", "Compile the group size and threadgroup lengths in"},
     DO(setSwitch(s.value, job.fixedSizes))},
    {{"threadgroup-memory", "SLOT=BYTES", "The length of a threadgroup buffer"},
     DO(setLength(s, job.threadgroupMemory))},
    {{"specialize", "NAME_OR_INDEX=VALUE",
      "Set a function constant without folding it"},
     DO(setText(s.value, job.specializations[s.key]))},
    {{"push-constants", "DATA", "For SPIR-V that did not come from AIR"},
     setPushConstants},
    {{"buffer", "KEY=DATA",
      "A buffer: FILE, zeros:BYTES, TYPE:V,V,..., "
      "random:TYPE:COUNT[:SEED[:LOW:HIGH]] or @KEY"},
     setBuffer},
    {{"buffer-offset", "KEY=BYTES", "Bind a buffer from this byte on"},
     DO(parseValue(s.value, job.offsets[s.key]))},
    {{"type", "KEY=TYPE", "A buffer's elements"},
     DO(parseElement(s.value).moveInto(job.elements[s.key]))},
    {{"embed", "KEY:OFFSET=KIND:KEY",
      "Put a buffer's address, a texture or a sampler into a buffer"},
     addEmbedding},
    {{"texture", "KEY=[PROPERTY=VALUE,...][DATA]",
      "A texture or a render target"},
     DO(addTexture(job.storage, s.key, s.value, std::move(s.data), &s.file,
                   s.folder))},
    {{"sampler", "KEY[=PROPERTY=VALUE,...]", "A sampler"},
     DO(parseSampler(s.value, job.samplers[s.key] = {}))},
    {{"vertices", "N", "Vertices to draw"},
     DO(parseValue(s.value, job.drawing.vertices))},
    {{"instances", "N", "Instances to draw"},
     DO(parseValue(s.value, job.drawing.instances))},
    {{"base-vertex", "N", "The first vertex"},
     DO(parseValue(s.value, job.drawing.baseVertex))},
    {{"base-instance", "N", "The first instance"},
     DO(parseValue(s.value, job.drawing.baseInstance))},
    {{"indices", "DATA", "The u16 or u32 indices to draw"}, setIndices},
    {{"primitive", "kind",
      "triangle (default), triangle_strip, line, line_strip or point"},
     DO(parseChoice(s.value,
                    "point, line, line_strip, triangle, triangle_strip",
                    job.drawing.primitive))},
    {{"attribute", "N=SLOT:FORMAT:OFFSET:STRIDE[:STEP]", "A vertex attribute"},
     addAttribute},
    {{"depth-test", "compare", "The depth test (less)"},
     DO(parseCompare(s.value, job.drawing.depthTest))},
    {{"cull", "none|front|back", "Faces to drop"},
     DO(parseChoice(s.value, "none, front, back", job.drawing.cull))},
    {{"winding", "clockwise|counter_clockwise", "Of front faces (clockwise)"},
     DO(parseChoice(s.value, "counter_clockwise, clockwise",
                    job.drawing.winding))},
    {{"viewport", "X,Y,WIDTH,HEIGHT[,NEAR,FAR]", "Where clip space lands"},
     DO(parseViewport(s.value, job.drawing.viewport.emplace()))},
    {{"scissor", "X,Y,WIDTH,HEIGHT", "The pixels that may change"},
     DO(parseScissor(s.value, job.drawing.scissor.emplace()))},
    {{"depth-write", "true|false", "Whether depths are written (true)"},
     DO(setSwitch(s.value, job.drawing.writesDepth))},
    {{"depth-bias", "BIAS[,SLOPE[,CLAMP]]", "Move the depths of triangles"},
     DO(parseDepthBias(s.value, job.drawing.depthBias.emplace()))},
    {{"stencil", "[FACE:]PROPERTIES", "The stencil test and its operations"},
     DO(setStencil(s.value, job.drawing))},
    {{"blend", "[TARGET:]SOURCE,DESTINATION[,OPERATION]",
      "Blend with these factors"},
     DO(setBlend(s.value, /*ofAlpha=*/false, job.drawing))},
    {{"blend-alpha", "[TARGET:]SOURCE,DESTINATION[,OPERATION]",
      "Blend alpha otherwise"},
     DO(setBlend(s.value, /*ofAlpha=*/true, job.drawing))},
    {{"blend-color", "R,G,B,A", "The constant of the blend factors"},
     DO(parseBlendColor(s.value, job.drawing.blendColor))},
    {{"write-mask", "[TARGET:]CHANNELS", "The channels to write (rgba)"},
     DO(setWriteMask(s.value, job.drawing))},
    {{"no-fragment", "", "Draw with no fragment function"},
     DO(setSwitch(s.value, job.drawing.lacksFragment))},
    {{"patches", "N", "Patches to draw"},
     DO(parseValue(s.value, job.drawing.vertices))},
    {{"factor-scale", "X", "What --scale-factors multiplies by (1)"},
     DO(parseValue(s.value, job.drawing.factorScale))},
    {{"factor-stride", "BYTES",
      "From one instance's tessellation factors to the next"},
     DO(parseValue(s.value, job.drawing.factorStride))},
    {{"object-group-size", "X[,Y[,Z]]",
      "Threads in a group of the object function"},
     DO(parseExtent(s.value, ',', job.drawing.objectGroupSize))},
    {{"object-threadgroup-memory", "SLOT=BYTES",
      "The length of its threadgroup buffer"},
     DO(setLength(s, job.drawing.objectMemory))},
    {{"geometry", "KEY=PROPERTY=VALUE,...",
      "Add triangles or boxes to a primitive acceleration structure"},
     DO(parseGeometry(s.value, job.scene.primitives[s.key].emplace_back()))},
    {{"instance-structure", "KEY=PROPERTY=VALUE,...",
      "An instance acceleration structure"},
     DO(parseInstances(s.value, job.scene.instances[s.key] = {}))},
    {{"intersection-table", "KEY=PROPERTY=VALUE,...",
      "An intersection function table"},
     DO(parseTable(s.value, job.scene.tables[s.key] = {}))},
    {{"image", "FILE", "The next image that an effect takes"},
     DO(s.takeData().moveInto(job.effect.images.emplace_back()))},
    {{"argument", "NAME=VALUE",
      "An effect's argument: numbers, an image or a buffer's DATA"},
     addArgument},
    {{"image-size", "WxH",
      "The size of an effect's result (default: its first image's)"},
     DO(parseExtent(s.value, 'x', job.effect.size.emplace()))},
};
#undef DO

ArrayRef<OptionInfo> Job::describe() {
  static const SmallVector<OptionInfo> rows(
      map_range(jobFlags, [](const JobFlag &flag) { return flag.info; }));
  return rows;
}

Error Job::set(StringRef text, std::optional<Array> data) {
  auto [name, value] = text.split('=');
  const JobFlag *flag = find_if(
      jobFlags, [&](const JobFlag &flag) { return name == flag.info.flag; });
  if (flag == std::end(jobFlags))
    return makeError("unknown option '{0}'", name);
  Setting setting{"", value, std::move(data), folder};
  if (StringRef valueName = flag->info.valueName; valueName.contains('=')) {
    std::tie(setting.key, setting.value) = value.split('=');
    if (setting.key.empty() ||
        (!value.contains('=') && !valueName.contains("[=")))
      return makeError("--{0}: expected {1}", name, valueName);
  }
  if (Error error = flag->apply(*this, setting))
    return makeError("--{0}{1}{2}: {3}", name, setting.key.empty() ? "" : "=",
                     setting.key, toString(std::move(error)));
  if (!setting.file.empty())
    dataFiles.emplace(name.str() + "=" + setting.key, setting.file);
  return Error::success();
}

std::optional<Place> Job::findBuffer(const std::string &key) const {
  Place place{aliases.contains(key) ? aliases.at(key) : key,
              offsets.contains(key) ? offsets.at(key) : 0};
  return storage.buffers.contains(place.buffer) ? std::optional(place)
                                                : std::nullopt;
}

static Error verifyRange(const Job &job, const std::string &key,
                         uint64_t offset, uint64_t bytes) {
  std::optional<Place> place = job.findBuffer(key);
  // These become buffers when the scene is loaded.
  if (const Scene &scene = job.scene;
      !place && (scene.primitives.contains(key) ||
                 scene.instances.contains(key) || scene.tables.contains(key)))
    return Error::success();
  if (!place)
    return makeError("there is no buffer {0}",
                     job.aliases.contains(key) ? job.aliases.at(key) : key);
  size_t size = job.storage.buffers.at(place->buffer).bytes.size();
  if (SaturatingAdd(place->offset, offset, bytes) > size)
    return makeError("an offset lies outside buffer {0}, which has {1} bytes",
                     key, size);
  return Error::success();
}

static Error verifyEmbedding(const Job &job, const Embedding &embedding) {
  if (Error error = verifyRange(job, embedding.owner, embedding.offset, 8))
    return error;
  if (embedding.kind == Embedding::Kind::Buffer)
    return verifyRange(job, embedding.target, embedding.targetOffset, 0);
  if (embedding.kind == Embedding::Kind::Structure)
    return Error::success();
  if (embedding.kind == Embedding::Kind::Texture
          ? job.storage.textures.contains(embedding.target)
          : job.samplers.contains(embedding.target))
    return Error::success();
  return makeError("--embed: there is no texture or sampler {0}",
                   embedding.target);
}

Error Job::verify() const {
  for (const std::string &key : concat<const std::string>(
           make_first_range(aliases), make_first_range(offsets),
           make_first_range(elements)))
    if (Error error = verifyRange(*this, key, 0, 0))
      return error;
  for (const Embedding &embedding : embeddings)
    if (Error error = verifyEmbedding(*this, embedding))
      return error;
  for (const Extent &size : {groupSize, drawing.objectGroupSize})
    if (double(size[0]) * size[1] * size[2] > 1024)
      return makeError("--group-size: a group has at most 1024 threads");
  if (threads && groups)
    return makeError("give --threads or --groups, not both");
  for (unsigned axis = 0; groups && axis < 3; ++axis)
    if (!isUInt<32>(uint64_t((*groups)[axis]) * groupSize[axis]))
      return makeError(
          "--groups: the grid has more than 2^32 threads along an axis");
  for (unsigned bytes :
       concat<const unsigned>(make_second_range(threadgroupMemory),
                              make_second_range(drawing.objectMemory)))
    if (bytes > 1 << 20)
      return makeError("--threadgroup-memory: at most 1 MiB");
  if (tolerance && !(*tolerance >= 0))
    return makeError("--tolerance: expected 0 or more");
  if (repeats > 10000)
    return makeError("--time: at most 10000 runs");
  if (repeats && onReference && !check)
    return makeError("--time needs a Vulkan device");
  return Error::success();
}

} // namespace mlir::air
