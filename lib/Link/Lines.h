// Where an instruction stands in the Metal source.
#ifndef AIR_LINK_LINES_H
#define AIR_LINK_LINES_H

#include "llvm/IR/DebugInfoMetadata.h"

namespace mlir::air {

/// The innermost line outside Metal's own headers, which are inlined. Null
/// without a line table.
inline const llvm::DILocation *findOwnLine(const llvm::DILocation *position) {
  const llvm::DILocation *found = nullptr;
  for (; position; position = position->getInlinedAt()) {
    if (!position->getLine())
      continue;
    found = position;
    if (!position->getFilename().contains("/include/metal/"))
      break;
  }
  return found;
}

} // namespace mlir::air

#endif // AIR_LINK_LINES_H
