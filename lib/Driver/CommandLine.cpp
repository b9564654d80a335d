#include "AirDialect/CommandLine.h"
#include "AirDialect/Error.h"
#include "AirDialect/Passes.h"
#include "AirDialect/Version.h"

#include "mlir/IR/AsmState.h"

#include <deque>

using namespace llvm;

namespace mlir::air {

struct CompileFlags::Flags {
  std::deque<cl::list<std::string>> options;
  PassPipelineCLParser passes{"", "Passes, which run in the order given", "p"};
  cl::opt<cl::boolOrDefault> verifyEach{
      "verify-each",
      cl::desc("Verify the IR after each pass (default: after those named)")};
  cl::opt<bool> dumpPipeline{"dump-pass-pipeline",
                             cl::desc("Print the pipeline that runs")};
};

CompileFlags::CompileFlags(cl::OptionCategory &category,
                           ArrayRef<StringRef> omitted) {
  // The options of LLVM's own libraries do nothing that a user wants.
  for (auto &[name, option] : cl::getRegisteredOptions())
    if (!is_contained(option->Categories, &category) && name != "help" &&
        name != "version")
      option->setHiddenFlag(cl::ReallyHidden);
  registerPasses();
  registerAsmPrinterCLOptions();
  registerPassManagerCLOptions();
  flags = std::make_unique<Flags>();
  for (const OptionInfo &info : Options::describe())
    if (!is_contained(omitted, info.flag))
      flags->options.emplace_back(
          StringRef(info.flag),
          cl::value_desc(*info.valueName ? info.valueName : "bool"),
          cl::desc(info.help), cl::cat(category),
          *info.valueName ? cl::ValueRequired : cl::ValueOptional);
  cl::SetVersionPrinter([](raw_ostream &stream) {
    stream << "air-opt " AIR_VERSION ", on LLVM " LLVM_VERSION_STRING "\n";
  });
}

CompileFlags::~CompileFlags() = default;

Error CompileFlags::parse(int argc, const char *const *argv,
                          StringRef overview) {
  std::string complaints;
  raw_string_ostream stream(complaints);
  if (cl::ParseCommandLineOptions(argc, argv, overview, &stream))
    return Error::success();
  // Each line starts with the program's name. A bad value was printed at once.
  SmallVector<StringRef> lines;
  StringRef(complaints)
      .split(lines, '\n', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  std::string message =
      lines.empty() ? ""
                    : lines[0].split(": ").second.split("  Try:").first.str();
  if (lines.size() > 1 && lines[1].contains("Did you mean"))
    message += " " + lines[1].split(": ").second.str();
  return makeError("{0}", message);
}

Expected<Request> CompileFlags::getRequest() const {
  Request request;
  for (const cl::list<std::string> &flag : flags->options)
    for (const std::string &value : flag)
      if (Error error = request.options.set(flag.ArgStr.str() +
                                            (value.empty() ? "" : "=" + value)))
        return error;
  if (flags->passes.hasAnyOccurrences())
    request.addPasses = [this](PassManager &manager) -> Error {
      std::string complaint;
      if (succeeded(
              flags->passes.addToPipeline(manager, [&](const Twine &message) {
                if (complaint.empty())
                  complaint = message.str();
                return failure();
              })))
        return Error::success();
      StringRef line = StringRef(complaint).trim().split('\n').first;
      return makeError("{0}", line.contains("error: ")
                                  ? line.split("error: ").second
                                  : line);
    };
  request.instrument = [this](PassManager &manager) -> Error {
    if (flags->verifyEach != cl::BOU_UNSET)
      manager.enableVerifier(flags->verifyEach == cl::BOU_TRUE);
    if (failed(applyPassManagerCLOptions(manager)))
      return makeError("the --mlir options cannot be combined in this way");
    if (flags->dumpPipeline)
      manager.dump();
    return Error::success();
  };
  return request;
}

} // namespace mlir::air
