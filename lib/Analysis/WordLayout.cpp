// Picks the words of each root from all of its accesses.
//
// A buffer can be bound several times, so it has every size of word that the
// target allows. A variable has a single type, so it gets the widest word that
// its stores fill:
//
//   %tile = air.variable 64              words of 2 bytes
//   air.store %half, %tile[%i * 2]       one word
//   air.load %tile[%j * 8] : f32         two words
#include "AirDialect/Analysis/WordLayout.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Interface.h"
#include "Dialect/DeclaredType.h"

namespace mlir::air {

using Sites = ArrayRef<WordSite>;

/// What every Vulkan device allows.
constexpr int64_t maxUniformBytes = 16384;
/// Of an 8x8 matrix of halves, and of floats.
constexpr unsigned halfMatrixBytes = 128, floatMatrixBytes = 256;

static bool reads(const WordSite &site) { return site.access.reads(); }
static bool writes(const WordSite &site) { return site.access.writes(); }
static bool isAtomic(const WordSite &site) {
  return isa<AtomicOp>(site.access.op);
}

unsigned WordSite::pickSize(int at) const {
  unsigned room =
      std::min(low.getAlignment(at), llvm::bit_floor(countBytes() - at));
  return std::max(words->getUnit(),
                  llvm::bit_floor(words->sizes & (2 * room - 1)));
}

//===-- Variables and threadgroup buffers ---------------------------------===//

static bool mayHoldMatrices(Value root) {
  auto variable = root.getDefiningOp<VariableOp>();
  return variable && getSpace(variable) == Space::Thread &&
         variable.getSize() % halfMatrixBytes == 0;
}

/// A lane uses only the first two cells of each SIMD-group matrix.
static std::optional<Words::Packing> findPacking(Value root, Sites sites) {
  if (!mayHoldMatrices(root))
    return std::nullopt;
  for (unsigned stride : {floatMatrixBytes, halfMatrixBytes}) {
    auto endsBy = [&](unsigned end) {
      return llvm::all_of(sites, [&](const WordSite &site) {
        return site.low.getModulus() >= stride &&
               site.low.residue % stride + site.countBytes() <= end;
      });
    };
    for (unsigned used : {4, 8})
      if (endsBy(used))
        return Words::Packing{stride, used};
  }
  return std::nullopt;
}

static unsigned pickVariableWord(Sites sites, bool isShared,
                                 const Options &options) {
  auto isWords = [](const WordSite &site) {
    return site.low.getAlignment() >= 4 && site.countBytes() >= 4;
  };
  // A narrow store to a thread's own words needs no atomics, so it is cheap.
  bool isMostlyWords =
      2 * size_t(llvm::count_if(sites, isWords)) > sites.size();
  if (llvm::any_of(sites, isAtomic) || (!isShared && isMostlyWords))
    return 4;

  unsigned size = 4;
  bool isWritten = llvm::any_of(sites, writes);
  for (const WordSite &site : sites)
    if ((writes(site) || !isWritten) && !site.access.isOfTile())
      size = std::min({size, site.low.getAlignment(),
                       site.low.getAlignment(site.countBytes())});
  if ((size == 1 && !options.has(Feature::Int8)) ||
      (size == 2 && !options.has(Feature::Int16)))
    return 4;
  return size;
}

static Words layOutVariable(Value root, Sites sites, const Options &options) {
  Words words;
  words.indexing = Words::Indexing::Small;
  words.isShared = getSpace(root) == Space::Threadgroup;
  words.sizes = pickVariableWord(sites, words.isShared, options);
  // Two stages must agree on its words, and the later one reads it.
  if (auto variable = root.getDefiningOp<VariableOp>();
      variable && variable.getPayload()) {
    words.sizes = 4;
    return words;
  }
  words.packing = findPacking(root, sites);
  words.allFloat = llvm::all_of(sites, [](const WordSite &site) {
    return getElementTypeOrSelf(site.access.type).isF32() &&
           site.low.getAlignment() >= 4 && !isAtomic(site);
  });
  if (Type first = getElementTypeOrSelf(sites.front().access.type);
      options.keepsSourceForm() && isa<FloatType>(first) &&
      getBits(first) == 16 && isMetalType(first, options) &&
      llvm::all_of(sites, [&](const WordSite &site) {
        return getElementTypeOrSelf(site.access.type) == first &&
               site.low.getAlignment() >= 2;
      })) {
    words.sizes = 2;
    words.narrowFloat = first;
  }
  words.isUnread =
      root.getDefiningOp<VariableOp>() && llvm::none_of(sites, reads);
  return words;
}

//===-- Buffers -----------------------------------------------------------===//

static bool isUniformBuffer(Value root, Sites sites, const Options &options) {
  UsageAttr usage = getUsage(root);
  if (usage.has(BufferUse::Uniform))
    return true;
  if (usage.has(BufferUse::Shared))
    return false;
  int64_t size = getLayout(root).getSize().value_or(0);
  return options.uniformBuffers && getSpace(root) == Space::Constant &&
         size > 0 && size <= maxUniformBytes &&
         options.bufferOffsetAlignment >= widestWordBytes &&
         !usage.has(BufferUse::Written) && llvm::none_of(sites, writes) &&
         llvm::none_of(sites, isAtomic);
}

static Words::Base pickBase(Value root, const Options &options) {
  if (!getRole<BufferAttr>(root))
    return Words::Base::None;
  // Vulkan's drivers take an address and a descriptor never to alias.
  bool escapes = getUsage(root).has(BufferUse::Escapes) &&
                 !options.has(Capability::Pointers);
  if (escapes || options.buffers == Buffers::Addresses)
    return Words::Base::Address;
  bool hasOffset = options.bufferOffsetAlignment < widestWordBytes ||
                   getUsage(root).has(BufferUse::Shared);
  return hasOffset ? Words::Base::Offset : Words::Base::None;
}

static Words layOutBuffer(Value root, Sites sites, const Options &options) {
  Words words;
  words.isUniform = isUniformBuffer(root, sites, options);
  words.base = words.isUniform ? Words::Base::None : pickBase(root, options);
  words.reachesFar = options.has(Capability::Pointers) &&
                     options.has(Feature::Int64) &&
                     words.base == Words::Base::None;
  if (words.isUniform) {
    words.sizes = 4 | 16;
    return words;
  }
  words.isShared = true;
  if (words.base == Words::Base::Address || root.getDefiningOp<AddressZeroOp>())
    words.indexing = Words::Indexing::ByAddress;
  if (options.buffers != Buffers::Words) {
    words.sizes = (options.has(Feature::Storage8) ? 1 : 0) |
                  (options.has(Feature::Storage16) ? 2 : 0) | 4 | 8 | 16;
    words.someFloat = true;
    words.hasFloatAtomics = options.has(Feature::FloatAtomics);
  }
  return words;
}

/// An offset's low bits only count as far as the buffer's start is aligned.
static unsigned getStartAlignment(const Words &words, const Options &options) {
  return words.base == Words::Base::None
             ? widestWordBytes
             : std::min(widestWordBytes, options.bufferOffsetAlignment);
}

//===-- WordLayout --------------------------------------------------------===//

/// `analysis` is only run if an access could gain from it.
static LowBits findLowBits(const MemoryAccess &access, EntryOp entry,
                           std::optional<LowBitsAnalysis> &analysis) {
  auto [root, offset] = splitResolved(access.getPointer());
  LowBits declared(llvm::Log2_32(access.align)), proven;
  if (root.getDefiningOp<AddressZeroOp>())
    return declared;
  if (std::optional<int64_t> constant = offset ? matchInteger(offset) : 0) {
    proven = LowBits::ofConstant(*constant);
  } else if (unsigned bytes = getBytes(access.type);
             access.align < bytes || bytes < 4 || mayHoldMatrices(root)) {
    if (!analysis)
      analysis.emplace(entry);
    proven = analysis->get(offset);
  }
  return proven.count > declared.count ? proven : declared;
}

WordLayout::WordLayout(EntryOp entry) {
  std::optional<LowBitsAnalysis> lowBits;
  for (Operation *op : listOps(entry))
    if (std::optional<MemoryAccess> access = MemoryAccess::of(op);
        access && !access->word)
      if (Value root = splitResolved(access->getPointer()).first)
        roots[root].sites.push_back(
            {*access, findLowBits(*access, entry, lowBits)});

  Options options = Options::of(entry);
  for (auto &[value, root] : roots) {
    bool isBuffer = !value.getDefiningOp<VariableOp>() &&
                    getSpace(value) != Space::Threadgroup;
    root.words = isBuffer ? layOutBuffer(value, root.sites, options)
                          : layOutVariable(value, root.sites, options);
    for (WordSite &site : root.sites) {
      site.words = &root.words;
      if (isBuffer)
        site.low = site.low.truncate(
            llvm::Log2_32(getStartAlignment(root.words, options)));
      sites[site.access.op] = &site;
    }
  }
}

/// The end of the bytes that the accesses reach, if all have fixed offsets.
static std::optional<int64_t> findReach(ArrayRef<WordSite> sites) {
  int64_t reach = 0;
  for (const WordSite &site : sites) {
    Value offset = splitResolved(site.access.getPointer()).second;
    std::optional<int64_t> start = offset ? matchInteger(offset) : 0;
    if (!start || *start < 0)
      return std::nullopt;
    reach = std::max(reach, *start + site.countBytes());
  }
  return reach;
}

void recordUsage(Value value, const WordLayout::Root &root) {
  auto buffer = dyn_cast<BlockArgument>(value);
  if (!buffer || !root.words.isBuffer())
    return;
  BufferUse uses = BufferUse::Used;
  for (const WordSite &site : root.sites) {
    if (site.access.reads())
      uses = uses | BufferUse::Read;
    if (site.access.writes())
      uses = uses | BufferUse::Written;
  }
  if (root.words.isUniform)
    uses = uses | BufferUse::Uniform;
  UsageAttr usage = getUsage(buffer).with(uses);
  // An earlier pass has seen the accesses that it took away too.
  bool isRecorded = llvm::any_of(buffer.getUsers(), llvm::IsaPred<ElementOp>);
  if (getRole<BufferAttr>(buffer) && !usage.has(BufferUse::Escapes) &&
      !isRecorded)
    if (std::optional<int64_t> reach = findReach(root.sites))
      usage = usage.withReachableBytes(*reach);
  setUsage(buffer, usage);
}

bool WordLayout::readsTable() const {
  return llvm::any_of(llvm::make_second_range(roots), [](const Root &root) {
    return root.words.base != Words::Base::None;
  });
}

} // namespace mlir::air
