#include "Reporter.h"
#include "AirDialect/CommandLine.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/Remarks/Remark.h"
#include "llvm/Remarks/RemarkSerializer.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace mlir::air {

Expected<ReportOptions> Reporter::takeOptions() {
  // MLIR would answer its flag with an empty table for each pass manager.
  auto &counts = getMLIROption<bool>("mlir-pass-statistics");
  options = {counts,
             all,
             passed,
             missed,
             failed,
             analysis,
             format == Format::Diagnostics,
             policy == Policy::Final};
  counts = false;
  if (Error error = options.check())
    return error;

  auto warn = [](const cl::Option &flag, StringRef without) {
    if (flag.getNumOccurrences())
      errs() << formatv("air-opt: warning: --{0} has no effect without {1}\n",
                        flag.ArgStr, without);
  };
  if (!options.wantsRemarks())
    for (const cl::Option *flag :
         std::array<const cl::Option *, 3>{&path, &format, &policy})
      warn(*flag, "--remarks-filter");
  else if (options.printsRemarks)
    warn(path, "--remark-format=yaml or bitstream");
  return options;
}

std::string Reporter::getRemarksPath() const {
  if (!options.wantsRemarks() || options.printsRemarks)
    return "";
  if (!path.empty())
    return path;
  return format == Format::YAML ? "mlir-remarks.yaml"
                                : "mlir-remarks.bitstream";
}

static std::string serialize(ArrayRef<Remark> all, remarks::Format format) {
  std::string bytes;
  raw_string_ostream stream(bytes);
  auto serializer = cantFail(remarks::createRemarkSerializer(format, stream));
  for (const Remark &remark : all) {
    remarks::Remark row;
    row.RemarkType = StringSwitch<remarks::Type>(remark.kind)
                         .Case("passed", remarks::Type::Passed)
                         .Case("missed", remarks::Type::Missed)
                         .Case("failed", remarks::Type::Failure)
                         .Default(remarks::Type::Analysis);
    row.PassName = remark.pass;
    row.RemarkName = remark.name;
    row.FunctionName = remark.function;
    if (remark.line)
      row.Loc = {remark.file, remark.line, remark.column};
    for (const auto &[key, value] : remark.arguments)
      row.Args.emplace_back(key, value);
    serializer->emit(row);
  }
  serializer->finalize();
  return bytes;
}

/// In the layout of mlir-opt.
static void printStatistics(Statistics statistics) {
  bool isList = getMLIROption<PassDisplayMode>(
                    "mlir-pass-statistics-display") == PassDisplayMode::List;
  if (isList)
    statistics.passes.sort();
  std::string text, rule = "===" + std::string(73, '-') + "===\n";
  raw_string_ostream stream(text);
  (stream << rule).indent(25) << "... Pass statistics report ...\n" << rule;
  for (const auto &[pass, counters] : statistics.passes) {
    if (isList && counters.empty())
      continue;
    stream << pass << '\n';
    size_t width = 0;
    for (uint64_t count : make_second_range(counters))
      width = std::max(width, utostr(count).size());
    for (const auto &[name, count] : counters)
      stream << "  (S) " << right_justify(utostr(count), width) << ' ' << name
             << '\n';
  }
  errs() << text << '\n';
}

Error Reporter::finish(
    const Report &report,
    std::vector<std::pair<std::string, StringRef>> files) const {
  std::string bytes;
  if (std::string file = getRemarksPath(); !file.empty()) {
    bytes = serialize(report.remarks, format == Format::YAML
                                          ? remarks::Format::YAML
                                          : remarks::Format::Bitstream);
    files.emplace_back(file, bytes);
  }
  if (Error error = writeFiles(files))
    return error;
  if (options.countsStatistics)
    printStatistics(report.statistics);
  return Error::success();
}

} // namespace mlir::air
