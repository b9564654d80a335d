#include "Command.h"
#include "AirDialect/Error.h"
#include "FrameFile.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace mlir::air {

/// A smaller file is read afresh, since it can change within a timestamp's
/// tick.
constexpr size_t minKeptFileSize = 1 << 20;

#define FLAG(name, value, help)                                                \
  name, cl::value_desc(value), cl::desc(help), cl::cat(category)
Command::Command()
    : compileFlags(category, {"group-size", "threadgroup-memory"}),
      inputs(cl::Positional, cl::desc("<input>"), cl::cat(category)),
      entry(FLAG("entry", "name", "The kernel or fragment function")),
      reflection(
          FLAG("reflection", "file", "Run SPIR-V as it is; this describes it")),
      compiled(
          FLAG("compiled", "file", "What Vulkan runs in place of the input")),
      vertex(FLAG("vertex", "name", "Draw with this vertex function")),
      mesh(FLAG("mesh", "name", "Draw with this mesh function")),
      object(FLAG("object", "name", "The object function that launches it")),
      vertexLibrary(
          FLAG("vertex-library", "file", "Where the vertex function is")),
      vertexReflection(FLAG("vertex-reflection", "file",
                            "As --reflection, for the vertex function")),
      linkLibraries(
          FLAG("link-library", "file", "A library of functions to link")),
      prints(FLAG("print", "KEY", "Print a buffer")),
      saves(FLAG("save", "KEY=FILE", "Save a buffer, as .npy or raw")),
      textureSaves(FLAG("save-texture", "KEY=FILE",
                        "Save a texture, as .png, .npy or raw")),
      imageSave(FLAG("save-image", "file",
                     "Save an effect's result, as .png, .npy or raw")),
      differenceSave(FLAG("save-difference", "file",
                          "Where --check finds a texture to differ, as a PNG")),
      frame(FLAG("frame", "file", "Run the passes that this describes")),
      batch(FLAG("batch", "file",
                 "Run one job per line, printing JSON for each")),
      json(FLAG("json", "", "Print the result as JSON")) {
  for (const OptionInfo &info : Job::describe()) {
    StringRef value = info.valueName;
    jobFlags.emplace_back(FLAG(StringRef(info.flag), value, info.help),
                          value.empty() || value[0] == '[' ? cl::ValueOptional
                                                           : cl::ValueRequired);
  }
}
#undef FLAG

Error Command::parse(ArrayRef<const char *> arguments) {
  cl::ResetAllOptionOccurrences();
  words = std::vector<std::string>(arguments.begin(), arguments.end());
  return compileFlags.parse(
      arguments.size(), arguments.data(),
      "Runs a Metal shader on Vulkan or on a CPU reference\n");
}

Expected<const InputFile &> Command::open(const std::string &path) {
  OpenFile &open = files[path];
  sys::fs::file_status status;
  bool isUnchanged = !sys::fs::status(path, status) &&
                     status.getLastModificationTime() == open.modified &&
                     status.getSize() >= minKeptFileSize;
  if (!open.file || (!open.isInUse && !isUnchanged))
    if (Error error = InputFile::open(path).moveInto(open.file))
      return error;
  open.modified = status.getLastModificationTime();
  open.isInUse = true;
  return *open.file;
}

Expected<Source> Command::select(const std::string &path, StringRef name) {
  Expected<const InputFile &> file = open(path);
  return file ? file->select(name) : file.takeError();
}

Error Command::loadShader(const std::string &path, StringRef name,
                          const std::string &reflectionPath, Shader &shader) {
  if (!reflectionPath.empty()) {
    auto file = MemoryBuffer::getFile(reflectionPath);
    if (!file)
      return makeError("cannot read '{0}': {1}", reflectionPath,
                       file.getError().message());
    if (Error error =
            decodeText((*file)->getBuffer()).moveInto(shader.reflection))
      return makeError("cannot read '{0}': {1}", reflectionPath,
                       toString(std::move(error)));
    if (shader.reflection.empty())
      return makeError("cannot read '{0}': it is empty", reflectionPath);
  }
  return select(path, name).moveInto(shader.source);
}

Error Command::loadProgram(bool lacksFragment, Program &program) {
  if (inputs.size() != 1)
    return makeError("expected one input file, not {0}; see --help",
                     inputs.size());
  const std::string &input = inputs.front();
  if (!vertex.empty() && !mesh.empty())
    return makeError("give --vertex or --mesh, not both");
  const std::string &geometry = mesh.empty() ? vertex : mesh,
                    &library = vertexLibrary.empty() ? input : vertexLibrary;
  if (lacksFragment && geometry.empty() && vertexLibrary.empty())
    return makeError("--no-fragment needs --vertex");
  if (lacksFragment &&
      !(entry.empty() && reflection.empty() && compiled.empty()))
    return makeError(
        "--no-fragment takes no --entry, --reflection or --compiled");
  if (!lacksFragment)
    if (Error error = loadShader(input, entry, reflection, program.main))
      return error;
  if (!compiled.empty())
    if (Error error = select(compiled, "").moveInto(program.main.compiled))
      return error;
  if (!geometry.empty() || !vertexLibrary.empty())
    if (Error error = loadShader(library, geometry, vertexReflection,
                                 program.vertex.emplace()))
      return error;
  if (!object.empty())
    if (Error error = loadShader(library, object, "", program.object.emplace()))
      return error;
  if (Error error = compileFlags.getRequest().moveInto(program.request))
    return error;
  for (const std::string &path : linkLibraries) {
    Expected<const InputFile &> file = open(path);
    if (Error error = file ? file->addTo(program.request) : file.takeError())
      return error;
  }
  return Error::success();
}

std::vector<std::string> Command::listInputs() const {
  std::vector<std::string> read{reflection,       compiled, vertexLibrary,
                                vertexReflection, batch,    frame};
  append_range(read, inputs);
  append_range(read, linkLibraries);
  return read;
}

Expected<std::vector<Save>>
Command::planSaves(const Job &job, std::vector<std::string> read) const {
  std::vector<Save> planned;
  std::vector<std::string> outputs,
      data(make_second_range(job.dataFiles).begin(),
           make_second_range(job.dataFiles).end());
  for (bool isTexture : {false, true})
    for (StringRef setting : isTexture ? textureSaves : saves)
      if (Error error = Save::plan(job, setting, isTexture)
                            .moveInto(planned.emplace_back()))
        return error;
  if (imageSave.getNumOccurrences())
    if (Error error =
            Save::planImage(imageSave).moveInto(planned.emplace_back()))
      return error;
  for (const Save &save : planned) {
    outputs.push_back(save.path);
    if (!save.isInPlace)
      if (Error error = checkOutputs(data, save.path))
        return error;
  }
  if (differenceSave.getNumOccurrences()) {
    if (!job.check || !StringRef(differenceSave).ends_with_insensitive(".png"))
      return makeError(
          "--save-difference takes a .png file, and needs --check");
    if (Error error = checkOutputs(data, outputs.emplace_back(differenceSave)))
      return error;
  }
  if (Error error = compileFlags.checkOutputs(std::move(read), outputs))
    return error;
  return planned;
}

Error Command::writeOutput(const Job &job, ArrayRef<Save> planned,
                           JobReport &report) {
  const RunResult &result = report.result;
  const Storage &storage = result.storage;
  if (is_contained({Status::Fault, Status::Refused, Status::Error},
                   result.status))
    return Error::success();
  for (const std::string &key : prints) {
    std::optional<Place> place = job.findBuffer(key);
    if (!place)
      return makeError("there is no buffer {0}", key);
    report.printed +=
        key + ": " + storage.buffers.at(place->buffer).toText() + "\n";
  }
  std::vector<std::pair<std::string, std::string>> outputs;
  for (const Save &save : planned)
    if (Error error = save.encode(storage).moveInto(
            outputs.emplace_back(save.path, "").second))
      return error;
  if (!differenceSave.empty() && result.difference) {
    if (Error error = result.difference->toPng().moveInto(
            outputs.emplace_back(differenceSave, "").second))
      return error;
  } else if (!differenceSave.empty() && result.status == Status::Different) {
    report.result.warnings +=
        "--save-difference: only buffers differ, so there is no image\n";
  }
  return writeFiles(SmallVector<std::pair<std::string, StringRef>>(
      outputs.begin(), outputs.end()));
}

Error Command::loadJob(Job &job) const {
  for (const List &flag : jobFlags)
    for (const std::string &value : flag)
      if (Error error = job.set(flag.ArgStr.str() + "=" + value))
        return error;
  return Error::success();
}

Error Command::checkFlagsBesideFrame() const {
  if (!inputs.empty())
    return makeError(
        "an input belongs in the frame's file, not beside --frame");
  SmallVector<const cl::Option *> flags = {
      &entry,  &reflection,    &compiled,         &vertex,   &mesh,
      &object, &vertexLibrary, &vertexReflection, &imageSave};
  for (const List &flag : jobFlags)
    flags.push_back(std::addressof(flag));
  for (const cl::Option *flag : flags)
    if (flag->getNumOccurrences() && !isFlagOfWholeFrame(flag->ArgStr) &&
        !is_contained({"tolerance", "timeout", "max-steps"}, flag->ArgStr))
      return makeError(
          "--{0} belongs in a pass of the frame, not beside --frame",
          flag->ArgStr);
  return Error::success();
}

static std::vector<const char *> toArguments(ArrayRef<std::string> words) {
  std::vector<const char *> arguments;
  for (const std::string &word : words)
    arguments.push_back(word.c_str());
  return arguments;
}

Error Command::loadPass(ArrayRef<std::string> line, FramePass &pass,
                        std::vector<std::string> &read) {
  if (Error error = parse(toArguments(line)))
    return error;
  if (Error error = loadJob(pass.job))
    return error;
  append_range(read, listInputs());
  append_range(read, make_second_range(pass.job.dataFiles));
  return loadProgram(pass.job.drawing.lacksFragment, pass.program);
}

Error Command::runFrame(JobReport &report) {
  if (Error error = checkFlagsBesideFrame())
    return error;
  Expected<FrameFile> file = FrameFile::read(frame);
  if (!file)
    return file.takeError();
  std::vector<std::string> common = words, read;
  for (auto [pass, line] : zip(file->passes, file->arguments)) {
    line.insert(line.begin(), common.begin(), common.end());
    pass.job.folder = file->shared.folder;
    if (Error error = loadPass(line, pass, read))
      return makeError("pass '{0}': {1}", pass.name,
                       toString(std::move(error)));
  }
  Job &shared = file->shared;
  shared.check = file->passes.front().job.check;
  std::vector<Save> planned;
  if (Error error = planSaves(shared, read).moveInto(planned))
    return error;
  report.result = runner.run({shared.storage, std::move(file->passes)});
  return writeOutput(shared, planned, report);
}

Error Command::run(JobReport &report) {
  std::erase_if(files, [](const auto &item) { return !item.second.isInUse; });
  for (OpenFile &open : make_second_range(files))
    open.isInUse = false;
  if (frame.getNumOccurrences())
    return runFrame(report);
  Job job;
  if (Error error = loadJob(job))
    return error;
  std::vector<Save> planned;
  if (Error error = planSaves(job, listInputs()).moveInto(planned))
    return error;
  Program program;
  if (Error error = loadProgram(job.drawing.lacksFragment, program))
    return error;
  report.result = runner.run(program, job);
  return writeOutput(job, planned, report);
}

JobReport Command::run() {
  JobReport report;
  if (Error error = run(report)) {
    report.result.status = Status::Error;
    report.result.message = toString(std::move(error));
  }
  return report;
}

} // namespace mlir::air
