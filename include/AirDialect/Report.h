// What the passes of a compilation did, and why, as data.
#ifndef AIRDIALECT_REPORT_H
#define AIRDIALECT_REPORT_H

#include "AirDialect/Transforms/Statistics.h"

#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::air {

/// What a report is to hold. Whatever is left out costs nothing.
struct ReportOptions {
  bool wantsRemarks() const {
    return !(all + passed + missed + failed + analysis).empty();
  }
  /// Fails if a filter is malformed.
  llvm::Error check() const;

  bool countsStatistics = false;
  /// Regular expressions for the flags of the passes whose remarks are wanted:
  /// of all kinds, and of each.
  std::string all, passed, missed, failed, analysis;
  /// Whether remarks become diagnostics instead.
  bool printsRemarks = false;
  /// Whether only the last remark of a name at one place is kept.
  bool keepsFinalRemarks = false;
};

struct Remark {
  /// "passed" or "missed"; a plugin's may be "failed" or "analysis".
  std::string kind;
  std::string pass, name, function;
  /// The line is 0 where the input has none.
  std::string file;
  unsigned line = 0, column = 0;
  /// Keys and values. Our passes give one, "Remark", with the message.
  std::vector<std::pair<std::string, std::string>> arguments;
};

struct Report {
  void add(Report other);

  /// The form in which it passes between processes of one release.
  std::string serialize() const;
  static llvm::Expected<Report> parse(llvm::StringRef text);

  Statistics statistics;
  std::vector<Remark> remarks;
};

} // namespace mlir::air

#endif // AIRDIALECT_REPORT_H
