// Vulkan binds one mip level of a storage texture at a time, so a texture whose
// levels are used needs a view of each.
#ifndef AIRDIALECT_ANALYSIS_LEVELVIEWS_H
#define AIRDIALECT_ANALYSIS_LEVELVIEWS_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// Whether it is a storage texture that can have mip levels.
bool hasLevelViews(TextureType type);

/// How many levels an entry can reach of each storage texture.
class LevelViews {
public:
  /// Of a texture that is 32,768 texels wide.
  static constexpr unsigned most = 16;

  explicit LevelViews(EntryOp entry);

  /// 1 for any other root of a handle, and where the target needs no views.
  unsigned count(Value root) const { return counts.lookup_or(root, 1u); }

private:
  DenseMap<Value, unsigned> counts;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_LEVELVIEWS_H
