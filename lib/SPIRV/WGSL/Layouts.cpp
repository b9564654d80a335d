#include "SPIRV/WGSL/Layouts.h"

namespace mlir::air {

/// Past every limit, and far from overflowing.
constexpr uint64_t hugeSize = uint64_t(1) << 31;

std::optional<WGSLLayout> WGSLLayouts::get(Type type) {
  if (auto found = known.find(type); found != known.end())
    return found->second;
  std::optional<WGSLLayout> layout = compute(type);
  if (layout)
    layout->size = std::min(layout->size, hugeSize);
  return known[type] = layout;
}

std::optional<WGSLLayout> WGSLLayouts::compute(Type type) {
  if (auto members = dyn_cast<spirv::StructType>(type))
    return computeStruct(members);
  auto composite = dyn_cast<spirv::CompositeType>(type);
  if (!composite) {
    uint64_t bytes = type.isF16() ? 2 : 4;
    return WGSLLayout{bytes, bytes};
  }
  std::optional<WGSLLayout> part = get(composite.getElementType(0));
  if (!part)
    return std::nullopt;
  uint64_t count = std::max(countParts(module, composite), 1u);
  if (isa<VectorType>(type))
    return WGSLLayout{count * part->size,
                      llvm::PowerOf2Ceil(count * part->size)};
  uint64_t stride = llvm::alignTo(part->size, part->alignment);
  if (unsigned given = getArrayStride(type); given && given != stride)
    return std::nullopt;
  return WGSLLayout{count * stride, part->alignment};
}

std::optional<WGSLLayout> WGSLLayouts::computeStruct(spirv::StructType type) {
  uint64_t end = 0, alignment = 1;
  for (auto [index, member] : llvm::enumerate(type.getElementTypes())) {
    std::optional<WGSLLayout> part = get(member);
    if (!part)
      return std::nullopt;
    uint64_t offset = type.hasOffset() ? type.getMemberOffset(index)
                                       : llvm::alignTo(end, part->alignment);
    // What pads the start is made of words.
    if (offset < end || offset % part->alignment || (!index && offset % 4))
      return std::nullopt;
    end = offset + part->size;
    alignment = std::max<uint64_t>(
        {alignment, part->alignment, !index && offset ? 4u : 1u});
  }
  return WGSLLayout{llvm::alignTo(end, alignment), alignment};
}

} // namespace mlir::air
