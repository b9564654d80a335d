#include "Run/Modules.h"
#include "AirDialect/DeviceProfile.h"
#include "Run/Vulkan/Interface.h"

#include "llvm/ADT/StringExtras.h"

#include <spirv-tools/libspirv.hpp>

using namespace llvm;

namespace mlir::air {

/// Adds the options that follow from how the job binds and dispatches.
static Error describeJob(const Job &job, StringRef stage, Options &options) {
  StringRef keyPrefix = vulkan::Module::getKeyPrefix(stage);
  bool isObject = stage == "object";
  const Extent &groupSize =
      isObject ? job.drawing.objectGroupSize : job.groupSize;
  if (unsigned samples = countSamples(job, options);
      samples != options.sampleCount) {
    if (options.isGiven("sample-count"))
      return makeError("--sample-count: the targets have {0}", samples);
    // More are for draws that read no target.
    if (samples <= 8)
      AIR_TRY(options.set("sample-count=" + utostr(samples)));
  }
  if (!options.isGiven("constant-data"))
    AIR_TRY(options.set("constant-data=buffer"));
  uint64_t offsetBits = options.bufferOffsetAlignment;
  for (uint64_t offset : make_second_range(job.offsets))
    offsetBits |= offset;
  if (uint64_t alignment = offsetBits & -offsetBits;
      alignment < options.bufferOffsetAlignment)
    AIR_TRY(options.set("buffer-offset-alignment=" + utostr(alignment)));
  for (const auto &[key, sampler] : job.samplers)
    if (StringRef slot = key; sampler.pixelCoordinates &&
                              slot.consume_front(keyPrefix) &&
                              all_of(slot, isDigit))
      AIR_TRY(options.set("pixel-sampler=" + slot.str()));
  // Cooperative matrices take groups whose rows are whole SIMD-groups.
  if (options.multipliesTiles() && !options.isGiven("cooperative-matrices") &&
      !options.groupSize &&
      (groupSize[0] % 32 || (job.threads && (*job.threads)[0] % 32)))
    AIR_TRY(options.set("cooperative-matrices=false"));
  if (!job.fixedSizes && options.has(Capability::SpecializedSizes))
    return Error::success();
  for (auto [slot, bytes] :
       isObject ? job.drawing.objectMemory : job.threadgroupMemory)
    AIR_TRY(
        options.set(formatv("threadgroup-memory={0}={1}", slot, bytes).str()));
  return options.set(
      formatv("group-size={0:$[,]}", iterator_range(groupSize)).str());
}

/// A driver may crash on an invalid module, or on one that lacks a descriptor.
static Error validate(StringRef code, const vulkan::Reflection &reflection) {
  std::vector<uint32_t> words(code.size() / 4);
  std::memcpy(words.data(), code.data(), 4 * words.size());
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_3);
  std::string report;
  tools.SetMessageConsumer([&](auto, auto, auto, const char *message) {
    report = StringRef(message).split('\n').first;
  });
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(true);
  options.SetAllowLocalSizeId(true);
  if (!tools.Validate(words.data(), words.size(), options))
    return makeError("invalid SPIR-V: {0}", report);
  return vulkan::checkInterface(words, reflection);
}

static Expected<vulkan::Module> build(Compiler &compiler, const Shader &shader,
                                      const Request &request,
                                      std::string &warnings) {
  const Source &source = shader.compiled ? *shader.compiled : shader.source;
  Artifact artifact{"", shader.reflection};
  if (!shader.reflection.empty()) {
    artifact.code = source.buffer.getBuffer();
  } else if (Error error =
                 compiler.compile(source, request).moveInto(artifact)) {
    return makeRefusal("{0}", toString(std::move(error)));
  }
  warnings += artifact.diagnostics;
  vulkan::Module module{.shader = &shader,
                        .code = std::move(artifact.code),
                        .flipsY = request.options.flipY,
                        .hasGuestAddresses = request.options.guestAddresses,
                        .profile = request.options.deviceProfile,
                        .tileSize = request.options.tileSize,
                        .samples = request.options.sampleCount};
  AIR_TRY(vulkan::Reflection::parse(artifact.reflection)
              .moveInto(module.reflection));
  if (!shader.reflection.empty())
    AIR_TRY(validate(module.code, module.reflection));
  return module;
}

/// Whether the device would read a target in no fixed order, and can do so
/// under an interlock instead.
static bool prefersInterlock(const vulkan::Module &fragment, const Job &job,
                             const Options &options) {
  const DeviceProfile &device = *options.getDevice();
  return !options.isGiven("fetch") && fragment.readsAttachments() &&
         !device.has("rasterizationOrderColorAttachmentAccess") &&
         device.has("fragmentShaderPixelInterlock") &&
         all_of(
             fragment.reflection.resources, [&](const vulkan::Resource &input) {
               if (input.kind != "color_input" || !input.used)
                 return true;
               auto target = job.storage.textures.find(
                   RenderTargets::getColorKey(*input.slot));
               return target != job.storage.textures.end() &&
                      target->second.format.kind != TexelFormat::Kind::SRGB &&
                      job.drawing.blending[*input.slot].isPlain();
             });
}

namespace {
struct ModuleBuilder {
  Expected<Request> getRequest(const Shader &shader, StringRef stage) const;
  /// `flag` is one more option.
  Error add(const Shader &shader, StringRef stage, StringRef flag = "");
  Error addGeometry();
  Error addFragment();

  Compiler &compiler;
  const vulkan::Adapter &adapter;
  const Program &program;
  const Job &job;
  std::string &warnings;
  std::vector<vulkan::Module> modules;
};
} // namespace

static bool isFromAir(const Shader &shader) {
  return shader.source.entry && !shader.compiled && shader.reflection.empty();
}

Expected<Request> ModuleBuilder::getRequest(const Shader &shader,
                                            StringRef stage) const {
  Request request = program.request;
  request.output = OutputKind::SPIRV;
  request.isPair = program.vertex && !job.drawing.lacksFragment &&
                   !request.linkedVertex && isFromAir(*program.vertex) &&
                   isFromAir(program.main);
  if (stage == "fragment" && shader.source.entry &&
      program.vertex->source.entry && !request.linkedVertex)
    request.linkedVertex = program.vertex->source;
  AIR_TRY(adapter.describeIn(request.options));
  AIR_TRY(describeJob(job, stage, request.options));
  return request;
}

Error ModuleBuilder::add(const Shader &shader, StringRef stage,
                         StringRef flag) {
  Request request;
  AIR_TRY(getRequest(shader, stage).moveInto(request));
  // Another compilation has warned of the user's options.
  if (!flag.empty()) {
    request.userSettings = 0;
    AIR_TRY(request.options.set(flag));
  }
  AIR_TRY(build(compiler, shader, request, warnings)
              .moveInto(modules.emplace_back()));
  const vulkan::Reflection &reflection = modules.back().reflection;
  if (reflection.stage == stage ||
      (stage == "vertex" && reflection.stage == "tessellation_evaluation" &&
       isFromAir(shader)))
    return Error::success();
  return makeError("'{0}' is not a {1} function; drawing takes "
                   "--vertex=VERTEX --entry=FRAGMENT",
                   reflection.name, stage);
}

Error ModuleBuilder::addGeometry() {
  if (program.object)
    AIR_TRY(add(*program.object, "object"));
  const Shader &shader = *program.vertex;
  if (isMesh(shader)
          ? !job.groups
          : job.groups && !job.drawing.vertices && !job.drawing.indices)
    return makeError("a mesh function takes --groups, and any other --vertices "
                     "or --indices");
  AIR_TRY(add(shader, isMesh(shader) ? "mesh" : "vertex"));
  if (modules.back().reflection.stage != "tessellation_evaluation")
    return Error::success();
  AIR_TRY(add(shader, "vertex", "patch-stage=vertex"));
  AIR_TRY(add(shader, "tessellation_control", "patch-stage=control"));
  std::ranges::rotate(modules, modules.begin() + 1);
  return Error::success();
}

Error ModuleBuilder::addFragment() {
  AIR_TRY(add(program.main, "fragment"));
  Request request;
  AIR_TRY(getRequest(program.main, "fragment").moveInto(request));
  if (!isFromAir(program.main) ||
      !prefersInterlock(modules.back(), job, request.options))
    return Error::success();
  size_t count = modules.size();
  if (errorToBool(add(program.main, "fragment", "fetch=interlock")))
    modules.resize(count);
  else
    modules.erase(modules.end() - 2);
  return Error::success();
}

Expected<std::vector<vulkan::Module>>
buildModules(Compiler &compiler, const vulkan::Adapter &adapter,
             const Program &program, const Job &job, std::string &warnings) {
  if (!program.request.options.has(Capability::Descriptors))
    return makeError("Vulkan cannot run what --target=metal gives");
  ModuleBuilder builder{compiler, adapter, program, job, warnings};
  AIR_TRY(program.vertex ? builder.addGeometry()
                         : builder.add(program.main, "kernel"));
  if (program.vertex && !job.drawing.lacksFragment)
    AIR_TRY(builder.addFragment());
  const vulkan::Module &last = builder.modules.back();
  if (last.readsAttachments() &&
      !is_contained(last.reflection.features,
                    "rasterizationOrderColorAttachmentAccess"))
    warnings += "on this device, the primitives of one draw may not see each "
                "other's colours\n";
  return std::move(builder.modules);
}

} // namespace mlir::air
