// The patterns of the passes on pointers, handles and memory. MemoryPasses.td
// lists their labels. What they are given must outlive them.
#ifndef AIRDIALECT_TRANSFORMS_AIR_MEMORYPATTERNS_H
#define AIRDIALECT_TRANSFORMS_AIR_MEMORYPATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::air {

class BufferTable;
class EmbeddedResources;
class PointerAnalysis;
class PointerConverter;
class WordLayout;

void populateAliasRawWordsPatterns(RewritePatternSet &patterns,
                                   const WordLayout &layout,
                                   BufferTable &table);

void populateGuardBoundsPatterns(RewritePatternSet &patterns);

void populateLiftEmbeddedResourcesPatterns(RewritePatternSet &patterns,
                                           const PointerAnalysis &analysis,
                                           EmbeddedResources &resources);

void populateLowerPrivateAtomicsPatterns(RewritePatternSet &patterns,
                                         const PointerAnalysis &analysis);

void populateNeutralizeNullChainsPatterns(RewritePatternSet &patterns,
                                          const PointerAnalysis &analysis);

/// It matches the `air.entry` itself.
void populateNullUnboundBuffersPatterns(RewritePatternSet &patterns);

void populateUseDeclaredTypesPatterns(RewritePatternSet &patterns,
                                      const WordLayout &layout);

/// For a dialect conversion without rollback.
void populateResolvePointersPatterns(RewritePatternSet &patterns,
                                     PointerConverter &converter);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_AIR_MEMORYPATTERNS_H
