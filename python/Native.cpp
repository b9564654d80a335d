// air_opt._native, which the package wraps.
#include "Native.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Error.h"
#include "AirDialect/Pipeline.h"
#include "AirDialect/Version.h"
#include "Run/Vulkan/Adapter.h"

using namespace llvm;

namespace mlir::air::python {

using Clock = std::chrono::steady_clock;

nb::list Input::getEntries() const {
  nb::list entries;
  for (const Entry &entry : translator->getEntries())
    entries.append(nb::make_tuple(toBytes(entry.name), entry.stage.str(),
                                  toBytes(entry.place.str())));
  return entries;
}

nb::list Input::getWarnings() const {
  nb::list warnings;
  for (const std::string &warning : translator->getWarnings())
    warnings.append(toBytes(warning));
  return warnings;
}

Translation makeTranslation(const nb::bytes &entry,
                            std::vector<std::string> flags,
                            Input *vertexLibrary, ArrayRef<Input *> linked) {
  auto getTranslator = [](Input *input) {
    return input ? input->translator.get() : nullptr;
  };
  Translation translation{toText(entry).str(), std::move(flags),
                          getTranslator(vertexLibrary)};
  append_range(translation.linkLibraries, map_range(linked, getTranslator));
  return translation;
}

static void limitTime(Translation &translation, std::optional<double> timeout) {
  if (timeout && *timeout < 1e9)
    translation.deadline =
        Clock::now() +
        std::chrono::microseconds(int64_t(std::max(*timeout, 0.0) * 1e6));
  // Lets Ctrl-C through, without taking the GIL for a short compilation.
  constexpr std::chrono::milliseconds period(100);
  translation.isCancelled = [period, next = Clock::now() + period]() mutable {
    if (Clock::now() < next)
      return false;
    next = Clock::now() + period;
    waitForeverIfPythonExits();
    nb::gil_scoped_acquire acquired;
    return PyErr_CheckSignals() != 0;
  };
}

nb::tuple Input::compile(const nb::bytes &entry, std::vector<std::string> flags,
                         Input *vertexLibrary, std::optional<double> timeout,
                         std::string remarksFilter,
                         const std::vector<Input *> &linked) {
  Translation translation =
      makeTranslation(entry, std::move(flags), vertexLibrary, linked);
  translation.countsStatistics = true;
  translation.remarksFilter = std::move(remarksFilter);
  limitTime(translation, timeout);
  Artifact artifact;
  runReleased(
      [&] { return translator->compile(translation).moveInto(artifact); });
  return nb::make_tuple(toBytes(artifact.code), toBytes(artifact.reflection),
                        toBytes(artifact.diagnostics),
                        toBytes(artifact.report.serialize()));
}

nb::tuple Input::compileStages(const nb::bytes &description,
                               std::vector<std::string> flags,
                               std::optional<double> timeout,
                               const std::vector<Input *> &linked) {
  Translation common =
      makeTranslation(toBytes(""), std::move(flags), nullptr, linked);
  limitTime(common, timeout);
  StringRef text = toText(description);
  CompiledPipeline pipeline;
  runReleased([&] {
    return compilePipelineText(text, *translator, common).moveInto(pipeline);
  });
  nb::list stages;
  for (const auto &[name, artifact] : pipeline.stages)
    stages.append(nb::make_tuple(name, toBytes(artifact.code),
                                 toBytes(artifact.reflection),
                                 toBytes(artifact.diagnostics)));
  return nb::make_tuple(stages, pipeline.toJSON());
}

std::string Input::getCacheKey(const nb::bytes &entry,
                               std::vector<std::string> flags,
                               Input *vertexLibrary,
                               const std::vector<Input *> &linked) {
  Translation translation =
      makeTranslation(entry, std::move(flags), vertexLibrary, linked);
  std::string key;
  runReleased(
      [&] { return translator->getCacheKey(translation).moveInto(key); });
  return key;
}

static RunResult runOnSharedDevice(const Program &program, const Job &job) {
  if (job.onReference && !job.check)
    return Runner().run(program, job);
  // Never destroyed: at exit, and in the child of a fork, the driver is gone.
  static std::mutex lock;
  static Runner *runner;
  static pid_t owner;
  std::lock_guard guard(lock);
  if (std::exchange(owner, getpid()) != getpid())
    runner = new Runner;
  return runner->run(program, job);
}

static nb::tuple toPython(const Array &array) {
  return nb::make_tuple(
      toBytes(array.bytes),
      describe(array.element.value_or(Element::U8)).name.str(), array.shape);
}

JobSettings::JobSettings(const Settings &settings) {
  for (const auto &[setting, given] : settings) {
    copies.emplace_back(setting, std::nullopt);
    if (given)
      copies.back().second = {
          toText(std::get<0>(*given)).str(),
          expectedToOptional(parseElement(std::get<1>(*given))),
          std::get<2>(*given)};
  }
}

Error JobSettings::applyTo(Job &job) {
  for (auto &[setting, array] : copies)
    if (Error error = job.set(setting, std::move(array)))
      return error;
  return Error::success();
}

nb::tuple Input::run(const nb::bytes &entry, std::vector<std::string> flags,
                     const Settings &settings, Input *vertexLibrary,
                     const nb::bytes &vertex, const nb::bytes &object,
                     const std::vector<Input *> &linked) {
  Translation translation =
      makeTranslation(entry, std::move(flags), vertexLibrary, linked);
  StringRef vertexName = toText(vertex), objectName = toText(object);
  JobSettings copied(settings);
  RunResult result;
  auto runJob = [&]() -> Error {
    Job job;
    if (Error error = copied.applyTo(job))
      return error;
    Program program;
    if (!job.drawing.lacksFragment)
      if (Error error = translator->select(translation.entry)
                            .moveInto(program.main.source))
        return error;
    if (vertexLibrary)
      if (Error error = vertexLibrary->translator->select(vertexName)
                            .moveInto(program.vertex.emplace().source))
        return error;
    if (!objectName.empty())
      if (Error error = (vertexLibrary ? vertexLibrary : this)
                            ->translator->select(objectName)
                            .moveInto(program.object.emplace().source))
        return error;
    if (Error error =
            translator->getRequest(translation).moveInto(program.request))
      return error;
    result = runOnSharedDevice(program, job);
    return Error::success();
  };
  runReleased([&] {
    if (Error error = runOnLargeStack(runJob))
      result = {Status::Error, toString(std::move(error))};
    return Error::success();
  });

  nb::dict buffers, textures;
  for (const auto &[key, array] : result.storage.buffers)
    buffers[key.c_str()] = toPython(array);
  for (const auto &[key, texture] : result.storage.textures)
    textures[key.c_str()] = toPython(texture.toArray());
  return nb::make_tuple(getName(result.status).str(), toBytes(result.message),
                        toBytes(result.warnings), result.device,
                        result.milliseconds, buffers, textures);
}

static std::string loadProfile(const nb::bytes &argument) {
  StringRef text = toText(argument);
  SharedProfile profile;
  runReleased([&] { return DeviceProfile::load(text).moveInto(profile); });
  return profile->print();
}

static std::string queryProfile(const std::string &name) {
  Options options;
  runReleased([&]() -> Error {
    Job job;
    job.adapter = name;
    auto adapter = vulkan::Adapter::open(job);
    return adapter ? (*adapter)->describeIn(options) : adapter.takeError();
  });
  return options.deviceProfile->print();
}

} // namespace mlir::air::python

NB_MODULE(_native, module) {
  using namespace mlir::air;
  using namespace python;
  // A daemon thread may still hold a library at exit.
  nb::set_leak_warnings(false);
  using namespace nb::literals;
  module.attr("version") = AIR_VERSION;
  std::vector<std::string> jobFlags;
  for (const OptionInfo &info : Job::describe())
    jobFlags.emplace_back(info.flag);
  module.attr("job_flags") = jobFlags;
  module.def("load_profile", loadProfile).def("query_profile", queryProfile);
  nb::class_<Input>(module, "Input")
      .def(nb::init<nb::bytes, const std::string &>())
      .def("entries", &Input::getEntries)
      .def("warnings", &Input::getWarnings)
      .def("compile", &Input::compile, "entry"_a, "flags"_a,
           "vertex_library"_a.none(), "timeout"_a.none(), "remarks_filter"_a,
           "link_libraries"_a)
      .def("compile_pipeline", &Input::compileStages, "description"_a,
           "flags"_a, "timeout"_a.none(), "link_libraries"_a)
      .def("cache_key", &Input::getCacheKey, "entry"_a, "flags"_a,
           "vertex_library"_a.none(), "link_libraries"_a)
      .def("run", &Input::run, "entry"_a, "flags"_a, "settings"_a,
           "vertex_library"_a.none(), "vertex"_a, "object"_a,
           "link_libraries"_a);
  addDevice(module);
}
