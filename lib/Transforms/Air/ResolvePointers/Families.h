// The families of patterns of `--resolve-pointers`, a file each.
#ifndef AIR_TRANSFORMS_AIR_RESOLVEPOINTERS_FAMILIES_H
#define AIR_TRANSFORMS_AIR_RESOLVEPOINTERS_FAMILIES_H

#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"
#include "AirDialect/Transforms/Utils/Memory/PointerConverter.h"

namespace mlir::air::pointers {

template <typename Op>
struct PointerPattern : OpConversionPattern<Op> {
  using Base = PointerPattern;
  /// It has each pointer operand's selector and offset.
  using Adaptor = typename OpConversionPattern<Op>::OneToNOpAdaptor;

  PointerPattern(MLIRContext *context, PointerConverter &converter)
      : OpConversionPattern<Op>(converter, context), converter(converter) {}

  PointerConverter &converter;
};

void populateOffsetPatterns(RewritePatternSet &, PointerConverter &);
void populateMergePatterns(RewritePatternSet &, PointerConverter &);
void populateAccessPatterns(RewritePatternSet &, PointerConverter &);
void populateBytePatterns(RewritePatternSet &, PointerConverter &);
void populateHandlePatterns(RewritePatternSet &, PointerConverter &);
void populateComparisonPatterns(RewritePatternSet &, PointerConverter &);
void populateBoundsPatterns(RewritePatternSet &, PointerConverter &);

/// These refuse, before anything is changed, what no pattern could do right.
LogicalResult checkAccess(const MemoryAccess &, const PointerConverter &);
LogicalResult checkHandles(TextureOp, const PointerConverter &);
LogicalResult checkComparison(CompareOp, const PointerConverter &);

/// A pointer's 8 bytes as two words. They are its device address in the buffers
/// for which `isAddress` holds.
Term toWords(const PointerParts &pointer, PointerConverter &converter,
             function_ref<bool(unsigned root)> isAddress);

/// Lavapipe loads from an address that all threads share even if none is
/// active. It does not if, as far as it can tell, each thread has its own. This
/// gives each an offset of its own, for a load that is not to happen.
Term getUnsharedOffset(Emitter &e);
/// A select, in a form that no driver folds in a branch on `condition`.
Term blend(Term condition, Term ifTrue, Term ifFalse);

} // namespace mlir::air::pointers

#endif // AIR_TRANSFORMS_AIR_RESOLVEPOINTERS_FAMILIES_H
