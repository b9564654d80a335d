#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Options.h"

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
  return {std::move(all)};
}

void applyPatterns(const Pass &pass, Operation *root,
                   RewritePatternSet &&patterns) {
  walkAndApplyPatterns(root, freezePatterns(pass, root, std::move(patterns)));
}

} // namespace mlir::air
