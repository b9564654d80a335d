// MLIR's flags for statistics and remarks, and what they print or write.
#ifndef AIR_OPT_REPORTER_H
#define AIR_OPT_REPORTER_H

#include "AirDialect/Report.h"

#include "llvm/Support/CommandLine.h"

namespace mlir::air {

class Reporter {
public:
  /// Reads the flags, once they are parsed.
  llvm::Expected<ReportOptions> takeOptions();

  /// Empty if no file is written.
  std::string getRemarksPath() const;
  /// Writes `files` and that of the remarks, all or none, and then prints the
  /// statistics.
  llvm::Error
  finish(const Report &report,
         std::vector<std::pair<std::string, llvm::StringRef>> files = {}) const;

private:
  enum class Format { Diagnostics, YAML, Bitstream };
  enum class Policy { All, Final };

  llvm::cl::OptionCategory category{
      "Remark options",
      "A filter is a regular expression for the flags of passes"};
#define FLAG(name, value, help)                                                \
  name, llvm::cl::value_desc(value), llvm::cl::desc(help),                     \
      llvm::cl::cat(category)
  llvm::cl::opt<std::string> all{
      FLAG("remarks-filter", "regex", "Give remarks of all kinds")},
      passed{FLAG("remarks-filter-passed", "regex", "Say what was changed")},
      missed{FLAG("remarks-filter-missed", "regex", "Say what was left")},
      failed{FLAG("remarks-filter-failed", "regex", "Give failed remarks")},
      analysis{
          FLAG("remarks-filter-analyse", "regex", "Give analysis remarks")},
      path{FLAG("remarks-output-file", "file",
                "For yaml and bitstream (default: mlir-remarks.FORMAT)")};
  llvm::cl::opt<Format> format{
      FLAG("remark-format", "format", "How remarks are given"),
      llvm::cl::values(
          clEnumValN(Format::Diagnostics, "emitRemark", "As diagnostics"),
          clEnumValN(Format::YAML, "yaml", "In a YAML file"),
          clEnumValN(Format::Bitstream, "bitstream", "In a bitstream file"))};
  llvm::cl::opt<Policy> policy{
      FLAG("remark-policy", "policy", "Which remarks are kept"),
      llvm::cl::values(clEnumValN(Policy::All, "all", "All"),
                       clEnumValN(Policy::Final, "final",
                                  "The last of each name at a place"))};
#undef FLAG
  ReportOptions options;
};

} // namespace mlir::air

#endif // AIR_OPT_REPORTER_H
