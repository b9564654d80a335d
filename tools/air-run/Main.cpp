#include "AirDialect/Error.h"
#include "Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/StringSaver.h"

#include <fstream>
#include <iostream>

using namespace llvm;
using namespace mlir::air;

static int getExitStatus(Status status) {
  switch (status) {
  case Status::Refused:
  case Status::Error:
    return 1;
  case Status::Different:
    return 2;
  case Status::Fault:
    return 3;
  case Status::Undetermined:
    return 4;
  default:
    return 0;
  }
}

static void printWarnings(const RunResult &result) {
  for (StringRef line : split(result.warnings, '\n'))
    if (!line.empty())
      errs() << (line.contains("warning:") || line.contains("remark:")
                     ? ""
                     : "air-run: warning: ")
             << line << "\n";
}

static void printJson(const Report &report, unsigned line) {
  const RunResult &result = report.result;
  json::Object object{{"line", line}, {"status", getName(result.status)}};
  for (auto [key, text] : {std::pair("message", result.message),
                           {"device", result.device},
                           {"printed", report.printed}})
    if (!text.empty())
      object[key] = json::isUTF8(text) ? text : json::fixUTF8(text);
  if (!result.milliseconds.empty())
    object["times_ms"] = result.milliseconds;
  printWarnings(result);
  outs() << json::Value(std::move(object)) << "\n";
  outs().flush();
}

static void printText(const Report &report) {
  const RunResult &result = report.result;
  printWarnings(result);
  outs() << report.printed;
  if (std::vector<double> times = result.milliseconds; !times.empty()) {
    sort(times);
    outs() << formatv("median {0:f4} ms, least {1:f4} ms, of {2} runs on {3}\n",
                      times[times.size() / 2], times[0], times.size(),
                      result.device);
  }
  if (result.status == Status::Equal || result.status == Status::Unwritten)
    outs() << "equal: " << result.device << " agrees with the reference"
           << (result.status == Status::Equal ? "\n"
                                              : ", which wrote nothing\n");
  else if (result.status != Status::Ok)
    errs() << "air-run: " << getName(result.status) << ": "
           << StringRef(result.message).rtrim() << "\n";
}

static Error runBatch(Command &command, ArrayRef<const char *> common,
                      int &exitStatus) {
  bool readsInput = command.batch == "-";
  std::ifstream file(readsInput ? "" : command.batch.c_str());
  if (!readsInput && !file)
    return makeError("cannot read '{0}'", command.batch.getValue());
  std::string text;
  for (unsigned line = 1; std::getline(readsInput ? std::cin : file, text);
       ++line) {
    BumpPtrAllocator allocator;
    StringSaver saver(allocator);
    SmallVector<const char *> arguments(common);
    cl::TokenizeGNUCommandLine(text, saver, arguments);
    if (arguments.size() == common.size())
      continue;
    Report report;
    if (Error error = command.parse(arguments))
      report.result = {Status::Error, toString(std::move(error))};
    else
      report = command.run();
    printJson(report, line);
    exitStatus = exitStatus ? exitStatus : getExitStatus(report.result.status);
  }
  return Error::success();
}

int main(int argc, char **argv) {
  int exitStatus = 0;
  int toolStatus = runTool("air-run", [&]() -> Error {
    ArrayRef<const char *> arguments(argv, argc);
    Command command;
    if (Error error = command.parse(arguments))
      return error;
    if (!command.batch.empty())
      return runBatch(command, arguments, exitStatus);
    Report report = command.run();
    command.json ? printJson(report, 1) : printText(report);
    exitStatus = getExitStatus(report.result.status);
    return Error::success();
  });
  return toolStatus ? toolStatus : exitStatus;
}
