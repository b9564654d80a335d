// What the files of air_opt._native share. Text crosses as bytes, since an
// input's names need not be UTF-8.
#ifndef AIR_PYTHON_NATIVE_H
#define AIR_PYTHON_NATIVE_H

#include "AirDialect/Run/Runner.h"
#include "AirDialect/Translator.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

namespace mlir::air::python {

namespace nb = nanobind;
using llvm::Error;

inline nb::bytes toBytes(llvm::StringRef text) {
  return nb::bytes(text.data(), text.size());
}
inline llvm::StringRef toText(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

/// Taking the GIL then would end a daemon thread by unwinding, which aborts.
inline void waitForeverIfPythonExits() {
  while (!Py_IsInitialized())
    pause();
}

/// Runs `body` without the GIL, and raises its error.
inline void runReleased(llvm::function_ref<Error()> body) {
  Error error = [&] {
    nb::gil_scoped_release released;
    Error result = body();
    waitForeverIfPythonExits();
    return result;
  }();
  handleAllErrors(std::move(error), [](const llvm::ErrorInfoBase &info) {
    if (PyErr_Occurred())
      return;
    bool isLate = info.convertToErrorCode() == std::errc::timed_out;
    nb::object raised = nb::module_::import_("air_opt.errors")
                            .attr(isLate ? "DeadlineError" : "CompileError");
    nb::object text = toBytes(llvm::StringRef(info.message()).rtrim())
                          .attr("decode")("utf-8", "replace");
    PyErr_SetObject(raised.ptr(), text.ptr());
  });
  if (PyErr_Occurred())
    throw nb::python_error();
}

/// Bytes, the name of their type, and their shape.
using PythonArray = std::tuple<nb::bytes, std::string, std::vector<uint64_t>>;
using Settings =
    std::vector<std::tuple<std::string, std::optional<PythonArray>>>;

struct Input {
  Input(nb::bytes data, const std::string &helper) : bytes(std::move(data)) {
    llvm::StringRef text = toText(bytes);
    runReleased(
        [&] { return Translator::open(text, helper).moveInto(translator); });
  }

  /// Waits for work that timed out, which must not stop other threads.
  ~Input() {
    if (!Py_IsInitialized())
      return;
    nb::gil_scoped_release released;
    translator.reset();
  }

  nb::list getEntries() const;
  nb::list getWarnings() const;
  nb::tuple compile(const nb::bytes &entry, std::vector<std::string> flags,
                    Input *vertexLibrary, std::optional<double> timeout,
                    std::string remarksFilter,
                    const std::vector<Input *> &linked);
  nb::tuple compileStages(const nb::bytes &description,
                          std::vector<std::string> flags,
                          std::optional<double> timeout,
                          const std::vector<Input *> &linked);
  std::string getCacheKey(const nb::bytes &entry,
                          std::vector<std::string> flags, Input *vertexLibrary,
                          const std::vector<Input *> &linked);
  nb::tuple run(const nb::bytes &entry, std::vector<std::string> flags,
                const Settings &settings, Input *vertexLibrary,
                const nb::bytes &vertex, const nb::bytes &object,
                const std::vector<Input *> &linked);

  nb::bytes bytes;
  std::unique_ptr<Translator> translator;
};

Translation makeTranslation(const nb::bytes &entry,
                            std::vector<std::string> flags,
                            Input *vertexLibrary,
                            llvm::ArrayRef<Input *> linked);

/// A copy of the settings, which needs no GIL.
class JobSettings {
public:
  explicit JobSettings(const Settings &settings);
  Error applyTo(Job &job);

private:
  std::vector<std::pair<std::string, std::optional<Array>>> copies;
};

void addDevice(nb::module_ &module);

} // namespace mlir::air::python

#endif // AIR_PYTHON_NATIVE_H
