// Asks for the sizes and levels of a texture.
#ifndef AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREQUERIES_H
#define AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREQUERIES_H

#include "AirDialect/Dialect/Emitter.h"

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

  /// The size of a level, from that of the first.
  Term shrink(Term size, Term level) const {
    return e.mapLanes(getLanes(size.getType()), [&](unsigned axis) {
      // A null texture's size stays zero.
      return axis < type.getRank()
                 ? (size[axis] >> level.min(31)).max(size[axis].min(1))
                 : size[axis];
    });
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

private:
  Emitter &e;
  Value texture;
  TextureType type;
};

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_TEXTURES_TEXTUREQUERIES_H
