#include "Run/Vulkan/Pipeline.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Limits.h"
#include "Run/Numbers.h"

#include "llvm/Support/thread.h"

#include <future>

using namespace llvm;

namespace mlir::air::vulkan {

Error checked(AirVkStatus status) {
  if (status == AIR_VK_OK)
    return Error::success();
  return make_error<StatusError>(status == AIR_VK_UNSUPPORTED ? Status::Refused
                                                              : Status::Error,
                                 airVkGetError());
}

Names getNeeds(const Adapter &adapter, ArrayRef<Module> modules,
               const Job &job) {
  Names needs;
  if (!job.scene.primitives.empty() || !job.scene.instances.empty())
    needs = {"accelerationStructure", "bufferDeviceAddress"};
  if (job.drawing.depthBias && job.drawing.depthBias->clamp != 0)
    needs.emplace("depthBiasClamp");
  // These serve the host's side of a job, on which reflection is silent.
  for (StringRef feature :
       {"robustImageAccess2", "subgroupSizeControl", "computeFullSubgroups",
        "samplerAnisotropy", "samplerFilterMinmax", "independentBlend",
        "dualSrcBlend", "largePoints", "fullDrawIndexUint32", "imageCubeArray"})
    if (adapter.supported.contains(feature) &&
        (!modules[0].profile || modules[0].profile->has(feature)))
      needs.emplace(feature);
  for (const Module &module : modules) {
    needs.insert(module.reflection.features.begin(),
                 module.reflection.features.end());
    for (const std::string &extension : module.reflection.extensions)
      if (!Features::getExtension(extension).empty())
        needs.insert(extension);
  }
  return needs;
}

static Expected<Execution> buildAndRun(Adapter &adapter,
                                       ArrayRef<Module> modules, const Job &job,
                                       Residents *residents) {
  consumeError(adapter.takeMessages());
  AIR_TRY(adapter.prepareDevice(residents ? residents->needs
                                          : getNeeds(adapter, modules, job)));
  Submission submission(adapter, job, residents);
  submission.hasGuestAddresses = modules[0].hasGuestAddresses;
  if (any_of(modules, std::mem_fn(&Module::sharesAnyBinding)))
    AIR_TRY(submission.createArena());
  AIR_TRY(submission.upload());
  Bindings bindings(submission);
  AIR_TRY(bindings.createProgram(modules));
  AIR_TRY(bindings.createArguments());
  Recorder work;
  AIR_TRY((modules[0].reflection.stage == "kernel"
               ? prepareDispatch(submission, bindings, modules[0])
               : prepareDraw(submission, bindings, modules))
              .moveInto(work));
  Expected<Execution> execution = submission.run(work);
  for (const Module &module : execution ? modules : ArrayRef<Module>())
    for (const Resource &resource : module.reflection.resources) {
      std::optional<Place> place =
          resource.slot ? job.findBuffer(module.getBufferKey(*resource.slot))
                        : std::nullopt;
      std::optional<MetalType> type = MetalType::parse(resource.typeName);
      if (resource.kind == "buffer" && place && type)
        execution->declaredElements.emplace(place->buffer, type->element);
    }
  return execution;
}

Expected<Execution> execute(Adapter &adapter, std::vector<Module> modules,
                            const Job &job,
                            std::shared_ptr<Residents> residents) {
  // Nothing interrupts a driver's compiler, so the thread owns what it reads.
  std::packaged_task task([&adapter, modules = std::move(modules), job,
                           residents = std::move(residents)] {
    return buildAndRun(adapter, modules, job, residents.get());
  });
  std::future<Expected<Execution>> outcome = task.get_future();
  llvm::thread thread(std::optional(limits::stackBytes), std::move(task));
  if (outcome.wait_for(std::chrono::seconds(job.timeoutSeconds)) ==
      std::future_status::ready) {
    thread.join();
    return outcome.get();
  }
  adapter.isStuck = true;
  thread.detach();
  return makeError("the device timed out after {0} s (see --timeout)",
                   job.timeoutSeconds);
}

} // namespace mlir::air::vulkan
