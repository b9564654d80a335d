// Fat files, metallibs and bitcode wrappers, up to where LLVM takes over.
#include "Container/Metallib.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::air;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef bytes = toStringRef(ArrayRef(data, size));
  auto checkInside = [&](StringRef part) {
    if (!part.empty() &&
        (part.begin() < bytes.begin() || part.end() > bytes.end()))
      __builtin_trap();
  };
  auto unwrap = [&](StringRef module) {
    checkInside(expectedToOptional(unwrapBitcode(module)).value_or(""));
  };
  unwrap(bytes);
  if (expectedToOptional(identifyInput(bytes)) != InputKind::Metallib)
    return 0;
  for (const Entry &entry :
       expectedToOptional(readMetallib(bytes)).value_or(std::vector<Entry>())) {
    checkInside(entry.module);
    checkInside(entry.hash);
    unwrap(entry.module);
  }
  return 0;
}
