// Each kind of resource has a range of bindings, in which a slot is an offset:
// buffer 3 is binding 3, and texture 3 is binding 35. What has no slot, or one
// outside its range, follows the last range.
#include "Conversion/Module/Bindings.h"

namespace mlir::air {

namespace {
struct Range {
  ResourceKind kind;
  /// In `--binding-base`.
  StringLiteral key;
  unsigned base, size;
};
} // namespace

constexpr std::array<Range, 4> defaultRanges = {
    {{ResourceKind::Buffer, "buffer", 0, 32},
     {ResourceKind::Texture, "texture", 32, 128},
     {ResourceKind::Sampler, "sampler", 160, 32},
     {ResourceKind::ColorInput, "color", 192, 8}}};

constexpr unsigned lastMetalBufferSlot = 30;

static bool fitsIn(const Resource &resource, const Range &range) {
  bool isBoundSampler =
      resource.kind == ResourceKind::Sampler && !resource.state;
  return resource.slot &&
         *resource.slot < (isBoundSampler ? bindableSamplers : range.size);
}

/// The stages of one pipeline have different sets.
static unsigned getDefaultSet(Stage stage) {
  return stage == Stage::Object || stage == Stage::Control
             ? 2
             : stage == Stage::Fragment;
}

LogicalResult assignBindings(ModuleBuilder &module,
                             const DenseSet<unsigned> &displaced) {
  const Options &options = module.options;
  std::array ranges = defaultRanges;
  unsigned overflow = 0, freeBufferSlot = lastMetalBufferSlot;
  for (Range &range : ranges) {
    auto moved = options.bindingBases.find(range.key.str());
    if (moved != options.bindingBases.end())
      range.base = moved->second;
    overflow = std::max(overflow, range.base + range.size);
  }
  unsigned set =
      options.descriptorSet.value_or(getDefaultSet(module.entry.getStage()));
  std::map<unsigned, ResourceKind> kindAt;
  for (auto [index, resource] : llvm::enumerate(module.reflection.resources)) {
    if (resource.kind == ResourceKind::ThreadgroupBuffer ||
        resource.declared.getAbsent())
      continue;
    auto *range = std::ranges::find(ranges, resource.kind, &Range::kind);
    bool isTable = range == ranges.end();
    unsigned binding =
        !isTable && !displaced.contains(index) && fitsIn(resource, *range)
            ? range->base + *resource.slot
            : overflow++;
    resource.set = set;
    resource.binding = binding;
    ResourceKind other =
        kindAt.try_emplace(binding, resource.kind).first->second;
    if (other != resource.kind)
      return emitError(module.entry.getLoc(), "--binding-base puts a ")
             << stringifyResourceKind(other) << " and a "
             << stringifyResourceKind(resource.kind) << " on binding "
             << binding;
    // In Metal the tables are buffers like any other.
    if (isTable && options.has(Capability::MetalInterface)) {
      while (kindAt.contains(ranges[0].base + freeBufferSlot) &&
             freeBufferSlot > 0)
        --freeBufferSlot;
      resource.slot = freeBufferSlot--;
    }
  }
  return success();
}

} // namespace mlir::air
