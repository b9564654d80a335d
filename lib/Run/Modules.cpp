#include "Run/Modules.h"
#include "Run/Vulkan/Interface.h"

#include "llvm/ADT/StringExtras.h"

#include <spirv-tools/libspirv.hpp>

using namespace llvm;

namespace mlir::air {

/// Adds the options that follow from how the job binds and dispatches.
static Error describeJob(const Job &job, StringRef keyPrefix,
                         Options &options) {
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
      (job.groupSize[0] % 32 || (job.threads && (*job.threads)[0] % 32)))
    AIR_TRY(options.set("cooperative-matrices=false"));
  if (!job.fixedSizes && options.has(Capability::SpecializedSizes))
    return Error::success();
  for (auto [slot, bytes] : job.threadgroupMemory)
    AIR_TRY(
        options.set(formatv("threadgroup-memory={0}={1}", slot, bytes).str()));
  return options.set(
      formatv("group-size={0:$[,]}", iterator_range(job.groupSize)).str());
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
  vulkan::Module module{.code = std::move(artifact.code),
                        .flipsY = request.options.flipY,
                        .hasGuestAddresses = request.options.guestAddresses,
                        .profile = request.options.deviceProfile};
  AIR_TRY(vulkan::Reflection::parse(artifact.reflection)
              .moveInto(module.reflection));
  if (!shader.reflection.empty())
    AIR_TRY(validate(module.code, module.reflection));
  return module;
}

Expected<std::vector<vulkan::Module>>
buildModules(Compiler &compiler, const vulkan::Adapter &adapter,
             const Program &program, const Job &job, std::string &warnings) {
  if (!program.request.options.has(Capability::Descriptors))
    return makeError("Vulkan cannot run what --target=metal gives");
  std::vector<vulkan::Module> modules;
  auto isFromAir = [](const Shader &shader) {
    return shader.source.entry && !shader.compiled && shader.reflection.empty();
  };
  auto add = [&](const Shader &shader, StringRef stage) -> Error {
    Request request = program.request;
    request.output = OutputKind::SPIRV;
    request.isPair = program.vertex && !job.drawing.lacksFragment &&
                     !request.linkedVertex && isFromAir(*program.vertex) &&
                     isFromAir(program.main);
    if (stage == "fragment" && shader.source.entry &&
        program.vertex->source.entry && !request.linkedVertex)
      request.linkedVertex = program.vertex->source;
    AIR_TRY(adapter.describeIn(request.options));
    AIR_TRY(describeJob(job, stage == "vertex" ? "v" : "", request.options));
    AIR_TRY(build(compiler, shader, request, warnings)
                .moveInto(modules.emplace_back()));
    const vulkan::Reflection &reflection = modules.back().reflection;
    if (reflection.stage != stage)
      return makeError("'{0}' is not a {1} function; drawing takes "
                       "--vertex=VERTEX --entry=FRAGMENT",
                       reflection.name, stage);
    return Error::success();
  };
  if (program.vertex)
    AIR_TRY(add(*program.vertex, "vertex"));
  if (!job.drawing.lacksFragment)
    AIR_TRY(add(program.main, program.vertex ? "fragment" : "kernel"));
  return modules;
}

} // namespace mlir::air
