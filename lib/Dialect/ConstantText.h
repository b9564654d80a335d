#ifndef AIR_DIALECT_CONSTANTTEXT_H
#define AIR_DIALECT_CONSTANTTEXT_H

#include "llvm/ADT/StringSwitch.h"

namespace mlir::air {

/// Whether two values of --constant agree, as `true` and `1` do.
inline bool isSameConstant(llvm::StringRef first, llvm::StringRef second) {
  auto asNumber = [](llvm::StringRef text) {
    return llvm::StringSwitch<llvm::StringRef>(text)
        .Case("true", "1")
        .Case("false", "0")
        .Default(text);
  };
  return asNumber(first) == asNumber(second);
}

} // namespace mlir::air

#endif // AIR_DIALECT_CONSTANTTEXT_H
