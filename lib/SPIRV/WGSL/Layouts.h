// The sizes and alignments that WGSL gives SPIR-V's types.
#ifndef AIR_SPIRV_WGSL_LAYOUTS_H
#define AIR_SPIRV_WGSL_LAYOUTS_H

#include "SPIRV/Queries.h"

namespace mlir::air {

struct WGSLLayout {
  /// A runtime array counts as one element.
  uint64_t size, alignment;
};

class WGSLLayouts {
public:
  explicit WGSLLayouts(spirv::ModuleOp module) : module(module) {}
  /// None if the type has offsets or strides that no padding of members gives.
  std::optional<WGSLLayout> get(Type type);

private:
  std::optional<WGSLLayout> compute(Type type);
  std::optional<WGSLLayout> computeStruct(spirv::StructType type);

  spirv::ModuleOp module;
  DenseMap<Type, std::optional<WGSLLayout>> known;
};

} // namespace mlir::air

#endif // AIR_SPIRV_WGSL_LAYOUTS_H
