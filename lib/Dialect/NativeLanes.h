#ifndef AIR_DIALECT_NATIVELANES_H
#define AIR_DIALECT_NATIVELANES_H

#include "llvm/ADT/StringRef.h"

namespace mlir::air {

/// On an entry whose lane numbers `--expand-builtins` has made of the device's.
constexpr llvm::StringLiteral nativeLanesAttrName = "air.native_lanes";

} // namespace mlir::air

#endif // AIR_DIALECT_NATIVELANES_H
