// Import gives up from deep inside its walks, so a refusal is an exception. It
// never leaves this library, and never passes through LLVM's own code.
#ifndef AIR_IMPORT_REFUSAL_H
#define AIR_IMPORT_REFUSAL_H

#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace mlir::air {

using ConstantNames = std::set<std::string>;

struct Refusal {
  std::string message;
  /// Open function constants whose values may remove the cause.
  ConstantNames constants;
};

template <typename... Args>
[[noreturn]] void refuse(const char *format, Args &&...args) {
  throw Refusal{llvm::formatv(format, std::forward<Args>(args)...).str(), {}};
}

} // namespace mlir::air

#endif // AIR_IMPORT_REFUSAL_H
