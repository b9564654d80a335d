#include "Run/Check.h"
#include "Run/Effect.h"
#include "Run/Modules.h"
#include "Run/Reference/Reference.h"
#include "Run/Relevance.h"
#include "Run/Scene.h"

#include "llvm/Support/BuryPointer.h"

using namespace llvm;

namespace mlir::air {

StringRef getName(Status status) {
  constexpr StringLiteral names[] = {"ok",        "equal",        "unwritten",
                                     "different", "undetermined", "fault",
                                     "refused",   "error"};
  return names[int(status)];
}

static void adopt(const Job &job, Execution execution, RunResult &result) {
  result.storage = std::move(execution.storage);
  if (!job.onReference || job.check)
    result.addresses = std::move(execution.addresses);
  result.milliseconds = std::move(execution.milliseconds);
  result.warnings += execution.warnings;
  for (auto &[key, array] : result.storage.buffers)
    if (job.elements.contains(key))
      array.element = job.elements.at(key);
    else if (!array.element && execution.declaredElements.contains(key))
      array.element = execution.declaredElements.at(key);
}

Runner::Runner() = default;

Runner::~Runner() {
  // The device may still call back into it.
  if (adapter && adapter->isStuck)
    BuryPointer(std::move(adapter));
}

Error Runner::openAdapter(const Job &job, RunResult &result) {
  if (adapter && adapter->isStuck)
    BuryPointer(std::move(adapter));
  if (!adapter || !adapter->suits(job)) {
    AIR_TRY(vulkan::Adapter::open(job).moveInto(adapter));
    result.warnings += adapter->getWarning();
  }
  result.device = adapter->properties.deviceName;
  return Error::success();
}

Error Runner::addNeeds(const FramePass &pass, vulkan::Residents &residents,
                       RunResult &result) {
  AIR_TRY(openAdapter(pass.job, result));
  std::vector<vulkan::Module> modules;
  // The pass gives them again when it runs.
  std::string warnings;
  AIR_TRY(buildModules(compiler, *adapter, pass.program, pass.job, warnings)
              .moveInto(modules));
  residents.needs.merge(vulkan::getNeeds(*adapter, modules, pass.job));
  return Error::success();
}

Error Runner::run(const Program &program, const Job &job, RunResult &result,
                  const std::shared_ptr<vulkan::Residents> &residents) {
  AIR_TRY(job.verify());
  if (job.drawing.lacksFragment && !program.vertex)
    return makeError("--no-fragment needs --vertex");
  if (program.object && (!program.vertex || !isMesh(*program.vertex)))
    return makeError("--object needs --mesh");
  if (job.scene.empty())
    return runLoaded(program, job, result, residents);
  Program linked = program;
  Job loaded = job;
  AIR_TRY(loadScene(loaded, linked.request.options));
  Error error = runLoaded(linked, loaded, result, residents);
  std::erase_if(result.storage.buffers, [&](const auto &buffer) {
    return !job.storage.buffers.contains(buffer.first);
  });
  return error;
}

Error Runner::runLoaded(const Program &program, const Job &job,
                        RunResult &result,
                        const std::shared_ptr<vulkan::Residents> &residents) {
  std::unique_ptr<EffectDraw> effect;
  if (!job.drawing.lacksFragment)
    AIR_TRY(EffectDraw::of(program, job).moveInto(effect));
  if (effect) {
    AIR_TRY(run(effect->program, effect->job, result));
    effect->addImage(result.storage);
    return Error::success();
  }
  auto runReference = [&](reference::Variant variant) {
    return reference::execute(program, job, variant);
  };
  Execution expected, actual;
  if (job.onReference && !job.check) {
    AIR_TRY(checkRelevance(program, job, {}, result.warnings));
    AIR_TRY(runReference({}).moveInto(actual));
  } else {
    AIR_TRY(openAdapter(job, result));
    std::vector<vulkan::Module> modules;
    AIR_TRY(buildModules(compiler, *adapter, program, job, result.warnings)
                .moveInto(modules));
    AIR_TRY(checkRelevance(program, job, modules, result.warnings));
    // The reference goes first: what it faults on may crash a device.
    if (job.check)
      AIR_TRY(handleErrors(runReference({}).moveInto(expected),
                           [&](std::unique_ptr<StatusError> error) -> Error {
                             if (error->status != Status::Undetermined)
                               return Error(std::move(error));
                             result.status = error->status;
                             result.message = error->text;
                             return Error::success();
                           }));
    Error error = vulkan::execute(*adapter, std::move(modules), job, residents)
                      .moveInto(actual);
    result.isDriverBusy = adapter->isStuck;
    if (error)
      return error;
  }
  if (job.check && result.status == Status::Ok)
    check(job, expected, actual, runReference, result);
  // No copy reaches a device's samples, so the reference goes on from its own.
  for (auto &[key, texture] : expected.storage.textures)
    actual.storage.textures[key].sampleBytes = std::move(texture.sampleBytes);
  adopt(job, std::move(actual), result);
  return Error::success();
}

RunResult Runner::run(const Program &program, const Job &job) {
  RunResult result;
  report(run(program, job, result), result);
  return result;
}

} // namespace mlir::air
