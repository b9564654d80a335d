#include "AirDialect/Analysis/WordLayout.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"

namespace mlir::air {

#define GEN_PASS_DEF_PRINTWORDLAYOUT
#include "AirDialect/Transforms/Air/Passes.h.inc"

static StringRef describe(Words::Base base) {
  switch (base) {
  case Words::Base::None:
    return "";
  case Words::Base::Offset:
    return ", after a base offset";
  case Words::Base::Address:
    return ", by address";
  }
  llvm_unreachable("unknown base");
}

static void print(const WordSite &site) {
  countStatistic("accesses");
  const Words &words = *site.words;
  SmallVector<std::string> sizes;
  for (unsigned size = 1; size <= widestWordBytes; size *= 2)
    if (words.sizes & size)
      sizes.push_back(std::to_string(size));
  InFlightDiagnostic remark = emitRemark(site.access.op->getLoc());
  remark << "at " << site.low.residue << " mod " << site.low.getModulus()
         << " in words of " << llvm::join(sizes, "|") << " bytes"
         << describe(words.base);
  if (words.allFloat)
    remark << ", floats";
  if (words.isUniform)
    remark << ", uniform";
  if (words.isUnread)
    remark << ", never read";
  if (words.packing)
    remark << ", keeping " << words.packing->used << " of every "
           << words.packing->stride;
}

namespace {
struct PrintWordLayout : EntryPass<impl::PrintWordLayoutBase<PrintWordLayout>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (failed(requireResolved(*this, entry)))
      return failure();
    const auto &layout = getChildAnalysis<WordLayout, EntryOp>(entry);
    for (Operation *op : listOps(entry))
      if (const WordSite *site = layout.find(op))
        print(*site);
    markAllAnalysesPreserved();
    return success();
  }
};
} // namespace

} // namespace mlir::air
