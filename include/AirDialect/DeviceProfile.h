// What a Vulkan device can do, under Vulkan's own names; see docs/devices.md.
#ifndef AIRDIALECT_DEVICEPROFILE_H
#define AIRDIALECT_DEVICEPROFILE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <set>
#include <string>

namespace mlir::air {

/// A product of cooperative matrices of subgroup scope with a float
/// accumulator: `m` x `k` times `k` x `n`.
struct MatrixShape {
  enum Element { Half, Bfloat, Float };
  /// As "16x8x16:f16".
  static std::optional<MatrixShape> parse(llvm::StringRef text);
  std::string print() const;
  auto operator<=>(const MatrixShape &) const = default;

  unsigned m, n, k;
  Element operands;
};

struct DeviceProfile {
  using Names = std::set<std::string, std::less<>>;

  /// Reads what `--device-profile` takes: `FILE`, `FILE#PROFILE`, or the text
  /// itself, in Khronos's JSON or in the short form.
  static llvm::Expected<std::shared_ptr<const DeviceProfile>>
  load(llvm::StringRef argument);
  /// `name` chooses among the profiles of the text, if there are several.
  static llvm::Expected<DeviceProfile> fromJSON(llvm::StringRef text,
                                                llvm::StringRef name = "");
  /// The short form, one line of words in braces, which stored MLIR keeps.
  std::string print() const;

  /// Whether it has a feature ("shaderInt64"), an extension, or a property
  /// that is true or false.
  bool has(llvm::StringRef name) const { return features.contains(name); }
  /// Whether a format ("VK_FORMAT_R8G8B8_UNORM") can be a vertex attribute's.
  bool hasVertexFormat(llvm::StringRef format) const {
    return vertexFormats.contains(format);
  }
  /// Whether an attribute can step once in several instances.
  bool hasInstanceDivisors() const {
    return has("vertexAttributeInstanceRateDivisor");
  }
  /// Whether a compute pipeline can have subgroups of this size.
  bool allowsSubgroupSize(unsigned lanes) const;

  /// The x of Vulkan 1.x.
  unsigned minorVersion = 1;
  Names features;
  /// The formats of attributes, and of storage images or texel buffers.
  Names vertexFormats, storageFormats;
  std::set<MatrixShape> matrixShapes;

#define AIR_DEVICE_LIMIT(structure, name, least) uint32_t name = least;
#include "AirDialect/DeviceLimits.def"
#undef AIR_DEVICE_LIMIT
};

} // namespace mlir::air

#endif // AIRDIALECT_DEVICEPROFILE_H
