#include "Run/Vulkan/Device.h"
#include "Run/Modules.h"
#include "Run/Relevance.h"

#include "llvm/Support/BuryPointer.h"

using namespace llvm;

namespace mlir::air::vulkan {

Expected<std::shared_ptr<Device>> Device::open(Job settings) {
  if (!settings.timeoutSeconds)
    return makeError("timeout: expected 1 second or more");
  std::shared_ptr<Device> device(new Device, [](Device *done) {
    // The driver may still call back into it.
    if (done->adapter && done->adapter->isStuck)
      BuryPointer(std::move(done->adapter));
    delete done;
  });
  AIR_TRY(Adapter::open(settings).moveInto(device->adapter));
  device->settings = std::move(settings);
  // A kernel that needed more would need another device, without the buffers.
  AIR_TRY(device->adapter->prepareDevice(device->adapter->supported));
  return device;
}

Error Device::submit(const Recorder &record) {
  return Submission(*adapter, settings, nullptr).submit(record, getPatience());
}

Expected<std::vector<double>> Device::run(ArrayRef<const Dispatch *> steps,
                                          unsigned repeats) {
  for (const Dispatch *step : steps)
    if (step->kernel->device.get() != this)
      return makeError("the dispatch is of another device");
  auto record = [&](VkCommandBuffer commands) {
    for (const Dispatch *step : steps) {
      step->record(commands);
      step->owner.recordBarrier(commands);
    }
  };
  std::vector<double> milliseconds;
  Job timed{.repeats = repeats};
  AIR_TRY(timed.verify());
  AIR_TRY(repeats ? Submission(*adapter, timed, nullptr)
                        .time(record, milliseconds, getPatience())
                  : submit(record));
  return milliseconds;
}

Expected<std::shared_ptr<DeviceBuffer>>
DeviceBuffer::create(const std::shared_ptr<Device> &device,
                     StringRef contents) {
  auto made = std::make_shared<DeviceBuffer>(device);
  AIR_TRY(made->owner.makeBuffer(contents).moveInto(made->buffer));
  AIR_TRY(device->submit(
      [&](VkCommandBuffer commands) { made->owner.recordUploads(commands); }));
  return made;
}

Error DeviceBuffer::write(StringRef contents) {
  if (contents.size() != buffer.size)
    return makeError("the array has {0} bytes, and not {1}", buffer.size,
                     contents.size());
  copy(contents, buffer.bytes);
  return device->submit(
      [&](VkCommandBuffer commands) { owner.recordUploads(commands); });
}

Expected<std::string> DeviceBuffer::read() {
  AIR_TRY(device->submit(
      [&](VkCommandBuffer commands) { owner.recordDownloads(commands); }));
  return std::string(buffer.bytes, buffer.size);
}

Expected<std::shared_ptr<Kernel>>
Kernel::create(const std::shared_ptr<Device> &device, const Program &program,
               Job job, std::string &warnings) {
  AIR_TRY(job.verify());
  if (const Entry *entry = program.main.source.entry;
      entry && entry->stage != "kernel")
    return makeRefusal("'{0}' is not a kernel", entry->name);
  auto kernel = std::make_shared<Kernel>(device, std::move(job));
  Compiler compiler;
  AIR_TRY(
      buildModules(compiler, *device->adapter, program, kernel->job, warnings)
          .moveInto(kernel->modules));
  AIR_TRY(checkRelevance(program, kernel->job, kernel->modules, warnings));
  const Module &module = kernel->modules.front();
  if (is_contained(module.reflection.features, "rayQuery"))
    return makeRefusal(
        "the kernel traces rays, and only buffers stay on the device");
  if (module.hasGuestAddresses || module.sharesAnyBinding())
    return makeRefusal("arrays that stay on the device have no guest's "
                       "addresses, and share no binding");
  for (const Resource &resource : module.reflection.resources)
    if (resource.kind == "texture" && resource.used && !resource.isGated)
      return makeRefusal(
          "the kernel uses a texture, and only buffers stay on the device");
  for (const std::string &need :
       getNeeds(*device->adapter, module, kernel->job))
    if (!StringRef(need).starts_with("SPV_") &&
        !device->adapter->enabled.contains(need))
      return makeRefusal("the device lacks {0}", need);
  AIR_TRY(kernel->bindings.createProgram(kernel->modules));
  return kernel;
}

Expected<std::shared_ptr<Dispatch>>
Dispatch::create(const std::shared_ptr<Kernel> &kernel, Job job,
                 Buffers buffers) {
  auto made =
      std::make_shared<Dispatch>(kernel, std::move(job), std::move(buffers));
  for (const auto &[key, given] : made->buffers) {
    if (given->device != kernel->device)
      return makeError("buffer {0} is on another device", key);
    made->job.storage.buffers[key] = {};
    made->owner.buffers[key] = given->buffer;
  }
  AIR_TRY(made->job.verify());
  AIR_TRY(made->owner.upload());
  made->bindings.borrowProgram(kernel->bindings);
  AIR_TRY(made->bindings.createArguments());
  AIR_TRY(prepareDispatch(made->owner, made->bindings, kernel->modules.front())
              .moveInto(made->record));
  AIR_TRY(kernel->device->submit(
      [&](VkCommandBuffer commands) { made->owner.recordUploads(commands); }));
  return made;
}

} // namespace mlir::air::vulkan
