// Reflection files, as air-run reads them.
#include "Run/Vulkan/Reflection.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  consumeError(
      mlir::air::vulkan::Reflection::parse(toStringRef(ArrayRef(data, size)))
          .takeError());
  return 0;
}
