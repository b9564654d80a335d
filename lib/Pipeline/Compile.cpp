// A description becomes flags for each stage, and state for Vulkan. The
// fragment function comes first, since it decides which varyings there are.
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Error.h"
#include "AirDialect/Pipeline.h"
#include "AirDialect/Text.h"
#include "Pipeline/Description.h"
#include "air-c/AirReflection.h"

using namespace llvm;

namespace mlir::air {

/// "float", "int" or "uint".
static StringRef getKind(const metal::Enumerator &format) {
  return format.vulkanName.contains("_UINT")   ? "uint"
         : format.vulkanName.contains("_SINT") ? "int"
                                               : "float";
}

static AirAttachment convert(const metal::ColorAttachment &color) {
  const metal::ColorAttachment::Equation &rgb = color.rgb, &alpha = color.alpha;
  AirBlendState blend{color.blends,
                      rgb.source->vulkan,
                      rgb.destination->vulkan,
                      rgb.operation->vulkan,
                      alpha.source->vulkan,
                      alpha.destination->vulkan,
                      alpha.operation->vulkan,
                      color.writeMask};
  if (color.isAlphaOnly()) {
    blend.srcColorBlendFactor = alpha.source->inRed;
    blend.dstColorBlendFactor = alpha.destination->inRed;
    blend.colorBlendOp = alpha.operation->vulkan;
    blend.colorWriteMask = color.writeMask & VK_COLOR_COMPONENT_A_BIT
                               ? VK_COLOR_COMPONENT_R_BIT
                               : 0;
  }
  return {color.format->vulkan, color.isAlphaOnly(), blend};
}

static std::string getFetchFlag(unsigned index,
                                const metal::Attribute &attribute) {
  bool hasRate = attribute.step->step == "instance" && attribute.rate > 1;
  return formatv("--stage-in={0}={1}:{2}:{3}:{4}:{5}{6}", index, attribute.slot,
                 attribute.format->fetched, attribute.offset, attribute.stride,
                 attribute.step->step,
                 hasRate ? "/" + utostr(attribute.rate) : "");
}

/// The inputs or outputs of this kind that are used, from a stage's reflection.
static SmallVector<json::Object> listPorts(const json::Object &reflection,
                                           StringRef list, StringRef kind) {
  SmallVector<json::Object> found;
  if (const json::Array *inputs = reflection.getArray(list))
    for (const json::Value &input : *inputs)
      if (const json::Object &port = *input.getAsObject();
          port.getString("kind") == kind && port.get("location") &&
          port.getBoolean("used") != false)
        found.push_back(port);
  return found;
}

namespace {
class PipelineCompiler {
public:
  PipelineCompiler(const metal::Description &description, Translator &library,
                   const Translation &common, const Options &options)
      : description(description), library(library), common(common),
        device(options.deviceProfile.get()),
        choosesFetch(options.isGiven("fetch")) {}

  Expected<CompiledPipeline> run() {
    if (Error error = description.kernel ? compileKernel()
                      : description.tile ? compileTile()
                                         : compileDraw())
      return error;
    for (StringRef stage :
         {"kernel", "object", "mesh", "vertex", "tessellation_control",
          "tessellation_evaluation", "fragment"})
      if (artifacts.contains(stage))
        result.stages.push_back({stage.str(), std::move(artifacts[stage])});
    return std::move(result);
  }

private:
  using Flags = std::vector<std::string>;

  Expected<Translator *> findOwner(const metal::Function &function,
                                   StringRef stage) {
    SmallVector<Translator *> searched{&library};
    append_range(searched, common.linkLibraries);
    for (Translator *owner : searched)
      for (const Entry &entry : owner->getEntries())
        if (entry.name == function.name &&
            (entry.stage == stage ||
             (stage == "fragment" && entry.isFunction())))
          return owner;
    return makeError("{0}_function: no library has the {1} function '{2}'",
                     stage != "kernel"  ? stage
                     : description.tile ? "tile"
                                        : "compute",
                     stage, function.name);
  }

  /// It replaces what was compiled for the same stage of Vulkan.
  Error compile(const metal::Function &function, StringRef stage,
                const Flags &flags) {
    Expected<Translator *> owner = findOwner(function, stage);
    if (!owner)
      return owner.takeError();
    Translation translation = common;
    translation.entry = function.name;
    if (*owner != &library)
      std::ranges::replace(translation.linkLibraries, *owner, &library);
    auto choosesFunctions = [](StringRef flag) {
      return flag.contains("intersection-functions=");
    };
    if (any_of(common.flags, choosesFunctions) &&
        any_of(function.flags, choosesFunctions))
      return makeError("the description decides --intersection-functions");
    append_range(translation.flags, function.flags);
    append_range(translation.flags, flags);
    Artifact artifact;
    if (Error error = (*owner)->compile(translation).moveInto(artifact))
      return error;
    json::Object reflection =
        std::move(*cantFail(json::parse(artifact.reflection)).getAsObject());
    std::string compiled = reflection.getString("stage")->str();
    // Any other visible function has become a kernel.
    if (stage == "fragment" && compiled != stage)
      return makeError("fragment_function: '{0}' is no effect", function.name);
    artifacts[compiled] = std::move(artifact);
    reflections[compiled] = std::move(reflection);
    return Error::success();
  }

  void addFetchFlags(Flags &flags) const {
    for (const auto &[index, attribute] : description.attributes)
      flags.push_back(getFetchFlag(index, attribute));
  }

  Error compileKernel() {
    Flags flags;
    addFetchFlags(flags);
    return compile(*description.kernel, "kernel", flags);
  }

  Error compileTile() {
    if (Error error = compile(*description.tile, "kernel", getTargetFlags()))
      return error;
    for (size_t slot : listColorInputs("storage_image", "kernel"))
      if (StringRef format = description.colors[slot].format->vulkanName;
          device && !device->storageFormats.contains(format))
        return makeError("color_attachments[{0}]: a tile function needs "
                         "storage images of {1}, which the device lacks",
                         slot, format);
    return Error::success();
  }

  bool hasImageblock() const {
    return any_of(*reflections.at("fragment").getArray("resources"),
                  [](const json::Value &row) {
                    const json::Object &resource = *row.getAsObject();
                    return resource.getString("kind") == "buffer" &&
                           resource.getInteger("slot") == AIR_SLOT_IMAGEBLOCK;
                  });
  }

  /// That of the last stage before the fragment function.
  const json::Object &getLastReflection() const {
    return reflections.at(description.mesh ? "mesh"
                          : reflections.contains("tessellation_evaluation")
                              ? "tessellation_evaluation"
                              : "vertex");
  }

  bool choosesLayer() const {
    const json::Array *outputs = getLastReflection().getArray("outputs");
    return outputs && any_of(*outputs, [](const json::Value &row) {
             return row.getAsObject()->getString("builtin") ==
                    "render_target_array_index";
           });
  }

  /// What the fragment function stores itself has one layer, and no test of
  /// alpha can undo it.
  Error checkStores() {
    if (hasImageblock() && description.alphaToCoverage)
      return makeError("alpha_to_coverage_enabled: not supported beside an "
                       "imageblock");
    if (!choosesLayer() || (stored.empty() && !hasImageblock()))
      return Error::success();
    if (hasImageblock() || choosesFetch)
      return makeError("fragment_function: an imageblock or --fetch=interlock "
                       "is not supported beside render_target_array_index");
    isLayered = true;
    result = {};
    written.clear();
    return compileDraw();
  }

  Error compileDraw() {
    Flags flags{"--prune-varyings"};
    if (description.fragment) {
      if (Error error = compileFragment())
        return error;
      for (const json::Object &input :
           listPorts(reflections.at("fragment"), "inputs", "varying"))
        flags.push_back(formatv("--varying={0}={1}", *input.getString("key"),
                                *input.getInteger("location")));
    }
    for (const metal::ColorAttachment &color : description.colors)
      result.attachments.push_back(convert(color));
    // Vulkan leaves colours undefined where no shader writes them.
    for (auto [index, attachment] : enumerate(result.attachments)) {
      if (!written.contains(index))
        attachment.blend.colorWriteMask = 0;
      if (stored.contains(index))
        attachment.format = VK_FORMAT_UNDEFINED;
    }
    result.state = {.depthFormat = description.depth->vulkan,
                    .stencilFormat = description.stencil->vulkan,
                    .rasterizationSamples = description.samples,
                    .alphaToCoverageEnable = description.alphaToCoverage,
                    .alphaToOneEnable = description.alphaToOne,
                    .rasterizerDiscardEnable = !description.rasterizes};
    if (Error error =
            description.mesh ? compileMesh(flags) : compileVertex(flags))
      return error;
    if (Error error = joinErrors(description.fragment ? checkVaryings()
                                                      : Error::success(),
                                 findFeatures()))
      return error;
    return description.fragment ? checkStores() : Error::success();
  }

  Error findFeatures() {
    auto isDual = [](const metal::ColorAttachment &color) {
      return color.blends &&
             any_of(std::array{color.rgb.source, color.rgb.destination,
                               color.alpha.source, color.alpha.destination},
                    [](auto *factor) { return factor->name.contains("1"); });
    };
    auto differs = [&](const AirAttachment &other) {
      return std::memcmp(&other.blend, &result.attachments[0].blend,
                         sizeof other.blend) != 0;
    };
    auto hasDivisor = [](const AirVertexBinding &binding) {
      return binding.divisor > 1;
    };
    for (auto [isNeeded, feature] :
         {std::pair{description.alphaToOne, "alphaToOne"},
          {any_of(description.colors, isDual), "dualSrcBlend"},
          {any_of(result.attachments, differs), "independentBlend"},
          {any_of(result.bindings, hasDivisor),
           "vertexAttributeInstanceRateDivisor"}}) {
      if (isNeeded && device && !device->has(feature))
        return makeError("the pipeline needs {0}, which the device lacks",
                         feature);
      if (isNeeded)
        result.features.push_back(feature);
    }
    if (device && description.colors.size() > device->maxColorAttachments)
      return makeError("color_attachments: expected at most {0}, the device's "
                       "maxColorAttachments",
                       device->maxColorAttachments);
    return Error::success();
  }

  /// Each stage has its own constants, so only their results can be compared.
  Error checkVaryings() const {
    auto outputs = listPorts(getLastReflection(), "outputs", "varying");
    for (const json::Object &input :
         listPorts(reflections.at("fragment"), "inputs", "varying"))
      if (none_of(outputs, [&](const json::Object &output) {
            return output.getString("key") == input.getString("key") &&
                   output.getString("type_name") ==
                       input.getString("type_name");
          }))
        return makeError(
            "fragment_function: '{0}' writes no {1} for the varying '{2}'",
            (description.mesh ? description.mesh : description.vertex)->name,
            input.getString("type_name").value_or("value"),
            input.getString("name").value_or(""));
    return Error::success();
  }

  /// The slots of the colours that a stage reads through this kind of
  /// descriptor.
  SmallDenseSet<size_t> listColorInputs(StringRef descriptor,
                                        StringRef stage = "fragment") const {
    SmallDenseSet<size_t> slots;
    for (const json::Value &row : *reflections.at(stage).getArray("resources"))
      if (const json::Object &input = *row.getAsObject();
          input.getString("kind") == "color_input" &&
          input.getBoolean("used") == true &&
          input.getString("descriptor") == descriptor)
        slots.insert(input.getInteger("slot").value_or(0));
    return slots;
  }

  /// Whether the shader can write the colour itself, to a storage image.
  bool canStore(size_t slot) const {
    const metal::ColorAttachment &color = description.colors[slot];
    return !color.blends && color.writeMask == 0xF &&
           !description.alphaToCoverage && !description.alphaToOne &&
           (!device ||
            device->storageFormats.contains(color.format->vulkanName));
  }

  Flags getTargetFlags() const {
    Flags flags{"--sample-count=" + utostr(description.samples)};
    if (description.tileWidth)
      flags.push_back(formatv("--tile-size={0},{1}", description.tileWidth,
                              description.tileHeight));
    for (unsigned index : seq(metal::colorCount)) {
      const metal::ColorAttachment *color = index < description.colors.size()
                                                ? &description.colors[index]
                                                : nullptr;
      StringRef kind = !color || !color->format->value ? "none"
                       : color->isAlphaOnly() ? "alpha"
                                              : getKind(*color->format);
      // The first colour's alpha counts even where it has no attachment.
      if (index == 0 && kind == "none" && description.alphaToCoverage)
        kind = "float";
      flags.push_back(formatv("--color-target={0}={1}", index, kind));
    }
    return flags;
  }

  /// Metal's reads of a colour see every earlier primitive.
  void orderColorInputs(const SmallDenseSet<size_t> &slots) {
    if (slots.empty() || !device ||
        device->has("rasterizationOrderColorAttachmentAccess") || choosesFetch)
      return;
    fragmentFlags.emplace_back("--fetch=interlock");
    if (!isLayered &&
        all_of(slots, [&](size_t slot) { return canStore(slot); }) &&
        !errorToBool(compile(*description.fragment, "fragment", fragmentFlags)))
      return;
    fragmentFlags.pop_back();
    artifacts["fragment"].diagnostics +=
        "warning: on this device, the primitives of one draw may not see each "
        "other's colours\n";
  }

  Error compileFragment() {
    fragmentFlags = getTargetFlags();
    fragmentFlags.emplace_back("--prune-varyings");
    if (Error error = compile(*description.fragment, "fragment", fragmentFlags))
      return error;
    SmallDenseSet<size_t> slots = listColorInputs("input_attachment");
    for (size_t slot : slots)
      if (slot >= description.colors.size() ||
          !description.colors[slot].format->value)
        return makeError(
            "fragment_function: reading colour {0} needs an attachment", slot);
    orderColorInputs(slots);
    stored = listColorInputs("storage_image");
    for (size_t slot : stored)
      if (slot >= description.colors.size() || !canStore(slot))
        return makeError(
            "color_attachments[{0}]: --fetch=interlock needs a format of "
            "storage images, no blending, no mask and no use of alpha",
            slot);
    for (const json::Object &output :
         listPorts(reflections.at("fragment"), "outputs", "color"))
      written.insert(*output.getInteger("location"));
    return Error::success();
  }

  Error compileMesh(Flags flags) {
    Flags payload;
    if (description.payloadBytes)
      payload = {"--payload-size=" + utostr(description.payloadBytes)};
    std::optional<int64_t> bytes;
    if (description.object) {
      if (Error error = compile(*description.object, "object", payload))
        return error;
      bytes = reflections.at("object").getInteger("payload_size");
    }
    if (bytes)
      flags.push_back("--payload-size=" + utostr(*bytes));
    if (Error error = compile(*description.mesh, "mesh", flags))
      return error;
    if (!bytes && reflections.at("mesh").get("payload_size"))
      return makeError(
          "object_function: expected one that gives the mesh its payload");
    // Only the mesh says which varyings are one for a primitive.
    size_t count = fragmentFlags.size();
    for (const json::Object &output :
         listPorts(reflections.at("mesh"), "outputs", "varying"))
      if (output.getBoolean("per_primitive") == true)
        fragmentFlags.push_back(
            formatv("--per-primitive={0}", *output.getString("key")));
    return fragmentFlags.size() == count
               ? Error::success()
               : compile(*description.fragment, "fragment", fragmentFlags);
  }

  /// The two stages before the post-tessellation function.
  Error compilePatches() {
    for (const metal::Attribute &attribute :
         make_second_range(description.attributes))
      if (attribute.step->step == "vertex")
        return makeError("vertex_descriptor.layouts[{0}].step_function: a "
                         "patch has no PerVertex",
                         attribute.slot);
    Flags flags = description.tessellation;
    flags.emplace_back("--patch-stage=vertex");
    if (Error error = compile(*description.vertex, "vertex", flags))
      return error;
    flags.back() = "--patch-stage=control";
    addFetchFlags(flags);
    return compile(*description.vertex, "vertex", flags);
  }

  /// Whether the device can fetch the attribute, given the bindings so far.
  bool isFixedFunction(unsigned index, const metal::Attribute &attribute,
                       const SmallDenseSet<unsigned> &slots) const {
    static const DeviceProfile required;
    const DeviceProfile &limits = device ? *device : required;
    const metal::VertexFormat &format = *attribute.format;
    return !is_contained({"patch", "point"}, attribute.step->step) &&
           (format.isRequired || limits.hasVertexFormat(format.vulkanName)) &&
           (attribute.offset | attribute.stride) % format.alignment == 0 &&
           index < limits.maxVertexInputAttributes &&
           attribute.offset <= limits.maxVertexInputAttributeOffset &&
           attribute.stride <= limits.maxVertexInputBindingStride &&
           (slots.contains(attribute.slot) ||
            slots.size() < limits.maxVertexInputBindings) &&
           (attribute.step->step != "instance" || attribute.rate == 1 ||
            (limits.hasInstanceDivisors() &&
             (limits.has("supportsNonZeroFirstInstance") ||
              limits.has("VK_EXT_vertex_attribute_divisor")) &&
             attribute.rate <= limits.maxVertexAttribDivisor));
  }

  Error compileVertex(Flags flags) {
    SmallDenseSet<unsigned> slots;
    for (const auto &[index, attribute] : description.attributes) {
      // A nil buffer has no binding, and reads as zero.
      if (isFixedFunction(index, attribute, slots) &&
          !is_contained(description.vertex->flags,
                        "--unbound-buffer=" + utostr(attribute.slot)))
        slots.insert(attribute.slot);
      else
        flags.push_back(getFetchFlag(index, attribute));
      flags.push_back(formatv("--attribute-type={0}={1}", index,
                              getKind(*attribute.format)));
    }
    append_range(flags, description.tessellation);
    if (Error error = compile(*description.vertex, "vertex", flags))
      return error;
    if (reflections.contains("tessellation_evaluation"))
      return compilePatches();
    for (const json::Object &input :
         listPorts(reflections.at("vertex"), "inputs", "attribute")) {
      unsigned index = *input.getInteger("location");
      auto given = description.attributes.find(index);
      if (given == description.attributes.end())
        return makeError(
            "vertex_descriptor.attributes[{0}]: expected a format, "
            "since the vertex function reads '{1}'",
            index, input.getString("name").value_or(""));
      const metal::Attribute &attribute = given->second;
      result.attributes.push_back({index, getBinding(attribute),
                                   attribute.format->vulkan, attribute.offset});
    }
    return Error::success();
  }

  /// Metal has more slots than a device may have bindings.
  uint32_t getBinding(const metal::Attribute &attribute) {
    auto known = std::ranges::find(result.bindings, attribute.slot,
                                   &AirVertexBinding::slot);
    if (known != result.bindings.end())
      return known->binding;
    bool isPerInstance = attribute.step->step == "instance";
    result.bindings.push_back(
        {uint32_t(result.bindings.size()),
         attribute.step->step == "constant" ? 0 : attribute.stride,
         isPerInstance ? VK_VERTEX_INPUT_RATE_INSTANCE
                       : VK_VERTEX_INPUT_RATE_VERTEX,
         isPerInstance ? attribute.rate : 1, attribute.slot});
    return result.bindings.back().binding;
  }

  const metal::Description &description;
  Translator &library;
  const Translation &common;
  /// Without one, the device has only what Vulkan requires.
  const DeviceProfile *device;
  /// The user has given --fetch.
  bool choosesFetch;
  /// Known only once the stages have been compiled, and then they are again.
  bool isLayered = false;
  /// By stage, once it is compiled.
  StringMap<json::Object> reflections;
  StringMap<Artifact> artifacts;
  Flags fragmentFlags;
  /// The colours that the fragment function gives, and those that it has as
  /// storage images.
  SmallDenseSet<size_t> written, stored;
  CompiledPipeline result;
};
} // namespace

Expected<CompiledPipeline> compilePipeline(const json::Value &json,
                                           Translator &library,
                                           const Translation &common) {
  Expected<metal::Description> description = metal::Description::read(json);
  if (!description)
    return description.takeError();
  if (!common.entry.empty() || common.vertexLibrary)
    return makeError("a pipeline's description names its own functions");
  Expected<Request> request = library.getRequest(common);
  if (!request)
    return request.takeError();
  const Options &options = request->options;
  if (request->output != OutputKind::SPIRV ||
      !options.has(Capability::VulkanDrivers))
    return makeError("a pipeline is compiled to SPIR-V for Vulkan");
  if (!options.varyingLocations.empty() || !options.attributeTypes.empty() ||
      !options.colorTargets.empty() || !options.stageIn.empty())
    return makeError("the description decides --varying, --attribute-type, "
                     "--color-target and --stage-in");
  for (StringRef flag :
       {"sample-count", "partition", "patch-winding", "factor-step",
        "max-factor", "control-point-indices", "patch-stage", "scale-factors",
        "per-primitive", description->payloadBytes ? "payload-size" : "",
        description->tileWidth ? "tile-size" : ""})
    if (options.isGiven(flag))
      return makeError("the description decides --{0}", flag);
  if ((description->fragment || description->object) && options.descriptorSet)
    return makeError("--descriptor-set would put both stages in one set");
  return PipelineCompiler(*description, library, common, options).run();
}

Expected<CompiledPipeline> compilePipelineText(StringRef description,
                                               Translator &library,
                                               const Translation &common) {
  Expected<std::string> text = decodeText(description);
  if (!text)
    return text.takeError();
  // The parser recurses.
  constexpr size_t maxBrackets = 1000;
  if (size_t(count(*text, '[') + count(*text, '{')) > maxBrackets)
    return makeError("the description has more than {0} lists and objects",
                     maxBrackets);
  json::Value json = nullptr;
  if (Error error =
          runOnLargeStack([&] { return json::parse(*text).moveInto(json); }))
    return makeError("the description is not JSON: {0}",
                     toString(std::move(error)));
  return compilePipeline(json, library, common);
}

} // namespace mlir::air
