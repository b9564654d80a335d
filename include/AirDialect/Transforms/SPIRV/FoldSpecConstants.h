// The patterns of --fold-spec-constants.
#ifndef AIRDIALECT_TRANSFORMS_SPIRV_FOLDSPECCONSTANTS_H
#define AIRDIALECT_TRANSFORMS_SPIRV_FOLDSPECCONSTANTS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::air {

/// The specialization constants of a spirv.module that have become ordinary.
class FixedConstants {
public:
  explicit FixedConstants(Operation *module);

  /// Replaces `constant` by an ordinary one. Its symbol stays, for its name and
  /// for the array types that refer to it.
  void fix(RewriterBase &rewriter, Operation *constant, TypedAttr value);
  /// Notes an ordinary constant whose value no attribute can hold.
  void addOrdinary(Operation *constant);

  bool empty() const { return values.empty(); }
  /// The value that a symbol has been fixed at, or null.
  TypedAttr lookup(Attribute symbol) const { return values.lookup(symbol); }
  /// Whether no specialization can change the constant with this symbol.
  bool isOrdinary(Attribute symbol) const { return ordinary.contains(symbol); }

private:
  DenseMap<Attribute, TypedAttr> values;
  DenseSet<Attribute> ordinary;
};

/// Adds `spec-operation`, `spec-composite` and `fixed-arguments`. They must see
/// a constant after those that it uses.
void populateFoldSpecConstantsPatterns(RewritePatternSet &patterns,
                                       FixedConstants &fixed);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_SPIRV_FOLDSPECCONSTANTS_H
