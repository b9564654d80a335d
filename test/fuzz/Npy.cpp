// .npy files, as buffers and as textures.
#include "Run/Settings.h"

using namespace llvm;
using namespace mlir::air;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::optional<Array> array =
      expectedToOptional(Array::fromNpy(toStringRef(ArrayRef(data, size))));
  if (!array)
    return 0;
  array->toText();
  std::optional<Array> again =
      expectedToOptional(Array::fromNpy(array->toNpy()));
  if (!again || again->bytes != array->bytes)
    __builtin_trap();
  for (StringRef shape : {"shape=1d_array", "shape=2d", "shape=2d_ms",
                          "shape=3d", "shape=cube"}) {
    Storage storage;
    if (!errorToBool(addTexture(storage, "0", shape, array)))
      consumeError(storage.textures["0"].toPng().takeError());
  }
  return 0;
}
