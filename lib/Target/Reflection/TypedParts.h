// Makes the parts of air-c/AirReflection.h, for the compiler's reflection and
// for one that was read back from JSON.
#ifndef AIR_TARGET_REFLECTION_TYPEDPARTS_H
#define AIR_TARGET_REFLECTION_TYPEDPARTS_H

#include "air-c/AirReflection.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/StringSaver.h"

namespace mlir::air {

/// Everything that it returns lies in `memory`.
struct TypedParts {
  template <typename T>
  const T *keep(const T &value) {
    return new (memory) T(value);
  }
  const char *save(llvm::StringRef text) {
    return llvm::StringSaver(memory).save(text).data();
  }
  template <typename Range, typename Convert>
  auto listOf(const Range &items, Convert convert) {
    auto *list =
        memory.Allocate<decltype(convert(*items.begin()))>(std::size(items));
    llvm::transform(items, list, convert);
    return list;
  }

  /// `names` are the enumerators from 1 on; any other name is 0.
  template <typename Enum>
  static Enum toEnum(llvm::StringRef name,
                     std::initializer_list<llvm::StringRef> names) {
    const llvm::StringRef *found = llvm::find(names, name);
    return Enum(found == names.end() ? 0 : found - names.begin() + 1);
  }
  static AirStage toStage(llvm::StringRef name) {
    return toEnum<AirStage>(name, {"kernel", "vertex", "fragment", "object",
                                   "mesh", "tessellation_control",
                                   "tessellation_evaluation"});
  }
  static AirResourceKind toResourceKind(llvm::StringRef name) {
    return toEnum<AirResourceKind>(name,
                                   {"buffer", "threadgroup_buffer", "texture",
                                    "sampler", "color_input", "buffer_table",
                                    "address_ranges", "constant_data"});
  }
  static AirAccess toAccess(llvm::StringRef name) {
    return toEnum<AirAccess>(name, {"sample", "read", "write", "read_write"});
  }
  static AirShape toShape(llvm::StringRef name) {
    return toEnum<AirShape>(name, {"1d", "1d_array", "2d", "2d_array", "2d_ms",
                                   "2d_ms_array", "3d", "cube", "cube_array",
                                   "buffer"});
  }
  static AirComponentType toComponentType(llvm::StringRef name) {
    return toEnum<AirComponentType>(name, {"float", "int", "uint"});
  }
  static AirPortKind toPortKind(llvm::StringRef name) {
    return toEnum<AirPortKind>(
        name, {"attribute", "varying", "color", "builtin", "patch_value"});
  }

  /// An empty name would say that a resource has no gate.
  static constexpr llvm::StringLiteral unnamedGate = "(unnamed)";

  llvm::BumpPtrAllocator &memory;
};

} // namespace mlir::air

#endif // AIR_TARGET_REFLECTION_TYPEDPARTS_H
