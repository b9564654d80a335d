// Builds the one access that takes the place of a run.
#ifndef AIRDIALECT_TRANSFORMS_SPIRV_WIDEACCESS_H
#define AIRDIALECT_TRANSFORMS_SPIRV_WIDEACCESS_H

#include "AirDialect/Analysis/SPIRV/AccessRuns.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::air {

/// SPIR-V cannot cast a pointer, so an access of another type goes through a
/// second variable on the same binding: a view.
class BufferViews {
public:
  explicit BufferViews(Operation *module);

  /// The variable that shows the binding of `variable` as a runtime array of
  /// `element`. It is added to the module if there is none.
  Operation *get(Operation *variable, Type element);
  const SymbolTable &getSymbols() const { return symbols; }

private:
  SymbolTable symbols;
  /// By set, binding and type.
  DenseMap<std::tuple<Attribute, Attribute, Type>, Operation *> known;
};

// Each of these replaces all accesses of a run, which has at most four words,
// at the place of its first load or its last store.

/// With a word or a vector of words, which must be aligned.
void replaceWithAlignedAccess(RewriterBase &rewriter, const AccessRun &run,
                              BufferViews &views);
/// With the same where the address turns out to be aligned, and otherwise with
/// an access for each lane.
void replaceWithTestedAccess(RewriterBase &rewriter, const AccessRun &run,
                             BufferViews &views);
/// With a packed vector of MSL.
void replaceWithPackedAccess(RewriterBase &rewriter, const AccessRun &run);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_SPIRV_WIDEACCESS_H
