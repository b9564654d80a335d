// For the passes that `applyPatterns` does not suit: it fixes the order of the
// ops, lets a pattern erase only the op that it matched, and skips unreachable
// blocks.
#ifndef AIR_TRANSFORMS_UTILS_PATTERNDRIVER_H
#define AIR_TRANSFORMS_UTILS_PATTERNDRIVER_H

#include "AirDialect/Transforms/Patterns.h"

#include "mlir/Rewrite/PatternApplicator.h"

namespace mlir::air {

/// Tries the patterns of a pass on the ops that the pass hands it.
class PatternDriver {
public:
  PatternDriver(const Pass &pass, Operation *root, RewritePatternSet &&set,
                RewriterBase::Listener *listener = nullptr)
      : patterns(freezePatterns(pass, root, std::move(set))),
        applicator(patterns), rewriter(root->getContext()) {
    applicator.applyDefaultCostModel();
    rewriter.setListener(listener);
  }

  /// Applies the first pattern that matches, and says whether there was one.
  bool apply(Operation *op) {
    return succeeded(applicator.matchAndRewrite(op, rewriter));
  }

private:
  FrozenRewritePatternSet patterns;
  PatternApplicator applicator;
  PatternRewriter rewriter;
};

/// `applyPatterns`, in unreachable blocks too. SPIR-V keeps them, and a target
/// that lacks an instruction refuses it there as well.
inline void applyPatternsToAllBlocks(const Pass &pass, Operation *root,
                                     RewritePatternSet &&patterns) {
  PatternDriver driver(pass, root, std::move(patterns));
  root->walk([&](Operation *op) {
    if (op != root)
      driver.apply(op);
  });
}

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_PATTERNDRIVER_H
