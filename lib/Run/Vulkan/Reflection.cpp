#include "Run/Vulkan/Reflection.h"
#include "Run/Settings.h"

#include "llvm/Support/Base64.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace mlir::air::vulkan {

constexpr size_t maxBrackets = 200'000;

namespace {

/// Adds numbers in a range, and enumerations. A key that is missing leaves its
/// field as it is.
struct Mapper : json::ObjectMapper {
  Mapper(const json::Value &value, json::Path path)
      : ObjectMapper(value, path), object(value.getAsObject()), path(path) {}

  bool has(StringLiteral key) const { return object->get(key); }
  bool refuse(StringLiteral key, StringLiteral why) const {
    path.field(key).report(why);
    return false;
  }
  bool refuse(StringLiteral list, unsigned index, StringRef key,
              StringLiteral why) const {
    path.field(list).index(index).field(key).report(why);
    return false;
  }

  template <typename T>
  bool mapNumber(StringLiteral key, T &out, int64_t least = 0,
                 int64_t most = UINT32_MAX) {
    int64_t number = least;
    if (!mapOptional(key, number))
      return false;
    if (number < least || number > most)
      return refuse(key, "number out of range");
    if (has(key))
      out = unsigned(number);
    return true;
  }

  bool mapNumbers(StringLiteral key, std::vector<unsigned> &out) {
    std::vector<int64_t> numbers;
    if (!mapOptional(key, numbers))
      return false;
    out.assign(numbers.begin(), numbers.end());
    return equal(numbers, out) || refuse(key, "number out of range");
  }

  bool mapReal(StringLiteral key, float &out) {
    double number = out;
    bool isValid = mapOptional(key, number);
    out = float(number);
    return isValid;
  }

  /// `names` lists the enumerators in order, without their `prefix`.
  template <typename Enum>
  bool mapChoice(StringLiteral key, StringRef prefix, StringRef names,
                 Enum &out) {
    std::string text;
    if (!has(key))
      return true;
    return map(key, text) &&
           (!errorToBool(parseChoice(StringRef(text).substr(prefix.size()),
                                     names, out)) ||
            refuse(key, "unknown name"));
  }

  /// Has `mapFields` map the object at `key`.
  bool mapObject(StringLiteral key, function_ref<bool(Mapper &)> mapFields) {
    if (!has(key))
      return true;
    Mapper inner(*object->get(key), path.field(key));
    return inner && mapFields(inner);
  }

  const json::Object *object;
  json::Path path;
};

} // namespace

/// From the fields of VkSamplerCreateInfo.
static bool mapState(Mapper &in, Resource &resource) {
  AirSamplerState &out = resource.state.emplace(
      AirSamplerState{.maxAnisotropy = 1, .maxLod = VK_LOD_CLAMP_NONE});
  auto mapFilter = [&](StringLiteral key, uint32_t &filter) {
    if (!in.mapChoice(key, "VK_FILTER_", "NEAREST, LINEAR, CUBIC_EXT", filter))
      return false;
    if (filter > VK_FILTER_LINEAR)
      filter = VK_FILTER_CUBIC_EXT;
    return true;
  };
  auto mapAddress = [&](StringLiteral key, uint32_t &mode) {
    mode = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    return in.mapChoice(
        key, "VK_SAMPLER_ADDRESS_MODE_",
        "REPEAT, MIRRORED_REPEAT, CLAMP_TO_EDGE, CLAMP_TO_BORDER", mode);
  };
  return mapFilter("magFilter", out.magFilter) &&
         mapFilter("minFilter", out.minFilter) &&
         in.mapChoice("mipmapMode", "VK_SAMPLER_MIPMAP_MODE_",
                      "NEAREST, LINEAR", out.mipmapMode) &&
         mapAddress("addressModeU", out.addressModeU) &&
         mapAddress("addressModeV", out.addressModeV) &&
         mapAddress("addressModeW", out.addressModeW) &&
         in.mapReal("mipLodBias", out.mipLodBias) &&
         in.mapReal("maxAnisotropy", out.maxAnisotropy) &&
         in.mapReal("minLod", out.minLod) && in.mapReal("maxLod", out.maxLod) &&
         in.mapChoice("reductionMode", "VK_SAMPLER_REDUCTION_MODE_",
                      "WEIGHTED_AVERAGE, MIN, MAX", out.reductionMode) &&
         in.mapChoice("borderColor", "VK_BORDER_COLOR_",
                      "FLOAT_TRANSPARENT_BLACK, INT_TRANSPARENT_BLACK, "
                      "FLOAT_OPAQUE_BLACK, INT_OPAQUE_BLACK, "
                      "FLOAT_OPAQUE_WHITE, INT_OPAQUE_WHITE",
                      out.borderColor) &&
         in.mapOptional("compareEnable", out.compareEnable) &&
         in.mapChoice("compareOp", "VK_COMPARE_OP_",
                      "NEVER, LESS, EQUAL, LESS_OR_EQUAL, GREATER, NOT_EQUAL, "
                      "GREATER_OR_EQUAL, ALWAYS",
                      out.compareOp);
}

static bool fromJSON(const json::Value &value, Member &out, json::Path path) {
  Mapper in(value, path);
  return in && in.mapOptional("name", out.name) &&
         in.mapOptional("type_name", out.typeName) &&
         in.mapOptional("kind", out.kind) &&
         in.mapOptional("offset", out.offset) &&
         in.mapOptional("size", out.size) && in.mapNumber("count", out.count) &&
         in.mapNumber("id", out.id) && in.mapOptional("members", out.members);
}

static bool fromJSON(const json::Value &value, Resource::Embedded &out,
                     json::Path path) {
  Mapper in(value, path);
  return in && in.mapNumber("buffer", out.buffer) &&
         in.mapNumber("offset", out.offset) && in.mapNumber("id", out.id);
}

static bool mapDescriptor(Mapper &in, Resource &out) {
  return in.mapNumber("set", out.set, 0, 31) &&
         in.mapNumber("binding", out.binding) &&
         in.mapNumber("count", out.count, 0, 1 << 16) &&
         in.mapNumber("element", out.element) &&
         (!in.has("descriptor") ||
          in.mapChoice(
              "descriptor", "",
              "sampler, combined_image_sampler, sampled_image, storage_image, "
              "uniform_texel_buffer, storage_texel_buffer, "
              "uniform_buffer, storage_buffer, uniform_buffer_dynamic, "
              "storage_buffer_dynamic, input_attachment",
              out.descriptor.emplace()));
}

static bool mapBuffer(Mapper &in, Resource &out) {
  return in.mapNumber("table_index", out.tableIndex, 0, 1 << 16) &&
         in.mapNumber("spec_id", out.specId) &&
         in.mapNumber("size", out.size) &&
         in.mapOptional("address_space", out.addressSpace) &&
         in.mapOptional("type_size", out.typeSize) &&
         in.mapOptional("type_align", out.typeAlign) &&
         in.mapOptional("reachable_bytes", out.reachableBytes) &&
         in.mapOptional("members", out.members) &&
         in.mapNumber("element_size", out.elementSize, 1);
}

static bool mapConstantData(Mapper &in, Resource &out) {
  if (out.kind != "constant_data")
    return true;
  std::string text;
  std::vector<char> bytes;
  if (!in.map("data", text))
    return false;
  if (errorToBool(decodeBase64(text, bytes)))
    return in.refuse("data", "expected Base64");
  out.data.emplace(bytes.begin(), bytes.end());
  return out.size == bytes.size() ||
         in.refuse("size", "expected the size of the data");
}

static bool mapTexture(Mapper &in, Resource &out) {
  std::optional<std::string> shape;
  if (!in.map("shape", shape) || !in.mapNumber("levels", out.levels, 1))
    return false;
  if (shape && errorToBool(TextureShape::parse(*shape).moveInto(out.shape)))
    return in.refuse("shape", "unknown name");
  if (out.count % out.levels)
    return in.refuse("count", "expected a multiple of the levels");
  out.shapeName = shape.value_or("");
  return in.mapOptional("texel", out.texel) &&
         in.mapOptional("format", out.format) &&
         in.mapOptional("depth", out.isDepth) &&
         in.mapOptional("heap", out.isHeap) && in.map("embedded", out.embedded);
}

static bool mapSampler(Mapper &in, Resource &out) {
  return in.map("compares", out.compares) &&
         in.mapOptional("integer_border", out.hasIntegerBorder) &&
         in.mapOptional("pixel_coordinates", out.takesPixels) &&
         in.mapObject("state",
                      [&](Mapper &state) { return mapState(state, out); });
}

static bool fromJSON(const json::Value &value, Resource &out, json::Path path) {
  Mapper in(value, path);
  if (!in)
    return false;
  out.isGated = in.has("gate");
  out.isRewritten = in.has("bindings");
  return in.mapOptional("kind", out.kind) && in.mapOptional("name", out.name) &&
         in.mapOptional("type_name", out.typeName) &&
         in.mapNumber("slot", out.slot) && in.mapOptional("used", out.used) &&
         in.mapOptional("read", out.read) &&
         in.mapOptional("written", out.written) &&
         in.mapOptional("access", out.access) &&
         in.mapObject("gate",
                      [&](Mapper &gate) {
                        return gate.mapOptional("name", out.gate);
                      }) &&
         mapDescriptor(in, out) && mapBuffer(in, out) &&
         mapConstantData(in, out) && mapTexture(in, out) &&
         mapSampler(in, out) && in.mapOptional("bindings", out.bindings);
}

static bool fromJSON(const json::Value &value, Constant &out, json::Path path) {
  Mapper in(value, path);
  return in && in.mapOptional("name", out.name) &&
         in.mapNumber("index", out.index) &&
         in.mapOptional("type_name", out.typeName) &&
         in.mapOptional("required", out.required) &&
         in.mapNumbers("spec_ids", out.specIds) &&
         in.mapOptional("spec_type", out.specType) &&
         in.mapNumber("defined_spec_id", out.definedSpecId);
}

static bool fromJSON(const json::Value &value, Port &out, json::Path path) {
  Mapper in(value, path);
  out.hasLocation = in && in.has("location");
  return in && in.mapOptional("kind", out.kind) &&
         in.mapOptional("name", out.name) &&
         in.mapOptional("type_name", out.typeName) &&
         in.mapOptional("builtin", out.builtin) &&
         in.mapOptional("key", out.key) &&
         in.mapOptional("interpolation", out.interpolation) &&
         in.mapOptional("used", out.used) && in.mapNumber("index", out.index) &&
         in.mapOptional("per_primitive", out.perPrimitive) &&
         in.mapOptional("per_point", out.perPoint) &&
         in.mapNumber("components", out.components) &&
         in.mapOptional("component_type", out.componentType) &&
         in.mapNumber("location", out.location);
}

static bool mapPushConstants(Mapper &in, Reflection &out) {
  if (!in.mapOptional("push_constants", out.pushConstants))
    return false;
  constexpr uint64_t most = 4096;
  for (auto [index, member] : enumerate(out.pushConstants))
    for (auto [key, number] :
         {std::pair{"offset", member.offset}, {"size", member.size}})
      if (number > most)
        return in.refuse("push_constants", index, key, "number out of range");
  return true;
}

static bool mapThreads(Mapper &in, Reflection &out) {
  auto mapGroupSize = [&](Mapper &size) {
    if (!size.mapNumbers("fixed", out.fixedGroupSize))
      return false;
    if (size.has("fixed") &&
        (out.fixedGroupSize.size() != 3 || is_contained(out.fixedGroupSize, 0)))
      return size.refuse("fixed", "expected three positive numbers");
    return size.mapNumbers("spec_ids", out.groupSizeIds) &&
           size.mapNumber("max_threads", out.maxThreads);
  };
  auto mapMemory = [&](Mapper &memory) {
    return memory.mapNumber("static_bytes", out.staticBytes) &&
           memory.mapNumber("bytes_per_thread", out.bytesPerThread);
  };
  auto mapSimd = [&](Mapper &simd) {
    return simd.mapNumber("subgroup_size", out.subgroupSize);
  };
  return in.mapObject("group_size", mapGroupSize) &&
         in.mapObject("threadgroup_memory", mapMemory) &&
         in.mapObject("simd", mapSimd);
}

static bool mapStages(Mapper &in, Reflection &out) {
  auto mapMesh = [&](Mapper &mesh) {
    return mesh.mapChoice("topology", "", ", point, line, triangle",
                          out.meshCorners) &&
           mesh.mapNumber("max_vertices", out.maxVertices) &&
           mesh.mapNumber("max_primitives", out.maxPrimitives);
  };
  auto mapPatch = [&](Mapper &patch) {
    return patch.mapChoice("domain", "", ", , , triangle, quad",
                           out.patchCorners) &&
           patch.mapNumber("control_points", out.controlPoints);
  };
  return in.mapObject("mesh", mapMesh) && in.mapObject("patch", mapPatch) &&
         in.mapNumber("payload_size", out.payloadSize) &&
         in.mapOptional("intersection_functions", out.intersectionFunctions);
}

static bool fromJSON(const json::Value &value, Reflection &out,
                     json::Path path) {
  Mapper in(value, path);
  int64_t version = 0;
  if (!in || !in.map("version", version))
    return false;
  if (version != 1)
    return in.refuse("version", "expected 1");
  return in.mapOptional("name", out.name) &&
         in.mapOptional("stage", out.stage) &&
         in.mapOptional("entry_point", out.entryPoint) &&
         in.mapOptional("capabilities", out.capabilities) &&
         in.mapOptional("extensions", out.extensions) &&
         in.mapOptional("features", out.features) &&
         in.mapOptional("resources", out.resources) &&
         in.mapOptional("constants", out.constants) &&
         mapPushConstants(in, out) &&
         in.mapOptional("early_fragment_tests", out.earlyFragmentTests) &&
         in.mapOptional("inputs", out.inputs) &&
         in.mapOptional("outputs", out.outputs) && mapThreads(in, out) &&
         mapStages(in, out);
}

/// Gives each binding that a resource has become an entry of its own.
static std::vector<Resource> separateBindings(std::vector<Resource> resources) {
  std::vector<Resource> separate;
  for (Resource &resource : resources) {
    std::vector<Resource> bindings = std::exchange(resource.bindings, {});
    if (bindings.empty())
      separate.push_back(resource);
    for (const Resource &binding : bindings) {
      Resource &part = separate.emplace_back(resource);
      part.set = binding.set;
      part.binding = binding.binding;
      part.descriptor = binding.descriptor;
      part.element = binding.element;
    }
  }
  return separate;
}

static void addSpecIds(const json::Value &value, StringRef key,
                       std::set<uint64_t> &ids) {
  if (const json::Object *object = value.getAsObject())
    for (const auto &[name, member] : *object)
      addSpecIds(member, name, ids);
  else if (const json::Array *list = value.getAsArray())
    for (const json::Value &item : *list)
      addSpecIds(item, key, ids);
  else if (std::optional<uint64_t> id = value.getAsUINT64();
           id && key.contains("spec_id"))
    ids.insert(*id);
}

Expected<Reflection> Reflection::parse(StringRef text) {
  // LLVM's parser recurses once for each bracket.
  if (text.count('[') + text.count('{') > maxBrackets)
    return makeError("the reflection has more than {0} lists and objects",
                     maxBrackets);
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return makeError("the reflection is not JSON: {0}",
                     toString(value.takeError()));
  Reflection reflection;
  json::Path::Root root("reflection");
  if (!fromJSON(*value, reflection, root))
    return root.getError();
  reflection.resources = separateBindings(std::move(reflection.resources));
  addSpecIds(*value, "", reflection.specIds);
  return reflection;
}

} // namespace mlir::air::vulkan
