// How passes apply their patterns, so that a flag can switch one off and a
// plugin can add its own.
#ifndef AIRDIALECT_TRANSFORMS_PATTERNS_H
#define AIRDIALECT_TRANSFORMS_PATTERNS_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::air {

/// Adds a pattern with the label that `--disable-pattern` knows it by.
template <typename Pattern, typename... Args>
void addPattern(RewritePatternSet &patterns, StringRef label, Args &&...args) {
  patterns.addWithLabel<Pattern>({label}, std::forward<Args>(args)...);
}

/// Adds patterns for `root`, the op that the pass is about to rewrite.
using PatternSource =
    std::function<void(RewritePatternSet &patterns, Operation *root)>;

/// For a plugin: has the built-in pass with this flag take more patterns. They
/// are tried before built-in patterns of the same benefit.
void registerPatterns(StringRef pass, PatternSource source);

/// The pass's `patterns` for `root`, with those of plugins and without those
/// that `--disable-pattern` names.
FrozenRewritePatternSet freezePatterns(const Pass &pass, Operation *root,
                                       RewritePatternSet &&patterns);

/// Freezes the patterns, and tries them once on each op inside `root`, inner
/// ops first. No block is merged, and ops that patterns make are not visited.
void applyPatterns(const Pass &pass, Operation *root,
                   RewritePatternSet &&patterns);

/// On a module: the labels that `--disable-pattern` has met and switched off.
constexpr StringLiteral disabledPatternsAttrName = "air.disabled_patterns";

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_PATTERNS_H
