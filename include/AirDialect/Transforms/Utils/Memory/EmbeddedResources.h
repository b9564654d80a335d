// The arguments that stand for the textures and samplers in argument buffers.
#ifndef AIRDIALECT_TRANSFORMS_UTILS_MEMORY_EMBEDDEDRESOURCES_H
#define AIRDIALECT_TRANSFORMS_UTILS_MEMORY_EMBEDDEDRESOURCES_H

#include "AirDialect/Dialect/Interface.h"

#include <map>

namespace mlir::air {

class EmbeddedResources {
public:
  static constexpr int64_t handleBytes = 8;

  /// One handle of an argument, which may be an array of them.
  struct Element {
    Value argument;
    int64_t index;
  };

  /// Gives the entry an argument for each handle, or array of handles, that its
  /// buffers declare. Fails with an error if they are too many.
  static FailureOr<EmbeddedResources> declare(EntryOp entry);

  /// The handle at a byte of a buffer.
  std::optional<Element> find(BlockArgument buffer, int64_t offset) const;
  /// The argument that holds all handles of a type, which is added if need be.
  Value getHeap(Type type);

private:
  explicit EmbeddedResources(EntryOp entry) : entry(entry) {}

  EntryOp entry;
  /// By the number of the buffer's argument, and the offset in it.
  std::map<std::pair<unsigned, int64_t>, Value> arguments;
  DenseMap<Type, Value> heaps;
};

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_UTILS_MEMORY_EMBEDDEDRESOURCES_H
