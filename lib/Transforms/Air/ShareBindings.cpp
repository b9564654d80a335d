// With four storage buffers, and a constant struct %k:
//
//   %a, %b, %c, %d, %e, %k   ==>   %a, %b                each its own
//                                  %c, %d, %e            one, shared
//                                  the buffer table      one
//                                  %k                    a uniform buffer
#include "AirDialect/Analysis/WordLayout.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"

namespace mlir::air {

#define GEN_PASS_DEF_SHAREBINDINGS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static bool isWritten(const WordLayout::Root &root) {
  return llvm::any_of(root.sites, [](const WordSite &site) {
    return site.access.writes() || isa<AtomicOp>(site.access.op);
  });
}

/// An array of one at the end of a struct stands for one of any length.
static bool isOpenEnded(ArrayRef<MemberAttr> members) {
  return !members.empty() && (members.back().getCount() == 1 ||
                              isOpenEnded(members.back().getMembers()));
}

/// The bytes within which all accesses lie, if that is known.
static std::optional<int64_t> findExtent(EntryOp entry, Value buffer,
                                         const WordLayout::Root &root) {
  LayoutAttr layout = getLayout(buffer);
  int64_t extent = layout.getSize().value_or(0);
  // A guard lets an index run to the length that the host gives.
  bool staysInType = extent && !isOpenEnded(layout.getMembers()) &&
                     !entry.has(Guarantee::GuardedMemory);
  for (const WordSite &site : root.sites) {
    Value offset = splitResolved(site.access.getPointer()).second;
    std::optional<int64_t> start = offset ? matchInteger(offset) : 0;
    if (start ? *start < 0 : !staysInType)
      return std::nullopt;
    extent = std::max(extent, start.value_or(0) + site.countBytes());
  }
  return extent;
}

namespace {
/// For one stage.
struct Limits {
  uint64_t storageBuffers = UINT32_MAX, uniformBuffers = 0;
  int64_t uniformBytes = 0;
};
} // namespace

static Limits getLimits(const Options &options) {
  using enum WebGPULimit;
  if (const DeviceProfile *device = options.getDevice())
    return {device->maxPerStageDescriptorStorageBuffers,
            device->maxPerStageDescriptorUniformBuffers,
            int64_t(device->maxUniformBufferRange)};
  if (options.has(Capability::VulkanInterface))
    return {};
  // Push constants may take a uniform buffer.
  return {options.getLimit(maxStorageBuffersPerShaderStage),
          std::max(options.getLimit(maxUniformBuffersPerShaderStage), 1u) - 1,
          options.getLimit(maxUniformBufferBindingSize)};
}

/// Whether --spill-workgroup-memory may take a storage buffer.
static bool maySpill(EntryOp entry, const Options &options) {
  if (!options.wgsl)
    return false;
  constexpr unsigned granule = 16;
  auto [x, y, z] = options.groupSize.value_or(std::array{1u, 1u, 1u});
  // With the scratch of SIMD-groups, and the words for votes and broadcasts.
  uint64_t bytes = getStaticThreadgroupBytes(entry, granule) +
                   uint64_t(4) * x * y * z + 3 * uint64_t(granule);
  for (unsigned length : llvm::make_second_range(options.threadgroupMemory))
    bytes += length + granule;
  return bytes > options.maxThreadgroupMemory;
}

namespace {
struct ShareBindings : EntryPass<impl::ShareBindingsBase<ShareBindings>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    Options options = Options::of(entry);
    Limits limits = getLimits(options);
    // Beside the arguments there may come the buffer table, and a spill.
    if (!options.has(Capability::Descriptors) ||
        (options.sharedBuffers.empty() &&
         entry.getNumArguments() + 1 < limits.storageBuffers))
      return success();
    if (failed(requireResolved(*this, entry)))
      return failure();
    const auto &layout = getChildAnalysis<WordLayout, EntryOp>(entry);

    // Metal's buffers that have a storage buffer to themselves.
    SmallVector<std::pair<BlockArgument, const WordLayout::Root *>> own;
    uint64_t others = maySpill(entry, options), uniform = 0;
    bool hasTable = layout.readsTable(), hasShared = false;
    auto mark = [](BlockArgument buffer, BufferUse use) {
      setUsage(buffer, getUsage(buffer).with(use));
    };
    auto share = [&](BlockArgument buffer) {
      mark(buffer, BufferUse::Shared);
      hasShared = hasTable = true;
    };
    for (BlockArgument argument : entry.getArguments()) {
      const auto *found = layout.getRoots().find(argument);
      if (found == layout.getRoots().end())
        continue;
      const Words &words = found->second.words;
      auto buffer = getRole<BufferAttr>(argument);
      auto table = getRole<TableRoleAttr>(argument);
      if (!words.isBuffer() || words.base == Words::Base::Address)
        continue;
      if (table && table.getTable() == Table::Buffers)
        hasTable = true;
      else if (!buffer)
        ++others;
      else if (options.sharedBuffers.contains(buffer.getSlot()) ||
               getUsage(argument).has(BufferUse::Shared))
        share(argument);
      else if (words.isUniform)
        ++uniform;
      else
        own.emplace_back(argument, &found->second);
    }
    auto fits = [&] {
      return own.size() + others + hasShared + hasTable <=
             limits.storageBuffers;
    };
    if (fits())
      return success();

    llvm::erase_if(own, [&](auto candidate) {
      auto [buffer, root] = candidate;
      std::optional<int64_t> extent = findExtent(entry, buffer, *root);
      if (uniform >= limits.uniformBuffers ||
          getSpace(buffer) != Space::Constant || isWritten(*root) ||
          root->words.base != Words::Base::None || !extent ||
          *extent > limits.uniformBytes)
        return false;
      mark(buffer, BufferUse::Uniform);
      ++uniform;
      return true;
    });
    // A host can copy what is only read into one buffer, and need not copy
    // back.
    llvm::sort(own, [](auto a, auto b) {
      return std::pair(!isWritten(*a.second), a.first.getArgNumber()) <
             std::pair(!isWritten(*b.second), b.first.getArgNumber());
    });
    while (!fits() && !own.empty())
      share(own.pop_back_val().first);
    return success();
  }
};
} // namespace

} // namespace mlir::air
