#include "AirDialect/Error.h"
#include "AirDialect/Isolation.h"
#include "BatchFile.h"
#include "Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <unistd.h>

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
  case Status::Ok:
  case Status::Equal:
  case Status::Unwritten:
    return 0;
  }
  llvm_unreachable("every status has its case");
}

static Error print(StringRef text) { return writeFiles({{"-", text}}); }

static void printWarnings(const RunResult &result) {
  for (StringRef line : split(result.warnings, '\n'))
    if (!line.empty())
      errs() << (line.contains("warning:") || line.contains("remark:")
                     ? ""
                     : "air-run: warning: ")
             << line << "\n";
}

static json::Object toJson(const JobReport &report) {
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

static Error printText(const JobReport &report) {
  const RunResult &result = report.result;
  std::string text = report.printed;
  raw_string_ostream out(text);
  if (std::vector<double> times = result.milliseconds; !times.empty()) {
    sort(times);
    out << formatv("median {0:f4} ms, least {1:f4} ms, of {2} runs on {3}\n",
                   times[times.size() / 2], times[0], times.size(),
                   result.device);
  }
  if (result.status == Status::Equal || result.status == Status::Unwritten)
    out << "equal: " << result.device << " agrees with the reference"
        << (result.status == Status::Equal ? "\n" : ", which wrote nothing\n");
  else if (result.status != Status::Ok)
    errs() << "air-run: " << getName(result.status) << ": "
           << StringRef(result.message).rtrim() << "\n";
  return print(text);
}

/// Gives the exit status and whether the driver is busy as digits, then the
/// JSON.
static std::string answer(const JobReport &report) {
  printWarnings(report.result);
  return formatv("{0}{1:d}{2}", getExitStatus(report.result.status),
                 report.result.isDriverBusy, json::Value(toJson(report)));
}

static std::string answer(Error error) {
  return answer(JobReport{{Status::Error, toString(std::move(error))}});
}

/// The jobs run in a worker, so that one that crashes LLVM or the driver is
/// the only one lost.
static Error runBatch(Command &command, ArrayRef<const char *> common,
                      int &exitStatus) {
  Worker worker([&](StringRef line) {
    Expected<std::vector<std::string>> words = splitWords(line);
    if (!words)
      return answer(words.takeError());
    SmallVector<const char *> arguments(common);
    for (const std::string &word : *words)
      arguments.push_back(word.c_str());
    Error error = command.parse(arguments);
    return error ? answer(std::move(error)) : answer(command.run());
  });
  unsigned line = 0;
  return readLines(command.batch, [&](StringRef text) -> Error {
    ++line;
    if (text.trim().empty())
      return Error::success();
    if (Error error = worker.send(text))
      return error;
    std::string reply;
    if (Error error = worker.receive().moveInto(reply))
      reply = answer(std::move(error));
    if (reply[1] == '1')
      worker.stop();
    exitStatus = exitStatus ? exitStatus : reply[0] - '0';
    return print("{\"line\":" + utostr(line) + "," + reply.substr(3) + "\n");
  });
}

int main(int argc, char **argv) {
  int exitStatus = 0;
  bool isDriverBusy = false;
  int toolStatus = runTool("air-run", [&]() -> Error {
    ArrayRef<const char *> arguments(argv, argc);
    Command command;
    if (Error error = command.parse(arguments))
      return error;
    if (!command.batch.empty())
      return runBatch(command, arguments, exitStatus);
    JobReport report = command.run();
    printWarnings(report.result);
    exitStatus = getExitStatus(report.result.status);
    isDriverBusy = report.result.isDriverBusy;
    return command.json
               ? print(formatv("{0}\n", json::Value(toJson(report))).str())
               : printText(report);
  });
  // The driver's destructors would run under its threads.
  if (isDriverBusy)
    _exit(1);
  return toolStatus ? toolStatus : exitStatus;
}
