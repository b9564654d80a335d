// Writes of an imageblock's slice to a texture, as loops.
#ifndef AIR_LINK_SLICES_H
#define AIR_LINK_SLICES_H

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace mlir::air::link {

llvm::Error lowerSliceWrites(llvm::Function &entry);

} // namespace mlir::air::link

#endif // AIR_LINK_SLICES_H
