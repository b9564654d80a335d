#include "Transforms/Utils/Memory/BufferTable.h"
#include "Transforms/Utils/Memory/WordAccess.h"

namespace mlir::air {

#define GEN_PASS_DEF_ALIASRAWWORDS
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// What every Vulkan device allows.
constexpr int64_t maxUniformBytes = 16384;

namespace {
struct Site {
  MemoryAccess access;
  LowBits low;
};

class Aliaser {
public:
  explicit Aliaser(EntryOp entry)
      : e(entry), table(e), options(Options::of(entry)) {}

  /// Reading the buffer table adds accesses, which a second run lowers.
  LogicalResult run(ArrayRef<Operation *> ops) {
    llvm::MapVector<Value, SmallVector<Site>> sites;
    std::optional<LowBitsAnalysis> analysis;
    for (Operation *op : ops) {
      std::optional<MemoryAccess> access = MemoryAccess::of(op);
      if (!access || access->word)
        continue;
      auto [root, offset] = splitResolved(access->getPointer());
      LowBits low(llvm::Log2_32(access->align)), proven;
      auto variable = root.getDefiningOp<VariableOp>();
      if (std::optional<int64_t> constant = offset ? matchInteger(offset) : 0)
        proven = {LowBits::most, uint64_t(*constant)};
      else if (access->align < getBytes(access->type) ||
               getBytes(access->type) < 4 ||
               (variable && mayHoldMatrices(variable)))
        proven = (analysis ? *analysis : analysis.emplace(ops)).get(offset);
      if (proven.count > low.count && !root.getDefiningOp<AddressZeroOp>())
        low = proven;
      sites[root].push_back({*access, low});
    }
    for (auto &[root, accesses] : sites)
      if (failed(root.getDefiningOp<VariableOp>() ||
                         getSpace(root) == Space::Threadgroup
                     ? lowerVariable(root, accesses)
                     : lowerBuffer(root, accesses)))
        return failure();
    return success();
  }

  bool hasReadTable = false;

private:
  bool readsTable() const {
    return options.buffers == Buffers::Addresses ||
           options.bufferOffsetAlignment < widestWordBytes;
  }

  static bool mayHoldMatrices(VariableOp variable) {
    return getSpace(variable) == Space::Thread && variable.getSize() % 128 == 0;
  }

  Term getOffset(const Site &site, unsigned bits) {
    Value offset = splitResolved(site.access.getPointer()).second;
    e.before(site.access.op);
    return (offset ? e(offset) : e.i32(0)).resize(bits, /*isSigned=*/true);
  }

  void replace(const Site &site, const Words &words, Term offset, LowBits low) {
    Value result = accessWords(e, site.access, words, offset, low);
    if (result)
      site.access.op->getResult(0).replaceAllUsesWith(result);
    site.access.op->erase();
  }

  /// A lane uses the first two cells of each matrix. Gives the bytes from one
  /// to the next and the bytes in use, if those are few.
  static std::pair<unsigned, unsigned> findSparseLayout(Value root,
                                                        ArrayRef<Site> sites) {
    auto variable = root.getDefiningOp<VariableOp>();
    if (!variable || !mayHoldMatrices(variable))
      return {};
    for (unsigned stride : {256, 128}) {
      unsigned used = 0;
      for (const Site &site : sites)
        used = std::max(used, site.low.getModulus() < stride
                                  ? stride
                                  : site.low.residue % stride +
                                        getBytes(site.access.type));
      if (used <= 8)
        return {stride, used <= 4 ? 4 : 8};
    }
    return {};
  }

  LogicalResult lowerVariable(Value root, ArrayRef<Site> sites) {
    auto variable = root.getDefiningOp<VariableOp>();
    bool isWritten =
        llvm::any_of(sites, [](auto &site) { return site.access.writes(); });
    if (variable &&
        llvm::none_of(sites, [](auto &site) { return site.access.reads(); })) {
      for (const Site &site : sites)
        site.access.op->erase();
      return success();
    }
    unsigned size = 4;
    bool allFloat = true, hasAtomics = false;
    for (const Site &site : sites) {
      hasAtomics |= isa<AtomicOp>(site.access.op);
      allFloat &= getElementTypeOrSelf(site.access.type).isF32() &&
                  site.low.getAlignment() >= 4;
      if (isa<AtomicOp>(site.access.op) && site.access.type.isInteger(64))
        return emitError(site.access.op->getLoc(),
                         "64-bit atomics are only supported on buffers");
      if (site.access.writes() || !isWritten)
        size = llvm::MinAlign(
            size, site.low.getAlignment(getBytes(site.access.type)) |
                      site.low.getAlignment());
    }
    // No atomics are needed for a narrow store to a thread's own words.
    bool isMostlyWords =
        getSpace(root) != Space::Threadgroup &&
        2 * size_t(llvm::count_if(sites,
                                  [](const Site &site) {
                                    return site.low.getAlignment() >= 4 &&
                                           getBytes(site.access.type) >= 4;
                                  })) >
            sites.size();
    if (hasAtomics || isMostlyWords ||
        (size == 1 && !options.has(Feature::Int8)) ||
        (size == 2 && !options.has(Feature::Int16)))
      size = 4;
    Words words{root, Words::Small, size, getSpace(root) == Space::Threadgroup,
                allFloat && !hasAtomics};
    auto [stride, used] = findSparseLayout(root, sites);
    for (const Site &site : sites) {
      Term offset = getOffset(site, 32);
      if (stride)
        offset = (offset >> llvm::Log2_32(stride)) * used +
                 site.low.residue % stride;
      replace(site, words, offset, site.low);
    }
    if (stride)
      variable.setSize(llvm::divideCeil(variable.getSize(), stride) * used);
    return success();
  }

  /// Records for reflection what cannot be seen once an address is used.
  void describe(BlockArgument root, Info &info, ArrayRef<Site> sites) {
    std::optional<int64_t> reach =
        info.has("escapes") ? std::nullopt : std::optional(0);
    info.flag("used");
    for (const Site &site : sites) {
      if (site.access.reads())
        info.flag("read");
      if (site.access.writes())
        info.flag("written");
      Value offset = splitResolved(site.access.getPointer()).second;
      std::optional<int64_t> start = offset ? matchInteger(offset) : 0;
      reach = reach && start >= 0
                  ? std::optional(
                        std::max(*reach, *start + getBytes(site.access.type)))
                  : std::nullopt;
    }
    if (reach && info.is("buffer"))
      info.set("reachable_bytes", *reach);
    if (options.uniformBuffers && info.is("buffer") && !info.has("written") &&
        getSpace(root) == Space::Constant && info.number("size") > 0 &&
        info.number("size") <= maxUniformBytes &&
        options.bufferOffsetAlignment >= widestWordBytes &&
        llvm::none_of(sites,
                      [](auto &site) { return isa<AtomicOp>(site.access.op); }))
      info.set("descriptor", "uniform_buffer");
    info.attachTo(root);
  }

  LogicalResult lowerBuffer(Value root, ArrayRef<Site> sites) {
    Words words{root, Words::Wrapping, 4, /*isShared=*/true};
    if (options.buffers != Buffers::Words) {
      words.sizes = options.has(Feature::Storage8) +
                    2 * options.has(Feature::Storage16) + 4 + 8 + 16;
      words.someFloat = true;
      words.hasFloatAtomics = options.has(Feature::FloatAtomics);
    }
    Value base;
    unsigned baseAlignment = widestWordBytes;
    Info info = Info::of(root);
    if (auto argument = dyn_cast<BlockArgument>(root))
      describe(argument, info, sites);
    else
      words.indexing = Words::ByAddress;
    // Vulkan's drivers take an address and a descriptor never to alias.
    bool isMetal = options.target == Target::Metal;
    bool escapes = info.has("escapes") && !isMetal;
    if (info.text("descriptor") == "uniform_buffer") {
      words = {root, Words::Wrapping, 4 + 16, /*isShared=*/false};
    } else if (info.is("buffer") && (readsTable() || escapes)) {
      baseAlignment = std::min(baseAlignment, options.bufferOffsetAlignment);
      bool byAddress = options.buffers == Buffers::Addresses || escapes;
      if (byAddress && !options.has(Feature::BufferAddresses))
        return e.entry.emitError("buffers=addresses needs buffer device "
                                 "addresses, which this target lacks");
      hasReadTable = true;
      base = byAddress ? table.getAddress(root) : table.getBaseOffset(root);
      if (byAddress) {
        words.indexing = Words::ByAddress;
        words.root =
            e.inPrologue([&] { return e.term<AddressZeroOp>(root.getType()); });
      }
    }

    for (const Site &site : sites) {
      if (isa<AtomicOp>(site.access.op) && site.access.type.isInteger(64) &&
          !options.has(Feature::Int64Atomics))
        return emitError(site.access.op->getLoc(),
                         "64-bit atomics are not supported on this target");
      // Metal's buffers reach past 4 GiB.
      Value given = splitResolved(site.access.getPointer()).second;
      bool isWide = words.indexing == Words::ByAddress ||
                    (isMetal && !base && given &&
                     !llvm::isUInt<31>(matchInteger(given).value_or(-1)));
      Term offset = getOffset(site, isWide ? 64 : 32);
      replace(site, words, base ? e(base) + offset : offset,
              {std::min(site.low.count, llvm::Log2_32(baseAlignment)),
               site.low.residue});
    }
    return success();
  }

  Emitter e;
  BufferTable table;
  Options options;
};
} // namespace

static bool needsResolving(Operation *op) {
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  if (auto texture = dyn_cast<TextureOp>(op))
    return !isResolved(texture);
  if (!access)
    return isa<CompareOp, InBoundsOp, ToIntegerOp>(op);
  return isReference(access->type) ||
         !splitResolved(access->getPointer()).first;
}

static LogicalResult aliasRawWords(EntryOp entry) {
  SmallVector<Operation *> ops = listOps(entry);
  if (llvm::any_of(ops, needsResolving)) {
    if (failed(resolvePointers(entry)))
      return failure();
    ops = listOps(entry);
  }
  Aliaser aliaser(entry);
  if (failed(aliaser.run(ops)) ||
      (aliaser.hasReadTable && failed(aliaser.run(listOps(entry)))))
    return failure();
  removeDeadCode(entry);
  return success();
}

namespace {
struct AliasRawWords : EntryPass<impl::AliasRawWordsBase<AliasRawWords>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    return aliasRawWords(entry);
  }

  using EntryPass::EntryPass;
  void runOnOperation() override {
    if (!buffers.empty() &&
        failed(setOptions(getOperation(), "buffers=" + buffers)))
      return signalPassFailure();
    EntryPass::runOnOperation();
  }
};
} // namespace

} // namespace mlir::air
