// The native side of air_opt.Device.
#include "Run/Vulkan/Device.h"
#include "AirDialect/Error.h"
#include "Native.h"

#include "llvm/Support/BuryPointer.h"

#include <nanobind/stl/map.h>

using namespace llvm;

namespace mlir::air::python {
namespace {

/// In the child of a fork the driver is gone, so nothing is destroyed there.
template <typename Object>
struct Held {
  Held() = default;
  Held(const Held &) = default;
  ~Held() {
    if (process != getpid())
      BuryPointer(std::make_unique<std::shared_ptr<Object>>(std::move(object)));
  }

  std::shared_ptr<Object> object;
  pid_t process = getpid();
};

using Buffer = Held<vulkan::DeviceBuffer>;
using Kernel = Held<vulkan::Kernel>;
using Dispatch = Held<vulkan::Dispatch>;

class Device {
public:
  explicit Device(const Settings &settings) {
    JobSettings copied(settings);
    take([&]() -> Error {
      Job job;
      AIR_TRY(copied.applyTo(job));
      return vulkan::Device::open(std::move(job)).moveInto(device.object);
    });
  }

  std::string getAdapterName() const {
    return device.object->adapter->properties.deviceName;
  }

  Buffer createBuffer(const nb::bytes &data) {
    StringRef contents = toText(data);
    Buffer buffer;
    take([&] {
      return vulkan::DeviceBuffer::create(device.object, contents)
          .moveInto(buffer.object);
    });
    return buffer;
  }

  void write(const Buffer &buffer, const nb::bytes &data) {
    StringRef contents = toText(data);
    take([&] { return buffer.object->write(contents); });
  }

  nb::bytes read(const Buffer &buffer) {
    std::string contents;
    take([&] { return buffer.object->read().moveInto(contents); });
    return toBytes(contents);
  }

  std::tuple<Kernel, nb::bytes>
  createKernel(Input &library, const nb::bytes &entry,
               std::vector<std::string> flags, const Settings &settings,
               const std::vector<Input *> &linked) {
    Translation translation =
        makeTranslation(entry, std::move(flags), nullptr, linked);
    JobSettings copied(settings);
    Kernel kernel;
    std::string warnings;
    take([&] {
      return runOnLargeStack([&]() -> Error {
        Job job;
        Program program;
        AIR_TRY(copied.applyTo(job));
        AIR_TRY(library.translator->select(translation.entry)
                    .moveInto(program.main.source));
        AIR_TRY(library.translator->getRequest(translation)
                    .moveInto(program.request));
        return vulkan::Kernel::create(device.object, program, std::move(job),
                                      warnings)
            .moveInto(kernel.object);
      });
    });
    return {kernel, toBytes(warnings)};
  }

  Dispatch createDispatch(const Kernel &kernel, const Settings &settings,
                          const std::map<std::string, Buffer *> &given) {
    JobSettings copied(settings);
    vulkan::Dispatch::Buffers buffers;
    for (const auto &[key, buffer] : given)
      buffers[key] = buffer->object;
    Dispatch dispatch;
    take([&] {
      // The driver compiles here.
      return runOnLargeStack([&]() -> Error {
        Job job = kernel.object->job;
        AIR_TRY(copied.applyTo(job));
        return vulkan::Dispatch::create(kernel.object, std::move(job),
                                        std::move(buffers))
            .moveInto(dispatch.object);
      });
    });
    return dispatch;
  }

  std::vector<double> run(const std::vector<Dispatch *> &given,
                          unsigned repeats) {
    SmallVector<const vulkan::Dispatch *> steps;
    for (const Dispatch *step : given)
      steps.push_back(step->object.get());
    std::vector<double> milliseconds;
    take([&] {
      return device.object->run(steps, repeats).moveInto(milliseconds);
    });
    return milliseconds;
  }

private:
  /// Runs `body` as the device's only user, and raises its error.
  void take(function_ref<Error()> body) {
    RunResult result;
    runReleased([&] {
      if (device.process != getpid()) {
        result = {Status::Error,
                  "the device belongs to the process that opened it"};
      } else {
        std::lock_guard guard(lock);
        report(body(), result);
      }
      return Error::success();
    });
    if (result.status == Status::Ok)
      return;
    nb::object raised = nb::module_::import_("air_opt.errors").attr("RunError");
    nb::object text =
        toBytes(result.message).attr("decode")("utf-8", "replace");
    PyErr_SetObject(raised.ptr(),
                    raised(text, getName(result.status).str()).ptr());
    throw nb::python_error();
  }

  Held<vulkan::Device> device;
  std::mutex lock;
};

} // namespace

void addDevice(nb::module_ &module) {
  nb::class_<Buffer>(module, "Buffer").doc() = "Held by a DeviceArray.";
  nb::class_<Kernel>(module, "Kernel").doc() = "Held by a Kernel.";
  nb::class_<Dispatch>(module, "Dispatch").doc() = "Held by a Dispatch.";
  nb::class_<Device>(module, "Device")
      .def(nb::init<const Settings &>())
      .def("name", &Device::getAdapterName)
      .def("create_buffer", &Device::createBuffer)
      .def("write", &Device::write)
      .def("read", &Device::read)
      .def("create_kernel", &Device::createKernel)
      .def("create_dispatch", &Device::createDispatch)
      .def("run", &Device::run);
}

} // namespace mlir::air::python
