// Asks for the sizes and levels of the texture that an op uses.
#ifndef AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREQUERIES_H
#define AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREQUERIES_H

#include "Transforms/Air/Steps.h"

namespace mlir::air {

class TextureQueries {
public:
  TextureQueries(Emitter &e, Value texture)
      : e(e), texture(texture), type(cast<TextureType>(texture.getType())) {}

  Term ask(TextureVerb verb, Type result, Value level = nullptr,
           Value sampler = nullptr, Value coordinate = nullptr) const {
    return e.term<TextureOp>(result, verb, texture, sampler, coordinate,
                             nullptr, nullptr, nullptr, nullptr, level, nullptr,
                             ValueRange(), ValueRange(), nullptr, nullptr);
  }

  /// With the layers last.
  Term getSize(Value level = nullptr) const {
    return ask(TextureVerb::Size,
               withLanes(e.getI32Type(), type.getRank() + type.isArray()),
               level);
  }

  /// As floats, without the layers.
  Term getExtent(Value level = nullptr) const {
    Term size = getSize(level);
    return e.mapLanes(type.getRank(), [&](unsigned axis) { return size[axis]; })
        .toF32();
  }

  Term getLastLevel() const {
    return ask(TextureVerb::Levels, e.getI32Type()) - 1;
  }

protected:
  Emitter &e;
  Value texture;
  TextureType type;
};

/// Rewrites an op that has a sampler. It may be replaced.
LogicalResult lowerSampling(Emitter &e, const Options &options, TextureOp op);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREQUERIES_H
