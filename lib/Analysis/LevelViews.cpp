// A texture needs a view of each level up to the last that an op can reach:
//
//   air.texture write %a ... level %two      %a needs 3 views
//   air.texture write %b ... level %unknown  %b needs all 16
#include "AirDialect/Analysis/LevelViews.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Options.h"

namespace mlir::air {

bool hasLevelViews(TextureType type) {
  return type.isStorage() && !type.isMultisampled() &&
         type.getShape() != Shape::Buffer;
}

static unsigned countLevelsReached(TextureOp op) {
  if (op.getVerb() == TextureVerb::Levels)
    return LevelViews::most;
  // The size of any level follows from that of the first.
  if (!op.getLevel() || op.getVerb() == TextureVerb::Size)
    return 1;
  uint64_t level = matchInteger(op.getLevel()).value_or(LevelViews::most);
  return level < LevelViews::most ? level + 1 : LevelViews::most;
}

LevelViews::LevelViews(EntryOp entry) {
  if (Options::of(entry).has(Capability::MetalTextures))
    return;
  entry.walk([&](TextureOp op) {
    Value root = splitResolved(op.getTexture()).first;
    if (root && hasLevelViews(op.getTexture().getType()))
      counts[root] = std::max(counts[root], countLevelsReached(op));
  });
}

} // namespace mlir::air
