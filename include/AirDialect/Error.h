// Errors outside the IR, where there is no location for an MLIR diagnostic.
#ifndef AIRDIALECT_ERROR_H
#define AIRDIALECT_ERROR_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

/// Returns the error, if there is one.
#define AIR_TRY(...)                                                           \
  do {                                                                         \
    if (llvm::Error failure = (__VA_ARGS__))                                   \
      return failure;                                                          \
  } while (false)

namespace mlir::air {

template <typename... Args>
llvm::Error makeError(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

} // namespace mlir::air

#endif // AIRDIALECT_ERROR_H
