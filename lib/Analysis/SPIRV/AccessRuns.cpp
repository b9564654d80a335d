// Reads each block once, from top to bottom. An op that accesses cannot move
// across is an obstacle, and starts a new epoch for the memory that it may
// touch. Accesses with one base and one epoch form a group, and a group is cut
// into runs wherever its offsets have a gap:
//
//   load a[i + 1]
//   load a[i]        a run of two lanes, with the load above
//   load a[i + 3]    in their group, but after a gap
//   store b[j]       an obstacle, unless b is known not to overlap a
//   load a[i + 2]    in a new group
#include "AirDialect/Analysis/SPIRV/AccessRuns.h"
#include "AirDialect/Options.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

using spirv::Decoration;

/// Whether the access is volatile, or synchronizes in some other way.
static bool isOrdered(Operation *access, spirv::GlobalVariableOp variable) {
  SmallVector<uint32_t, 4> flags = getLiterals(access);
  if (!flags.empty() && flags[0] & ~spv::MemoryAccessAlignedMask)
    return true;
  return variable && isDecoratedAnywhere(variable, Decoration::Volatile);
}

/// Whether the access can be a lane: a scalar or a pair of words, at a multiple
/// of its size in its buffer.
static bool fitsInLane(Operation *access, const SymbolTable &symbols) {
  Type type = getAccessedType(access);
  unsigned size = getPlainSize(type);
  bool isWhole = size >= 4 ? getPlainSize(getElementTypeOrSelf(type)) >= 4
                           : type.isIntOrFloat();
  if (!size || size > 8 || !isWhole || isa<spirv::PointerType>(type))
    return false;
  std::optional<BufferPlace> place =
      BufferPlace::of(access->getOperand(0), symbols);
  if (!place || !place->variable)
    return place.has_value();
  return place->offset % size == 0 &&
         llvm::all_of(llvm::make_second_range(place->indices),
                      [&](unsigned stride) { return stride % size == 0; });
}

/// Whether the loads, or the stores, of buffers can move across `op`, which is
/// not one of those.
static bool canMoveAcross(Operation *op, bool stores) {
  if (isa<LabelOp, HeaderOp>(op) || isNonSemantic(op))
    return true;
  if (isa<PackedLoadOp>(op))
    return !stores;
  const grammar::Instruction *instruction = getInstruction(op);
  if (!instruction)
    return false;
  // A texel buffer may be a view of the same memory.
  if (instruction->family == "Image")
    return !stores && instruction->opcode != spv::OpImageWrite;
  return instruction->family == "Derivative" ||
         llvm::is_contained({spv::OpLoad, spv::OpStore, spv::OpVariable},
                            instruction->opcode);
}

namespace {

/// One bit for each position between two multiples of 16 bytes.
using Residues = uint16_t;
constexpr Residues anywhere = UINT16_MAX;

/// Accesses of one size, base and epoch.
struct Group {
  struct Member {
    Operation *op;
    int64_t offset;
    unsigned order;
  };

  unsigned laneBytes;
  SmallVector<Member> members;
  KnownAlignment baseAlignment;
};

/// Splits the accesses of blocks into groups.
class Grouper {
public:
  Grouper(Operation *module, AlignmentAnalysis &addresses, bool ofStores);
  void visit(spirv::FuncOp function);

  SmallVector<Group> groups;
  SmallVector<AccessRuns::Interruption> interruptions;

private:
  /// The last thing that accesses to some memory cannot be moved across.
  struct Obstacle {
    unsigned epoch = 0;
    Operation *op = nullptr;
    /// If it is a store: its series, whose further stores can still join it.
    std::optional<unsigned> series;
    /// The bytes that the stores since then may have touched.
    Residues written = 0;
  };

  Obstacle startEpoch(Operation *op) { return {++lastEpoch, op}; }
  Obstacle &getObstacle(spirv::GlobalVariableOp variable);
  Residues getResidues(Operation *access);
  bool isCandidate(Operation *op) const;
  void visit(Block &block);
  void visitAccess(Operation *op, unsigned order);
  void addToGroup(Operation *op, const BufferAddress &address, Obstacle &own,
                  unsigned order);

  AlignmentAnalysis &addresses;
  bool ofStores, bindingsMayAlias;
  /// A packed vector has one element type; a vector of words takes any.
  bool needsOneType;
  /// Each binding starts at a multiple of 16 bytes.
  bool bindingsAreAligned;

  unsigned lastEpoch = 0;
  /// For all memory, for the bindings that may overlap, and for each that is
  /// known not to.
  Obstacle ofAll, ofShared;
  DenseMap<std::pair<uint32_t, uint32_t>, Obstacle> ofRestricted;
  /// A series is the accesses of one base and one size or type.
  DenseMap<std::tuple<unsigned, unsigned, Type>, unsigned> seriesNumbers;
  /// By series and epoch.
  DenseMap<std::pair<unsigned, unsigned>, unsigned> groupIndices;
  /// The epoch of the last access, by series and offset.
  DenseMap<std::pair<unsigned, int64_t>, unsigned> accessEpochs;
};

} // namespace

Grouper::Grouper(Operation *module, AlignmentAnalysis &addresses, bool ofStores)
    : addresses(addresses), ofStores(ofStores) {
  Options options = Options::of(module);
  bindingsMayAlias = !options.noAlias;
  needsOneType = options.has(Capability::Pointers);
  // The hosts of AIR promise it, wherever a buffer is bound.
  bindingsAreAligned = !options.has(Capability::Pointers) &&
                       module->getParentOp()->hasAttr(loweredForAttrName);
}

Grouper::Obstacle &Grouper::getObstacle(spirv::GlobalVariableOp variable) {
  if (!variable || (bindingsMayAlias &&
                    !isDecoratedThroughout(variable, Decoration::Restrict)))
    return ofShared;
  // The mask keeps clear of the keys that DenseMap reserves.
  return ofRestricted[{variable.getDescriptorSet().value_or(0),
                       variable.getBinding().value_or(0) & INT32_MAX}];
}

/// Accesses with no residue in common are apart, however their bindings
/// overlap. This is what lets a kernel that may run in place fuse its stores.
Residues Grouper::getResidues(Operation *access) {
  unsigned size = getPlainSize(getAccessedType(access));
  if (!bindingsAreAligned || !size ||
      !findRootVariable(access->getOperand(0), addresses.getSymbols()))
    return anywhere;
  std::optional<BufferAddress> address = addresses.getAddress(access);
  if (!address)
    return anywhere;
  auto [modulus, remainder] = address->proved;
  Residues residues = 0;
  for (unsigned byte : llvm::seq(KnownAlignment::maxModulus))
    residues |= ((byte - remainder) % modulus < size) << byte;
  return residues;
}

void Grouper::addToGroup(Operation *op, const BufferAddress &address,
                         Obstacle &own, unsigned order) {
  Type type = getAccessedType(op);
  unsigned size = getPlainSize(type);
  int64_t offset = address.offset;
  unsigned series =
      seriesNumbers
          .try_emplace({address.base, size, needsOneType ? type : Type()},
                       seriesNumbers.size())
          .first->second;

  auto getLast = [&] { return own.epoch > ofAll.epoch ? own : ofAll; };
  if (ofStores) {
    // A store is itself an obstacle to the earlier ones that it may overlap.
    bool straddlesLanes = offset % size;
    if (own.series != series || straddlesLanes ||
        accessEpochs.lookup({series, offset}) == getLast().epoch)
      own = startEpoch(op);
    if (!straddlesLanes)
      own.series = series;
    own.written |= getResidues(op);
  }
  Obstacle last = getLast();
  unsigned neighbourEpoch = accessEpochs.lookup({series, offset - size});
  if (neighbourEpoch && neighbourEpoch != last.epoch && last.op)
    interruptions.push_back({op, last.op});
  accessEpochs[{series, offset}] = last.epoch;

  auto [index, isNew] =
      groupIndices.try_emplace({series, last.epoch}, groups.size());
  if (isNew)
    groups.push_back({size});
  Group &group = groups[index->second];
  group.members.push_back({op, offset, order});
  if (address.alignment.modulus > group.baseAlignment.modulus)
    group.baseAlignment = address.alignment + -offset;
}

void Grouper::visitAccess(Operation *op, unsigned order) {
  const SymbolTable &symbols = addresses.getSymbols();
  auto variable = cast_or_null<spirv::GlobalVariableOp>(
      findRootVariable(op->getOperand(0), symbols));
  if (isOrdered(op, variable)) {
    ofAll = startEpoch(op);
    return;
  }
  std::optional<BufferAddress> address;
  if (isCandidate(op) && fitsInLane(op, symbols))
    address = addresses.getAddress(op);
  // The limit keeps sums of offsets from overflowing.
  if (address && llvm::isInt<48>(address->offset)) {
    // A device address may point into any binding, even a restricted one. Each
    // is therefore an obstacle to the other.
    if (ofStores && !variable && !ofRestricted.empty())
      ofAll = startEpoch(op);
    addToGroup(op, *address, getObstacle(variable), order);
    if (ofStores && variable && !bindingsMayAlias)
      ofShared = startEpoch(op);
    return;
  }

  bool isStore = getOpcode(op) == spv::OpStore;
  if (!isStore && !ofStores)
    return;
  Obstacle &own = variable ? getObstacle(variable) : ofAll;
  bool readsOtherBytes =
      !isStore && variable && own.written && !(own.written & getResidues(op));
  if (!readsOtherBytes)
    own = startEpoch(op);
  if (!bindingsMayAlias)
    ofShared = startEpoch(op);
}

bool Grouper::isCandidate(Operation *op) const {
  return (ofStores ? isa<spirv::StoreOp>(op) : isa<spirv::LoadOp>(op)) &&
         isBufferAccess(op);
}

void Grouper::visit(Block &block) {
  if (llvm::count_if(block, [&](Operation &op) { return isCandidate(&op); }) <
      2)
    return;
  accessEpochs.clear();
  ofAll = startEpoch(nullptr);
  for (auto [order, op] : llvm::enumerate(block)) {
    if (!op.getNumRegions() && isMemoryEffectFree(&op))
      continue;
    if (isBufferAccess(&op))
      visitAccess(&op, order);
    else if (!canMoveAcross(&op, ofStores))
      ofAll = startEpoch(&op);
  }
}

void Grouper::visit(spirv::FuncOp function) {
  ofShared = {};
  ofRestricted.clear();
  function.walk<WalkOrder::PreOrder>([&](Block *block) { visit(*block); });
}

AccessRuns::AccessRuns(Operation *module, AnalysisManager &analyses,
                       bool ofStores) {
  Grouper grouper(module, analyses.getAnalysis<AlignmentAnalysis>(), ofStores);
  for (auto function : cast<spirv::ModuleOp>(module).getOps<spirv::FuncOp>())
    grouper.visit(function);
  interruptions = std::move(grouper.interruptions);

  for (auto &[laneBytes, members, baseAlignment] : grouper.groups) {
    llvm::sort(members, [](const auto &a, const auto &b) {
      return std::pair(a.offset, a.order) < std::pair(b.offset, b.order);
    });
    for (ArrayRef<Group::Member> rest = members; !rest.empty();) {
      int64_t start = rest.front().offset;
      SmallVector<AccessRun::Lane> lanes;
      for (int64_t offset = start;
           !rest.empty() && rest.front().offset == offset;
           offset += laneBytes) {
        lanes.push_back({{}, rest.front().order});
        while (!rest.empty() && rest.front().offset == offset)
          lanes.back().accesses.push_back(rest.consume_front().op);
      }
      if (lanes.size() > 1)
        addRun(std::move(lanes), laneBytes, baseAlignment + start);
    }
  }
}

void AccessRuns::addRun(SmallVector<AccessRun::Lane> lanes, unsigned laneBytes,
                        KnownAlignment alignment) {
  runs.push_back(
      {storage.emplace_back(std::move(lanes)), laneBytes, alignment});
  for (AccessRun rest = runs.back(); rest.lanes.size() > 1;
       rest = rest.dropFront(1))
    rests.try_emplace(rest.front(), rest);
}

std::optional<AccessRun> AccessRuns::getRunFrom(Operation *access) const {
  auto found = rests.find(access);
  return found == rests.end() ? std::nullopt : std::optional(found->second);
}

} // namespace mlir::air
