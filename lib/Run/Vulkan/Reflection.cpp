#include "Run/Vulkan/Reflection.h"
#include "Run/Settings.h"

#include "llvm/Support/JSON.h"

using namespace llvm;

namespace mlir::air::vulkan {

constexpr size_t maxBrackets = 200'000;

namespace {

/// Reads the keys of an object that are there, and notes one of a wrong type.
struct Reader {
  template <typename T>
  bool read(StringRef key, T &out) {
    const json::Value *value = object ? object->get(key) : nullptr;
    if (value && !convert(*value, out))
      badKey = key;
    return value;
  }
  template <typename Enum>
  bool readChoice(StringRef key, StringRef prefix, StringRef names, Enum &out) {
    std::string text;
    if (!read(key, text))
      return false;
    if (errorToBool(
            parseChoice(StringRef(text).substr(prefix.size()), names, out)))
      badKey = key;
    return true;
  }
  Reader operator[](StringRef key) {
    return {object ? object->getObject(key) : nullptr, badKey};
  }

  template <typename T>
  bool convert(const json::Value &value, T &out);
  template <typename T>
  bool convert(const json::Value &value, std::optional<T> &out) {
    return convert(value, out.emplace());
  }
  template <typename T>
  bool convert(const json::Value &value, std::vector<T> &out) {
    const json::Array *list = value.getAsArray();
    return list && all_of(*list, [&](const json::Value &item) {
             return convert(item, out.emplace_back());
           });
  }

  const json::Object *object;
  std::string &badKey;
};

} // namespace

static void readFields(Reader in, Resource::Embedded &out) {
  in.read("buffer", out.buffer);
  in.read("offset", out.offset);
}

static void readFields(Reader in, Sampler &out) {
  in.readChoice("magFilter", "VK_FILTER_", "NEAREST, LINEAR", out.mag);
  in.readChoice("minFilter", "VK_FILTER_", "NEAREST, LINEAR", out.min);
  in.readChoice("mipmapMode", "VK_SAMPLER_MIPMAP_MODE_", "NEAREST, LINEAR",
                out.mip.emplace());
  for (auto [axis, mode] : zip(StringRef("UVW"), out.address))
    in.readChoice(std::string("addressMode") + axis, "VK_SAMPLER_ADDRESS_MODE_",
                  "REPEAT, MIRRORED_REPEAT, CLAMP_TO_EDGE, CLAMP_TO_BORDER",
                  mode);
  in.read("mipLodBias", out.lodBias);
  in.read("maxAnisotropy", out.maxAnisotropy);
  in.read("minLod", out.minLod);
  in.read("maxLod", out.maxLod);
  if (in.object->getBoolean("compareEnable").value_or(false))
    in.readChoice("compareOp", "VK_COMPARE_OP_",
                  "NEVER, LESS, EQUAL, LESS_OR_EQUAL, GREATER, NOT_EQUAL, "
                  "GREATER_OR_EQUAL, ALWAYS",
                  out.compare.emplace());
  StringRef border = in.object->getString("borderColor").value_or("");
  out.border = border.ends_with("WHITE")   ? Border::OpaqueWhite
               : border.contains("OPAQUE") ? Border::OpaqueBlack
                                           : Border::TransparentBlack;
  in.readChoice("reductionMode", "VK_SAMPLER_REDUCTION_MODE_",
                "WEIGHTED_AVERAGE, MIN, MAX", out.reduction);
}

static void readFields(Reader in, Resource &out) {
  in.read("kind", out.kind);
  in.read("name", out.name);
  in.read("type_name", out.typeName);
  in.read("texel", out.texel);
  in.read("slot", out.slot);
  in.read("table_index", out.tableIndex);
  in.read("spec_id", out.specId);
  in.read("size", out.size);
  in.read("set", out.set);
  in.read("binding", out.binding);
  in.read("count", out.count);
  in.read("levels", out.levels);
  in.read("compares", out.compares);
  in.read("integer_border", out.hasIntegerBorder);
  if (const json::Object *state = in.object->getObject("state"))
    out.hasIntegerBorder =
        state->getString("borderColor").value_or("").contains("_INT_");
  in.read("element_size", out.elementSize);
  in.read("used", out.used);
  in.read("heap", out.isHeap);
  in.read("depth", out.isDepth);
  in.read("pixel_coordinates", out.takesPixels);
  in.read("embedded", out.embedded);
  in.read("state", out.state);
  out.isRewritten = in.read("bindings", out.bindings);
  in.read("element", out.element);
  out.isGated = in.object->get("gate");
  if (!in.readChoice(
          "descriptor", "",
          "sampler, combined_image_sampler, sampled_image, storage_image, "
          "uniform_texel_buffer, storage_texel_buffer, "
          "uniform_buffer, storage_buffer, uniform_buffer_dynamic, "
          "storage_buffer_dynamic, input_attachment",
          out.descriptor.emplace()))
    out.descriptor.reset();
  if (std::string shape;
      in.read("shape", shape) &&
      errorToBool(TextureShape::parse(shape).moveInto(out.shape)))
    in.badKey = "shape";
  if (out.set > 31 || out.count > 1 << 16 || out.tableIndex > 1u << 16 ||
      !out.elementSize || !out.levels || out.count % out.levels)
    in.badKey = "resources";
}

static void readFields(Reader in, Constant &out) {
  in.read("name", out.name);
  in.read("index", out.index);
  in.read("type_name", out.typeName);
  in.read("required", out.required);
  in.read("spec_ids", out.specIds);
  in.read("spec_type", out.specType);
  in.read("defined_spec_id", out.definedSpecId);
}

static void readFields(Reader in, PushConstant &out) {
  in.read("name", out.name);
  in.read("offset", out.offset);
  in.read("size", out.size);
  if (out.offset > 4096 || out.size > 4096)
    in.badKey = "push_constants";
}

static void readFields(Reader in, Port &out) {
  in.read("kind", out.kind);
  in.read("name", out.name);
  in.read("component_type", out.componentType);
  in.read("location", out.location);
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

static void readFields(Reader in, Reflection &out) {
  if (unsigned version = 0; !in.read("version", version) || version != 1)
    in.badKey = "version";
  in.read("name", out.name);
  in.read("stage", out.stage);
  in.read("entry_point", out.entryPoint);
  in.read("capabilities", out.capabilities);
  in.read("extensions", out.extensions);
  in.read("features", out.features);
  in.read("resources", out.resources);
  out.resources = separateBindings(std::move(out.resources));
  in.read("constants", out.constants);
  in.read("push_constants", out.pushConstants);
  in.read("inputs", out.inputs);
  in.read("outputs", out.outputs);
  in["group_size"].read("spec_ids", out.groupSizeIds);
  if (in["group_size"].read("fixed", out.fixedGroupSize) &&
      (out.fixedGroupSize.size() != 3 || is_contained(out.fixedGroupSize, 0)))
    in.badKey = "fixed";
  in["group_size"].read("max_threads", out.maxThreads);
  in["threadgroup_memory"].read("static_bytes", out.staticBytes);
  in["threadgroup_memory"].read("bytes_per_thread", out.bytesPerThread);
  in["simd"].read("subgroup_size", out.subgroupSize);
}

template <typename T>
bool Reader::convert(const json::Value &value, T &out) {
  auto assign = [&](auto parsed) {
    if (parsed)
      out = T(*parsed);
    return parsed.has_value();
  };
  if constexpr (std::is_same_v<T, std::string>) {
    return assign(value.getAsString());
  } else if constexpr (std::is_same_v<T, bool>) {
    return assign(value.getAsBoolean());
  } else if constexpr (std::is_same_v<T, float>) {
    return assign(value.getAsNumber());
  } else if constexpr (std::is_same_v<T, unsigned>) {
    return assign(value.getAsUINT64()) && out == value.getAsUINT64();
  } else {
    if (value.getAsObject())
      readFields({value.getAsObject(), badKey}, out);
    return value.getAsObject();
  }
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
  std::string badKey;
  if (!Reader{nullptr, badKey}.convert(*value, reflection))
    return makeError("the reflection is not a JSON object");
  if (!badKey.empty())
    return makeError("the reflection has a bad '{0}'", badKey);
  addSpecIds(*value, "", reflection.specIds);
  return reflection;
}

} // namespace mlir::air::vulkan
