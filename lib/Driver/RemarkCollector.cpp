#include "Driver/RemarkCollector.h"

#include "mlir/IR/Remarks.h"

#include <set>

namespace mlir::air {

using EngineRemark = remark::detail::Remark;

static StringRef getKind(const EngineRemark &remark) {
  switch (remark.getRemarkType()) {
  case llvm::remarks::Type::Passed:
    return "passed";
  case llvm::remarks::Type::Missed:
    return "missed";
  case llvm::remarks::Type::Failure:
    return "failed";
  default:
    return "analysis";
  }
}

static Remark toData(const EngineRemark &remark) {
  Remark data{getKind(remark).str(), remark.getCombinedCategoryName().str(),
              remark.getRemarkName().str(), remark.getFunction().str()};
  if (auto at = remark.getLocation()->findInstanceOf<FileLineColLoc>();
      at && at.getLine()) {
    data.file = at.getFilename().str();
    data.line = at.getLine();
    data.column = at.getColumn();
  }
  for (const EngineRemark::Arg &argument : remark.getArgs())
    data.arguments.emplace_back(argument.key, argument.val);
  return data;
}

namespace {
struct Collected {
  Remark data;
  Location loc;
  /// As mlir-opt prints it, if it is to be printed.
  std::string text;
};

/// Copies each remark, whose names do not outlive the pass.
struct Streamer : remark::detail::MLIRRemarkStreamerBase {
  Streamer(std::vector<Collected> &collected, bool prints)
      : collected(collected), prints(prints) {}

  void streamOptimizationRemark(const EngineRemark &remark) override {
    collected.push_back(
        {toData(remark), remark.getLocation(), prints ? remark.getMsg() : ""});
  }

  std::vector<Collected> &collected;
  bool prints;
};
} // namespace

/// MLIR's own policy would take all remarks without a line for one, and gives
/// the rest in the order of their hashes.
static void keepFinal(std::vector<Collected> &collected) {
  std::set<std::tuple<const void *, std::string, std::string, std::string>>
      seen;
  std::ranges::reverse(collected);
  llvm::erase_if(collected, [&](const Collected &each) {
    const Remark &data = each.data;
    bool isPlacedByWords = !data.line && !data.arguments.empty();
    return !seen.emplace(each.loc.getAsOpaquePointer(), data.pass, data.name,
                         isPlacedByWords ? data.arguments[0].second : "")
                .second;
  });
  std::ranges::reverse(collected);
}

llvm::Error ReportOptions::check() const {
  for (const std::string *filter : {&all, &passed, &missed, &failed, &analysis})
    if (std::string fault;
        !filter->empty() && !llvm::Regex(*filter).isValid(fault))
      return llvm::createStringError("the remarks filter '" + *filter +
                                     "' is no regular expression: " + fault);
  return llvm::Error::success();
}

LogicalResult collectRemarks(MLIRContext &context, const ReportOptions &options,
                             std::vector<Remark> &remarks,
                             function_ref<LogicalResult()> body) {
  if (!options.wantsRemarks())
    return body();
  if (llvm::Error error = options.check())
    return emitError(UnknownLoc::get(&context), toString(std::move(error)));
  std::vector<Collected> collected;
  if (failed(remark::enableOptimizationRemarks(
          context, std::make_unique<Streamer>(collected, options.printsRemarks),
          std::make_unique<remark::RemarkEmittingPolicyAll>(),
          {options.all, options.passed, options.missed, options.analysis,
           options.failed})))
    return failure();
  LogicalResult result = body();
  context.setRemarkEngine(nullptr);

  if (options.keepsFinalRemarks)
    keepFinal(collected);
  for (Collected &each : collected)
    if (options.printsRemarks)
      emitRemark(each.loc, each.text);
    else
      remarks.push_back(std::move(each.data));
  return result;
}

} // namespace mlir::air
