#include "AirDialect/Error.h"
#include "AirDialect/Isolation.h"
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

static json::Object toJson(const Report &report) {
  const RunResult &result = report.result;
  json::Object object{{"status", getName(result.status)}};
  for (const auto &[key, text] : {std::pair("message", result.message),
                                  {"device", result.device},
                                  {"printed", report.printed}})
    if (!text.empty())
      object[key] = json::isUTF8(text) ? text : json::fixUTF8(text);
  if (!result.milliseconds.empty())
    object["times_ms"] = result.milliseconds;
  return object;
}

static void printText(const Report &report) {
  const RunResult &result = report.result;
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

/// Gives the exit status as a digit, then the JSON.
static std::string answer(const Report &report) {
  printWarnings(report.result);
  return formatv("{0}{1}", getExitStatus(report.result.status),
                 json::Value(toJson(report)));
}

static std::string answer(Error error) {
  return answer(Report{{Status::Error, toString(std::move(error))}});
}

/// The jobs run in a worker, so that one that crashes LLVM or the driver is
/// the only one lost.
static Error runBatch(Command &command, ArrayRef<const char *> common,
                      int &exitStatus) {
  bool readsInput = command.batch == "-";
  std::ifstream file(readsInput ? "" : command.batch.c_str());
  if (!readsInput && !file)
    return makeError("cannot read '{0}'", command.batch.getValue());
  Worker worker([&](StringRef line) {
    BumpPtrAllocator allocator;
    StringSaver saver(allocator);
    SmallVector<const char *> arguments(common);
    cl::TokenizeGNUCommandLine(line, saver, arguments);
    Error error = command.parse(arguments);
    return error ? answer(std::move(error)) : answer(command.run());
  });
  std::string text;
  for (unsigned line = 1; std::getline(readsInput ? std::cin : file, text);
       ++line) {
    if (StringRef(text).trim().empty())
      continue;
    if (Error error = worker.send(text))
      return error;
    std::string reply;
    if (Error error = worker.receive().moveInto(reply))
      reply = answer(std::move(error));
    // The device may still be busy with a job that it timed out on.
    if (StringRef(reply).contains("--timeout"))
      worker.stop();
    exitStatus = exitStatus ? exitStatus : reply[0] - '0';
    outs() << "{\"line\":" << line << "," << StringRef(reply).drop_front(2)
           << "\n";
    outs().flush();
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
    printWarnings(report.result);
    if (command.json)
      outs() << json::Value(toJson(report)) << "\n";
    else
      printText(report);
    exitStatus = getExitStatus(report.result.status);
    return Error::success();
  });
  return toolStatus ? toolStatus : exitStatus;
}
