// Inlining of the small functions through which translators reach their
// buffers.
#ifndef AIRDIALECT_TRANSFORMS_SPIRV_INLINEHELPERS_H
#define AIRDIALECT_TRANSFORMS_SPIRV_INLINEHELPERS_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::air {

/// The functions of a spirv.module that are short, have no loop, and only
/// compute, load and store.
class Helpers {
public:
  explicit Helpers(Operation *module) : symbols(module) {}

  bool isHelper(Operation *function) { return measure(function).has_value(); }
  /// The function of a call, if it is a helper.
  Operation *getCallee(Operation *call);
  /// One for an access of a buffer, and the helper's for a call.
  unsigned countAccesses(Operation *op);

  void noteInlined(Operation *function) { inlined.insert(function); }
  bool wasInlined(Operation *function) const {
    return inlined.contains(function);
  }

private:
  /// Of all paths, as if they shared nothing once they have parted.
  struct Size {
    unsigned ops = 0, accesses = 0;
  };

  std::optional<Size> measure(Operation *function, unsigned depth = 0);
  bool addPaths(Block &block, Size &size, unsigned depth);

  SymbolTable symbols;
  DenseMap<Operation *, std::optional<Size>> sizes;
  DenseSet<Operation *> inlined;
};

/// Adds `inline-helper`, which refers to `helpers`.
void populateInlineHelperPatterns(RewritePatternSet &patterns,
                                  Helpers &helpers);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_SPIRV_INLINEHELPERS_H
