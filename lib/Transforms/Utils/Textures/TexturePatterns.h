// What the patterns of --lower-textures share. Each keeps its op, if it can, so
// that the next can work on it too.
#ifndef AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREPATTERNS_H
#define AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREPATTERNS_H

#include "AirDialect/Analysis/LevelViews.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/Patterns.h"
#include "Transforms/Utils/Textures/TextureQueries.h"

namespace mlir::air {

struct TextureContext {
  const Options &options;
  const LevelViews &views;

  bool hasMetalTextures() const {
    return options.has(Capability::MetalTextures);
  }
  unsigned countViews(TextureOp op) const {
    return views.count(splitResolved(op.getTexture()).first);
  }
};

struct TexturePattern : OpRewritePattern<TextureOp> {
  TexturePattern(MLIRContext *context, TextureContext textures)
      : OpRewritePattern(context), textures(textures) {}
  TextureContext textures;
};

template <typename Pattern>
void addTexturePattern(RewritePatternSet &patterns, StringRef label,
                       TextureContext textures) {
  addPattern<Pattern>(patterns, label, patterns.getContext(), textures);
}

//===-- Sampling.cpp ------------------------------------------------------===//

void populateSamplingPatterns(RewritePatternSet &patterns,
                              TextureContext textures);

/// The state of the op's sampler, if that is constexpr.
SamplerStateAttr getSamplerState(TextureOp op);
/// How many samplers of a bound array `--pixel-sampler` names.
unsigned countPixelSamplers(Value root, const Options &options);
bool takesPixels(TextureOp op, const Options &options);
/// Whether the op's coordinate is in pixels, and has yet to be divided.
bool isInPixels(TextureOp op, const Options &options);
/// Gives the op the normalized coordinate of these texels. An open offset
/// becomes part of it.
void sampleAtTexels(TextureOp op, Term texels, Term extent);

/// Has all users of the op's result, other than the ops that `adjust` makes
/// after it, take the adjusted value.
void adjustResult(PatternRewriter &rewriter, TextureOp op,
                  function_ref<Value(Term result)> adjust);

//===-- Offsets.cpp -------------------------------------------------------===//

void populateOffsetPatterns(RewritePatternSet &patterns,
                            TextureContext textures);

/// How many axes of the op's offset are not a constant that Vulkan allows.
unsigned countOpenAxes(TextureOp op);

/// Gives the op the gradients that it would take by itself.
void takeGradients(Emitter &e, TextureOp op);

//===-- Borders.cpp -------------------------------------------------------===//

void populateBorderPatterns(RewritePatternSet &patterns,
                            TextureContext textures);

/// Whether the op's sampler is constexpr, and gives a colour outside.
bool hasBorder(TextureOp op);

//===-- Levels.cpp --------------------------------------------------------===//

void populateStorageLevelPatterns(RewritePatternSet &patterns,
                                  TextureContext textures);

//===-- Bounds.cpp --------------------------------------------------------===//

void populateHandleGuardPatterns(RewritePatternSet &patterns,
                                 TextureContext textures);
void populateTexelBoundsPatterns(RewritePatternSet &patterns,
                                 TextureContext textures);

/// Whether `--guard-bounds` has run, and left the textures to this pass.
bool needsTextureGuards(EntryOp entry);
/// Zeros. Under guards, an alpha that the format lacks is 1, as it is in Metal.
Term getTexelOutside(Emitter &e, TextureOp op, TextureContext textures);
/// Moves a read, write or atomic into an if. Otherwise it gives what Metal
/// gives outside a texture.
void accessOnlyIf(PatternRewriter &rewriter, TextureOp op, Term condition,
                  TextureContext textures);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREPATTERNS_H
