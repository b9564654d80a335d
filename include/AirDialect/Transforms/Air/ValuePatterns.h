// The patterns of the passes on numbers, matrices and textures. ValuePasses.td
// lists their labels.
#ifndef AIRDIALECT_TRANSFORMS_AIR_VALUEPATTERNS_H
#define AIRDIALECT_TRANSFORMS_AIR_VALUEPATTERNS_H

#include "AirDialect/Options.h"

#include "mlir/Transforms/DialectConversion.h"

namespace mlir::air {

class LevelViews;

void populateExpandMathPatterns(RewritePatternSet &patterns,
                                const Options &options);

/// Products share their shuffles, so the set is good for one walk of one
/// structured entry.
void populateExpandMatricesPatterns(RewritePatternSet &patterns);

/// Of each thread, in the threadgroup memory that `--stage-tiles` adds.
constexpr unsigned tileScratchBytes = 48;
/// `scratch` is that memory.
void populateStageTilesPatterns(RewritePatternSet &patterns, Value scratch);

/// An op may need several of these. Each is to be tried on it once, in the
/// order of the set. They refer to `options` and `views`.
void populateLowerTexturesPatterns(RewritePatternSet &patterns,
                                   const Options &options,
                                   const LevelViews &views);

/// For the `narrowings` to half that are extended again. The pattern refers to
/// the set.
void populateKeepRoundTripsPatterns(RewritePatternSet &patterns,
                                    const DenseSet<Operation *> &narrowings);

//===-- The steps of --legalize-types -------------------------------------===//

/// Says what stands for a scalar. A vector becomes a vector of each such part.
class NumberConverter : public TypeConverter {
public:
  /// Gives the parts of a scalar type: just that type if it is legal.
  using Rule = std::function<SmallVector<Type, 2>(Type scalar)>;
  explicit NumberConverter(Rule rule);
};

/// Keeps a bfloat, and a half where the target has none, as an i16.
struct SoftFloatConverter : NumberConverter {
  explicit SoftFloatConverter(const Options &options);
};

/// Keeps an integer of a width that the target lacks in the next power of two
/// of at least 32 bits, whose other bits are zero.
struct WideningConverter : NumberConverter {
  explicit WideningConverter(const Options &options);
};

/// Keeps an integer of `bits` as two halves, the low one first.
struct SplittingConverter : NumberConverter {
  explicit SplittingConverter(unsigned bits);
};

/// Constants, vectors, selects, ifs and loops, which any converter needs.
void populateRetypingPatterns(RewritePatternSet &patterns,
                              const NumberConverter &converter);

void populateSoftFloatPatterns(RewritePatternSet &patterns,
                               const SoftFloatConverter &converter);
void populateWideningPatterns(RewritePatternSet &patterns,
                              const WideningConverter &converter);
void populateSplittingPatterns(RewritePatternSet &patterns,
                               const SplittingConverter &converter);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_AIR_VALUEPATTERNS_H
