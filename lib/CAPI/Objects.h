// What the files of the C API share.
#ifndef AIR_CAPI_OBJECTS_H
#define AIR_CAPI_OBJECTS_H

#include "AirDialect/Translator.h"
#include "air-c/AirOpt.h"

#include "llvm/Support/Allocator.h"

#include <atomic>

struct AirLibrary {
  std::unique_ptr<mlir::air::Translator> translator;
};
struct AirResult {
  mlir::air::Artifact artifact;
  /// Where the artifact has none; made when it is first asked for.
  mutable const AirReflection *typed = nullptr;
  mutable llvm::BumpPtrAllocator memory;
  mutable std::mutex lock;
};
struct AirCancelFlag {
  std::atomic<bool> isSet = false;
};

namespace mlir::air::capi {

/// A caller built against another release has a shorter or a longer struct.
template <typename Info>
Info readInfo(const Info *given) {
  Info info = {};
  if (given)
    std::memcpy(&info, given, std::min(given->size, sizeof(Info)));
  return info;
}

inline llvm::StringRef orEmpty(const char *text) { return text ? text : ""; }

/// Turns the outcome of `body` into a status and a result, letting no exception
/// out.
AirStatus report(AirResult **result,
                 llvm::function_ref<llvm::Expected<Artifact>()> body);

llvm::Expected<Translation> getTranslation(AirLibrary *library,
                                           const AirCompileInfo *given);

} // namespace mlir::air::capi

#endif // AIR_CAPI_OBJECTS_H
