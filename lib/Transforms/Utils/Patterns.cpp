#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/Statistics.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::air {

/// Plugins fill it as they are loaded, before any compilation starts.
static llvm::StringMap<SmallVector<PatternSource, 1>> &getPluginPatterns() {
  static llvm::StringMap<SmallVector<PatternSource, 1>> sources;
  return sources;
}

void registerPatterns(StringRef pass, PatternSource source) {
  getPluginPatterns()[pass].push_back(std::move(source));
}

static void recordDisabled(Operation *root, StringRef label) {
  auto module = isa<ModuleOp>(root) ? cast<ModuleOp>(root)
                                    : root->getParentOfType<ModuleOp>();
  Builder builder(module);
  llvm::SetVector<Attribute> labels;
  if (auto known = module->getAttrOfType<ArrayAttr>(disabledPatternsAttrName))
    labels.insert_range(known);
  labels.insert(builder.getStringAttr(label));
  module->setAttr(disabledPatternsAttrName,
                  builder.getArrayAttr(labels.getArrayRef()));
}

namespace {
/// Stands in for a pattern, so that it is counted under any driver.
struct CountedPattern : RewritePattern {
  explicit CountedPattern(std::unique_ptr<RewritePattern> pattern)
      : RewritePattern(*pattern), pattern(std::move(pattern)),
        counter(getDebugLabels().empty() ? getDebugName()
                                         : getDebugLabels().front()) {
    countStatistic(counter, 0);
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (failed(pattern->matchAndRewrite(op, rewriter)))
      return failure();
    countStatistic(counter);
    return success();
  }

  std::unique_ptr<RewritePattern> pattern;
  StringRef counter;
};
} // namespace

FrozenRewritePatternSet freezePatterns(const Pass &pass, Operation *root,
                                       RewritePatternSet &&patterns) {
  RewritePatternSet all(root->getContext());
  for (const PatternSource &source :
       getPluginPatterns().lookup(pass.getArgument()))
    source(all, root);
  for (auto &pattern : patterns.getNativePatterns()) {
    assert(!pattern->getDebugLabels().empty() && "a pattern needs a label");
    all.add(std::move(pattern));
  }
  std::set<std::string> disabled = Options::of(root).disabledPatterns;
  llvm::erase_if(all.getNativePatterns(), [&](const auto &pattern) {
    for (StringRef label : pattern->getDebugLabels())
      if (disabled.contains(label.str())) {
        recordDisabled(root, label);
        return true;
      }
    return false;
  });
  if (areStatisticsOn())
    for (std::unique_ptr<RewritePattern> &pattern : all.getNativePatterns())
      pattern = std::make_unique<CountedPattern>(std::move(pattern));
  return {std::move(all)};
}

void applyPatterns(const Pass &pass, Operation *root,
                   RewritePatternSet &&patterns) {
  walkAndApplyPatterns(root, freezePatterns(pass, root, std::move(patterns)));
}

} // namespace mlir::air
