// A device on which buffers and pipelines stay from one dispatch to the next.
// Each object keeps alive those that it is made from. One thread at a time may
// use a device.
#ifndef AIR_RUN_VULKAN_DEVICE_H
#define AIR_RUN_VULKAN_DEVICE_H

#include "Run/Vulkan/Pipeline.h"

namespace mlir::air::vulkan {

class Dispatch;

class Device {
public:
  /// Of `settings` it takes the adapter, the validation and the timeout.
  static llvm::Expected<std::shared_ptr<Device>> open(Job settings);

  /// In turn and in one submission. With `repeats` they run that often, and
  /// the device's time for each round is given.
  llvm::Expected<std::vector<double>>
  run(llvm::ArrayRef<const Dispatch *> steps, unsigned repeats);
  llvm::Error submit(const Recorder &record);

  std::unique_ptr<Adapter> adapter;
  Job settings;

private:
  uint64_t getPatience() const {
    return settings.timeoutSeconds * uint64_t(1e9);
  }
};

class DeviceBuffer {
public:
  static llvm::Expected<std::shared_ptr<DeviceBuffer>>
  create(const std::shared_ptr<Device> &device, llvm::StringRef contents);
  explicit DeviceBuffer(const std::shared_ptr<Device> &device)
      : device(device), owner(*device->adapter, device->settings, nullptr) {}

  llvm::Error write(llvm::StringRef contents);
  llvm::Expected<std::string> read();

  std::shared_ptr<Device> device;
  Buffer buffer;

private:
  Submission owner;
};

class Kernel {
public:
  /// The job has the size of the groups and of the threadgroup buffers.
  static llvm::Expected<std::shared_ptr<Kernel>>
  create(const std::shared_ptr<Device> &device, const Program &program, Job job,
         std::string &warnings);
  Kernel(const std::shared_ptr<Device> &device, Job shape)
      : device(device), job(std::move(shape)),
        owner(*device->adapter, job, nullptr), bindings(owner) {}

  std::shared_ptr<Device> device;
  Job job;

private:
  friend Dispatch;
  std::vector<Module> modules;
  Submission owner;
  Bindings bindings;
};

/// A kernel with its arguments and its grid.
class Dispatch {
public:
  using Buffers = std::map<std::string, std::shared_ptr<DeviceBuffer>>;

  /// `job` is the kernel's, with the grid and the other buffers added.
  static llvm::Expected<std::shared_ptr<Dispatch>>
  create(const std::shared_ptr<Kernel> &kernel, Job job, Buffers buffers);
  Dispatch(const std::shared_ptr<Kernel> &kernel, Job given, Buffers buffers)
      : kernel(kernel), buffers(std::move(buffers)), job(std::move(given)),
        owner(*kernel->device->adapter, job, nullptr), bindings(owner) {}

private:
  friend Device;
  std::shared_ptr<Kernel> kernel;
  Buffers buffers;
  Job job;
  Submission owner;
  Bindings bindings;
  Recorder record;
};

} // namespace mlir::air::vulkan

#endif // AIR_RUN_VULKAN_DEVICE_H
