#include "AirDialect/Analysis/LevelViews.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"

namespace mlir::air {

#define GEN_PASS_DEF_PRINTLEVELVIEWS
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
struct PrintLevelViews : EntryPass<impl::PrintLevelViewsBase<PrintLevelViews>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    const auto &views = getChildAnalysis<LevelViews, EntryOp>(entry);
    for (BlockArgument argument : entry.getArguments())
      if (isa<TextureType>(argument.getType())) {
        countStatistic("textures");
        emitRemark(argument.getLoc(), "views: ") << views.count(argument);
      }
    markAllAnalysesPreserved();
    return success();
  }
};
} // namespace

} // namespace mlir::air
