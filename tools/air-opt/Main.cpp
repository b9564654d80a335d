#include "AirDialect/Error.h"
#include "AirDialect/Text.h"
#include "AirDialect/Translator.h"
#include "Batch.h"
#include "Folder.h"
#include "Inspect.h"
#include "Pipeline.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/Timing.h"
#include "mlir/Support/ToolUtilities.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/Threading.h"

using namespace llvm;
using namespace mlir::air;

namespace {
class Tool {
public:
  Error run(int argc, char **argv);

private:
  OutputKind getOutputKind() const;
  Error checkFlags() const;
  Error link(const InputFile *first, Request &request);
  Error list(ArrayRef<BatchInput> files);
  Error describe(ArrayRef<BatchInput> files, Request request, unsigned workers);
  bool describes() const { return info.getNumOccurrences(); }
  bool readsSources() const { return listsSources || !sourceFolder.empty(); }
  Error compile(const InputFile &file, Request request);
  Error compileParts(const InputFile &file, Request request);

#define FLAG(name, value, help)                                                \
  name, cl::value_desc(value), cl::desc(help), cl::cat(category)
  cl::OptionCategory category{"Air-opt options"};
  CompileFlags compileFlags{category};
  Reporter reporter;
  cl::list<std::string> inputs{cl::Positional, cl::desc("<input>..."),
                               cl::cat(category)};
  cl::opt<std::string> output{
      FLAG("o", "file", "The output (default: standard output)"),
      cl::init("-")};
  cl::opt<OutputKind> emit{
      FLAG("emit", "kind", "What to write (default: by the extension of -o)")};
  cl::opt<bool> emitsBytecode{
      FLAG("emit-bytecode", "", "Write MLIR as bytecode")};
  cl::opt<bool> listsEntries{
      FLAG("list", "", "List the entries and their stages")};
  cl::opt<InfoFormat> info{
      FLAG("info", "",
           "Describe the entries; with a target, say which are refused"),
      cl::ValueOptional,
      cl::values(clEnumValN(InfoFormat::Text, "", ""),
                 clEnumValN(InfoFormat::Text, "text", "As text"),
                 clEnumValN(InfoFormat::JSON, "json", "As JSON"))};
  cl::opt<bool> listsSources{
      FLAG("list-sources", "", "List the embedded source files")};
  cl::opt<std::string> sourceFolder{FLAG(
      "extract-sources", "folder", "Write the embedded source files there")};
  cl::list<std::string> entries{FLAG(
      "entry", "name", "The entry; with --out-dir, --list or --info, a glob")};
  cl::opt<std::string> reflect{
      FLAG("reflect", "file", "Write reflection as JSON")};
  cl::opt<std::string> outDir{
      FLAG("out-dir", "folder", "Compile every entry into a folder")};
  cl::opt<std::string> pipeline{
      FLAG("pipeline", "file",
           "Compile the stages of a pipeline description into --out-dir")};
  cl::opt<unsigned> jobs{
      FLAG("j", "N", "Jobs for --out-dir (default: one per core)"), cl::Prefix};
  cl::opt<std::string> linkVertex{
      FLAG("link-vertex", "name",
           "Give a fragment function this vertex function's locations")};
  cl::list<std::string> linkLibraries{
      FLAG("link-library", "file",
           "A library of functions to link, or of that vertex function")};
#undef FLAG
  cl::opt<bool> splits{"split-input-file",
                       cl::desc("Process the parts between '// -----' apart")};
  cl::opt<bool> verifies{
      "verify-diagnostics",
      cl::desc("Check diagnostics against expected-* comments")};
  cl::opt<bool> runsReproducer{
      "run-reproducer", cl::desc("Run the pipeline of a crash reproducer")};
  cl::opt<bool> listsPasses{"list-passes",
                            cl::desc("List the passes, and exit")};
  cl::opt<bool> showsDialects{"show-dialects",
                              cl::desc("List the dialects, and exit")};
  // Each compilation has one thread anyway.
  cl::opt<bool> noThreads{"mlir-disable-threading", cl::Hidden};
  std::vector<std::unique_ptr<InputFile>> linkedFiles;
};
} // namespace

OutputKind Tool::getOutputKind() const {
  if (emit.getNumOccurrences())
    return emit;
  std::string extension = sys::path::extension(output).lower();
  if (extension == ".msl")
    return OutputKind::MSL;
  for (auto [kind, format] : enumerate(outputFormats))
    if (extension == format.extension)
      return OutputKind(kind);
  return outDir.empty() || emitsBytecode ? OutputKind::MLIR : OutputKind::SPIRV;
}

Error Tool::checkFlags() const {
  bool isBatch = !outDir.empty();
  if (isBatch && (output != "-" || !reflect.empty()))
    return makeError(
        "--out-dir names its own files, and takes no -o or --reflect");
  if ((describes() || readsSources()) &&
      (describes() + listsSources + !sourceFolder.empty() > 1 || isBatch ||
       listsEntries || splits || verifies || !reflect.empty()))
    return makeError("--info, --list-sources and --extract-sources each come "
                     "alone, with no --list, --out-dir or --reflect");
  if (sourceFolder.getNumOccurrences() &&
      (sourceFolder.empty() || output != "-"))
    return makeError("--extract-sources takes a folder, and no -o");
  if (describes() && emit.getNumOccurrences() &&
      !is_contained({OutputKind::SPIRV, OutputKind::MSL, OutputKind::WGSL},
                    emit.getValue()))
    return makeError("--info says what is refused for spirv, msl or wgsl");
  if (readsSources() && (inputs.size() > 1 || !entries.empty()))
    return makeError(
        "--list-sources and --extract-sources take one whole input");
  if (!isBatch && !listsEntries && !describes() &&
      (inputs.size() > 1 || entries.size() > 1))
    return makeError("several inputs or entries need --out-dir");
  if ((splits || verifies) && (isBatch || listsEntries || !reflect.empty()))
    return makeError("--split-input-file and --verify-diagnostics take no "
                     "--out-dir, --list or --reflect");
  if (!pipeline.empty() &&
      (!isBatch || inputs.size() > 1 || !entries.empty() || listsEntries ||
       !linkVertex.empty() || getOutputKind() != OutputKind::SPIRV))
    return makeError("--pipeline takes one input and --out-dir, names its own "
                     "entries, and writes SPIR-V");
  if (emitsBytecode && getOutputKind() != OutputKind::MLIR)
    return makeError("--emit-bytecode is for MLIR output");
  auto warn = [](const cl::Option &flag, StringRef when) {
    if (flag.getNumOccurrences())
      errs() << formatv("air-opt: warning: {0}{1} has no effect {2}\n",
                        flag.ArgStr.size() > 1 ? "--" : "-", flag.ArgStr, when);
  };
  if (listsEntries)
    for (const cl::Option *flag : std::array<const cl::Option *, 4>{
             &outDir, &reflect, &emit, &emitsBytecode})
      warn(*flag, "with --list");
  if (readsSources())
    warn(emit, "on embedded sources");
  if (!isBatch && !describes())
    warn(jobs, "without --out-dir");
  return Error::success();
}

static OutputKind getLoweredKind(const Request &request) {
  if (request.options.wgsl)
    return OutputKind::WGSL;
  return request.options.target == mlir::air::Target::Metal ? OutputKind::MSL
                                                            : OutputKind::SPIRV;
}

static bool hasVertexFunction(const InputFile &file, StringRef name) {
  std::optional<const Entry *> entry =
      expectedToOptional(file.library->findEntry(name));
  return entry && (*entry)->stage == "vertex";
}

Error Tool::link(const InputFile *first, Request &request) {
  const InputFile *vertexFile = nullptr;
  for (const std::string &path : linkLibraries) {
    std::unique_ptr<InputFile> &file = linkedFiles.emplace_back();
    if (Error error = InputFile::open(path).moveInto(file))
      return error;
    if (Error error = file->addTo(request))
      return error;
    // A vertex function that is all of its library need not be named.
    if (!vertexFile && hasVertexFunction(*file, linkVertex))
      vertexFile = file.get();
  }
  if (!vertexFile && linkVertex.empty())
    return Error::success();
  if (!vertexFile && !first)
    return makeError("--link-vertex: '{0}' cannot be opened", inputs[0]);
  return (vertexFile ? vertexFile : first)
      ->select(linkVertex)
      .moveInto(request.linkedVertex);
}

Error Tool::list(ArrayRef<BatchInput> files) {
  Expected<std::vector<Source>> sources = selectSources(files, entries);
  if (!sources)
    return sources.takeError();
  std::string text;
  raw_string_ostream stream(text);
  for (const Source &source : *sources) {
    if (!source.entry)
      return makeError("{0}: --list needs a metallib or AIR",
                       source.buffer.getBufferIdentifier());
    stream << escapeText(source.entry->name) << ' ' << source.entry->stage;
    if (!source.entry->place.empty())
      stream << ' ' << escapeText(source.entry->place);
    stream << '\n';
  }
  return reportUnopened(writeFiles({{output, text}}), files);
}

Error Tool::describe(ArrayRef<BatchInput> files, Request request,
                     unsigned workers) {
  Expected<std::vector<Source>> sources = selectSources(files, entries);
  if (!sources)
    return sources.takeError();
  bool compiles = emit.getNumOccurrences() ||
                  request.options.isGiven("target") ||
                  request.options.isGiven("device-profile");
  if (!compiles &&
      !(request.options.getSettings().empty() && request.passes.empty()))
    errs() << "air-opt: warning: options and passes have no effect on --info "
              "without --target, --device-profile or --emit\n";
  if (!emit.getNumOccurrences())
    request.output = getLoweredKind(request);
  else if (request.output == OutputKind::MSL &&
           !request.options.isGiven("target"))
    cantFail(request.options.set("target=metal"));
  else if (request.output == OutputKind::WGSL &&
           !request.options.isGiven("target"))
    cantFail(request.options.set("target=webgpu"));
  return reportUnopened(
      writeInfo(*sources, info, compiles ? &request : nullptr, workers, output),
      files);
}

Error Tool::compile(const InputFile &file, Request request) {
  Expected<Source> source = file.select(entries.empty() ? "" : entries[0]);
  if (!source)
    return source.takeError();
  // Nothing is freed that the end of the process frees sooner.
  static auto *compiler = new Compiler;
  Expected<Artifact> artifact = compiler->compile(*source, request);
  if (!artifact)
    return artifact.takeError();
  errs() << artifact->diagnostics;
  if (reflect.empty())
    return reporter.finish(artifact->report, {{output, artifact->code}});
  if (artifact->reflection.empty()) {
    request.output = getLoweredKind(request);
    request.report = {};
    Expected<Artifact> lowered = compiler->compile(*source, request);
    if (!lowered)
      return lowered.takeError();
    artifact->reflection = lowered->reflection;
  }
  return reporter.finish(artifact->report, {{output, artifact->code},
                                            {reflect, artifact->reflection}});
}

/// As mlir-opt does for tests.
Error Tool::compileParts(const InputFile &file, Request request) {
  request.collectsDiagnostics = false;
  Report report;
  auto compilePart = [&](std::unique_ptr<MemoryBuffer> part,
                         raw_ostream &stream) {
    SourceMgr sources;
    MemoryBufferRef buffer = *part;
    sources.AddNewSourceBuffer(std::move(part), SMLoc());
    Compiler compiler;
    std::optional<mlir::SourceMgrDiagnosticHandler> printer;
    std::optional<mlir::SourceMgrDiagnosticVerifierHandler> verifier;
    if (verifies)
      verifier.emplace(sources, &compiler.getContext());
    else
      printer.emplace(sources, &compiler.getContext());

    auto compileBuffer = [&]() -> Expected<Artifact> {
      InputFile input{MemoryBuffer::getMemBuffer(buffer, false), file.kind};
      if (file.kind != InputKind::MLIR && file.kind != InputKind::SPIRV)
        if (Error error = Library::open(buffer).moveInto(input.library))
          return error;
      Expected<Source> source = input.select(entries.empty() ? "" : entries[0]);
      return source ? compiler.compile(*source, request) : source.takeError();
    };
    Expected<Artifact> artifact = compileBuffer();
    bool succeeded = bool(artifact);
    if (succeeded) {
      stream << artifact->code;
      report.add(std::move(artifact->report));
    } else if (std::string message = toString(artifact.takeError());
               !message.empty()) {
      mlir::emitError(mlir::UnknownLoc::get(&compiler.getContext()), message);
    }
    return verifier ? verifier->verify() : success(succeeded);
  };
  std::string whole = file.buffer->getBuffer().str(), text;
  if (file.kind == InputKind::LLVMText ||
      (file.kind == InputKind::MLIR && !whole.starts_with("ML\xEFR")))
    if (Error error = decodeText(file.buffer->getBuffer()).moveInto(whole))
      return error;
  raw_string_ostream stream(text);
  StringRef marker = splits ? mlir::kDefaultSplitMarker : "";
  bool isFine = succeeded(mlir::splitAndProcessBuffer(
      MemoryBuffer::getMemBufferCopy(whole, file.buffer->getBufferIdentifier()),
      mlir::NoSourceChunkBufferHandler(compilePart), stream, marker, marker));
  if (isFine || output == "-")
    if (Error error = reporter.finish(report, {{output, text}}))
      return error;
  return isFine ? Error::success() : makeError("");
}

static Error showDialects() {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  std::string names = join(registry.getDialectNames(), ",");
  return writeFiles({{"-", "Available Dialects: " + names + "\n"}});
}

Error Tool::run(int argc, char **argv) {
  mlir::registerDefaultTimingManagerCLOptions();
  for (auto [kind, format] : enumerate(outputFormats))
    emit.getParser().addLiteralOption(format.name, OutputKind(kind),
                                      format.help);
  if (Error error = compileFlags.parse(
          argc, argv,
          "Compiles Metal's AIR, or SPIR-V, to SPIR-V, MSL or WGSL\n"))
    return error;
  if (showsDialects)
    return showDialects();
  if (listsPasses) {
    mlir::printRegisteredPasses();
    return Error::success();
  }
  ReportOptions reported;
  if (Error error = reporter.takeOptions().moveInto(reported))
    return error;
  Request request;
  if (Error error = compileFlags.getRequest().moveInto(request))
    return error;
  request.report = std::move(reported);
  request.emitsBytecode = emitsBytecode;
  request.output = getOutputKind();
  request.runsReproducer = runsReproducer;
  if (inputs.empty())
    inputs.push_back("-");
  if (Error error = checkFlags())
    return error;
  std::vector<std::string> readPaths = inputs;
  append_range(readPaths, linkLibraries);
  if (Error error = compileFlags.checkOutputs(
          readPaths, {output, reflect, reporter.getRemarksPath()}))
    return error;

  if (!pipeline.empty()) {
    if (request.report.countsStatistics || request.report.wantsRemarks())
      return makeError("--pipeline gives no statistics or remarks");
    return writePipeline(pipeline, readPaths, outDir, request, compileFlags);
  }
  if (!outDir.empty() || listsEntries || describes()) {
    unsigned workers = hardware_concurrency(jobs).compute_thread_count();
    Expected<std::vector<BatchInput>> files = openInputs(inputs, workers);
    if (!files)
      return files.takeError();
    if (Error error = requireOpenInput(*files)) {
      if (listsEntries || describes() ||
          !sys::fs::exists(Folder(outDir).getIndexPath()))
        return error;
      // What an earlier run made of these inputs is no longer true.
      consumeError(std::move(error));
      return compileBatch(
          {*files, {}, outDir, workers, readPaths, compileFlags, reporter},
          request);
    }
    if (listsEntries)
      return list(*files);
    if (Error error = link(files->front().file.get(), request))
      return error;
    if (describes())
      return describe(*files, request, workers);
    Expected<std::vector<Source>> sources = selectSources(*files, entries);
    if (!sources)
      return sources.takeError();
    return compileBatch(
        {*files, *sources, outDir, workers, readPaths, compileFlags, reporter},
        request);
  }
  std::unique_ptr<InputFile> file;
  if (Error error =
          InputFile::open(inputs[0], /*withEntries=*/!splits).moveInto(file))
    return error;
  if (readsSources())
    return listsSources ? listSources(*file, output)
                        : extractSources(*file, sourceFolder);
  if (Error error = link(file.get(), request))
    return error;
  mlir::DefaultTimingManager timer;
  mlir::applyDefaultTimingManagerCLOptions(timer);
  mlir::TimingScope timing = timer.getRootScope();
  if (timer.isEnabled())
    request.timing = &timing;
  return splits || verifies ? compileParts(*file, request)
                            : compile(*file, request);
}

int main(int argc, char **argv) {
  return runTool("air-opt", [&] {
    if (argc == 2 && StringRef(argv[1]) == "--helper")
      Translator::serveAsHelper();
    return Tool().run(argc, argv);
  });
}
