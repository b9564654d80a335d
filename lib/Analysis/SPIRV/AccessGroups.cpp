// Reads the ops once, in program order. An op that accesses cannot move across
// is an obstacle, and starts a new epoch for the memory that it may touch.
// Accesses with one base and one epoch form a group:
//
//   load a[i + 1]
//   if (c) load a[i + 5]    in the same group
//   store b[j]              an obstacle, unless b is known not to overlap a
//   load a[i + 2]           in a new group
#include "Analysis/SPIRV/AccessGroups.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "AirDialect/Options.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

using spirv::Decoration;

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

/// Sums of small offsets do not overflow, and no wrap of an index takes an
/// access to the place of another one.
static bool hasSmallOffset(const BufferAddress &address) {
  int bits = address.provisos.empty() ? 48 : 30;
  for (const Proviso &proviso : address.provisos)
    bits = std::min(bits, proviso.wrapBits - 2);
  return bits > 0 && llvm::isIntN(bits, address.offset);
}

namespace {

/// One bit for each position between two multiples of 16 bytes.
using Residues = uint16_t;
constexpr Residues anywhere = UINT16_MAX;

/// Splits the accesses of a module into groups.
class Grouper {
public:
  Grouper(Operation *module, AnalysisManager &analyses, bool ofStores);
  void run();

  SmallVector<AccessGroup, 0> groups;
  SmallVector<AccessRuns::Interruption> interruptions;

private:
  /// The last thing that accesses to some memory cannot be moved across.
  struct Obstacle {
    /// One more than its position.
    unsigned epoch = 0;
    Operation *op = nullptr;
    /// If it is a store: its series, whose further stores can still join it.
    std::optional<unsigned> series;
    /// The bytes that the stores since then may have touched.
    Residues written = 0;
  };

  Obstacle startEpoch(Operation *op) const { return {position + 1, op}; }
  Obstacle *findExclusive(Operation *access, spirv::GlobalVariableOp variable);
  Residues getResidues(Operation *access);
  bool isCandidate(Operation *op) const;
  std::pair<unsigned, unsigned> getTraces(Operation *op) const;
  Guard findGuard(Operation *access, unsigned epoch) const;
  void visitAccess(Operation *op);
  void addToGroup(Operation *op, BufferAddress address, Obstacle &own);

  AlignmentAnalysis &addresses;
  EffectAnalysis &effects;
  const ProgramOrder &order;
  bool ofStores, bindingsMayAlias;
  /// A packed vector has one element type; a vector of words takes any.
  bool needsOneType;
  /// Each binding starts at a multiple of 16 bytes.
  bool bindingsAreAligned;

  unsigned position = 0;
  DenseMap<unsigned, unsigned> candidatesByTrace;
  /// For all memory, for the buffers that may overlap, and for each that is
  /// known not to.
  Obstacle ofAll, ofShared;
  DenseMap<std::pair<int64_t, uint32_t>, Obstacle> ofExclusive;
  /// A series is the accesses of one base and one size or type.
  DenseMap<std::tuple<unsigned, unsigned, Type>, unsigned> seriesNumbers;
  /// By series and epoch.
  DenseMap<std::pair<unsigned, unsigned>, unsigned> groupIndices;
  /// The epoch of the last access, by series and offset.
  DenseMap<std::pair<unsigned, int64_t>, unsigned> accessEpochs;
};

} // namespace

Grouper::Grouper(Operation *module, AnalysisManager &analyses, bool ofStores)
    : addresses(analyses.getAnalysis<AlignmentAnalysis>()),
      effects(analyses.getAnalysis<EffectAnalysis>()),
      order(analyses.getAnalysis<ProgramOrder>()), ofStores(ofStores) {
  Options options = Options::of(module);
  bindingsMayAlias = !options.noAlias;
  needsOneType = options.has(Capability::Pointers);
  // The hosts of AIR promise it, wherever a buffer is bound.
  bindingsAreAligned = !options.has(Capability::Pointers) &&
                       module->getParentOp()->hasAttr(loweredForAttrName);
}

/// Null unless the access is to a buffer that overlaps no other.
Grouper::Obstacle *Grouper::findExclusive(Operation *access,
                                          spirv::GlobalVariableOp variable) {
  Operation *marked =
      variable ? variable : access->getOperand(0).getDefiningOp();
  if (auto number = marked ? marked->getAttrOfType<IntegerAttr>(noAliasAttrName)
                           : nullptr)
    return &ofExclusive[{-1, number.getValue().getLimitedValue(UINT32_MAX)}];
  if (!variable || (bindingsMayAlias &&
                    !isDecoratedThroughout(variable, Decoration::Restrict)))
    return nullptr;
  return &ofExclusive[{variable.getDescriptorSet().value_or(0),
                       variable.getBinding().value_or(0)}];
}

/// Accesses with no residue in common are apart, however their bindings
/// overlap. This is what lets a kernel that may run in place fuse its stores.
Residues Grouper::getResidues(Operation *access) {
  unsigned size = getPlainSize(getAccessedType(access));
  std::optional<BufferAddress> address =
      bindingsAreAligned && size ? addresses.getAddress(access) : std::nullopt;
  if (!address)
    return anywhere;
  auto [modulus, remainder] = address->proved;
  Residues residues = 0;
  for (unsigned byte : llvm::seq(KnownAlignment::maxModulus))
    residues |= ((byte - remainder) % modulus < size) << byte;
  return residues;
}

/// The guard of an access that can be done just before its branch instead.
Guard Grouper::findGuard(Operation *access, unsigned epoch) const {
  Guard guard = Guard::of(access->getBlock());
  if (!guard || !ofStores)
    return guard && epoch <= order.getPosition(guard.start) ? guard : Guard();
  for (Operation *op = access->getPrevNode(); op; op = op->getPrevNode())
    if (!isPureInstruction(op) && !isNonSemantic(op) &&
        (!isa<spirv::LoadOp>(op) || isBufferAccess(op)))
      return {};
  return guard;
}

void Grouper::addToGroup(Operation *op, BufferAddress address, Obstacle &own) {
  Type type = getAccessedType(op);
  unsigned size = getPlainSize(type);
  int64_t offset = address.offset;
  bool isDense = !address.provisos.empty() && address.provisos.back().stride;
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
  if (neighbourEpoch && neighbourEpoch != last.epoch && !isDense &&
      !isa<spirv::FuncOp>(last.op))
    interruptions.push_back({op, last.op});
  accessEpochs[{series, offset}] = last.epoch;

  auto [index, isNew] =
      groupIndices.try_emplace({series, last.epoch}, groups.size());
  if (isNew)
    groups.push_back(AccessGroup{size, last.epoch - 1, isDense, {}, {}, {}});
  AccessGroup &group = groups[index->second];
  group.members.push_back(
      {op, offset, address.pointer, position, order.getTrace(op->getBlock()),
       std::move(address.provisos), findGuard(op, last.epoch)});
  AccessGroup::Member &member = group.members.back();
  KnownAlignment &known = group.baseAlignments[member.trace];
  if (address.alignment.modulus > known.modulus && !isDense)
    known = address.alignment + -offset;
  group.proved = address.proved + -offset;
}

/// The access's own trace, and that of its guard or else zero.
std::pair<unsigned, unsigned> Grouper::getTraces(Operation *op) const {
  Guard guard = Guard::of(op->getBlock());
  return {order.getTrace(op->getBlock()),
          guard ? order.getTrace(guard.start->getBlock()) : 0};
}

void Grouper::visitAccess(Operation *op) {
  const SymbolTable &symbols = addresses.getSymbols();
  if (isOrdered(op, symbols)) {
    ofAll = startEpoch(op);
    return;
  }
  bool isStore = getOpcode(op) == spv::OpStore;
  std::optional<BufferAddress> address;
  if (isCandidate(op)) {
    auto [own, outer] = getTraces(op);
    if ((candidatesByTrace[own] > 1 ||
         (outer && candidatesByTrace[outer] > 1)) &&
        fitsInLane(op, symbols))
      address = addresses.getAddress(op);
  }
  if (address && !hasSmallOffset(*address))
    address.reset();
  if (!address && !isStore && !ofStores)
    return;

  auto variable = cast_or_null<spirv::GlobalVariableOp>(
      findRootVariable(op->getOperand(0), symbols));
  Obstacle *exclusive = findExclusive(op, variable);
  // Any other address may point into any buffer, even an exclusive one. Each is
  // therefore an obstacle to the other.
  bool isAnywhere = !variable && !exclusive;
  Obstacle &own = exclusive ? *exclusive : ofShared;
  if (address) {
    if (ofStores && isAnywhere && !ofExclusive.empty())
      ofAll = startEpoch(op);
    addToGroup(op, std::move(*address), own);
    if (auto dense = ofStores ? std::nullopt : addresses.getDenseAddress(op);
        dense && hasSmallOffset(*dense))
      addToGroup(op, std::move(*dense), own);
  } else if (isAnywhere && !ofExclusive.empty()) {
    ofAll = startEpoch(op);
  } else if (isStore || !own.written || (own.written & getResidues(op))) {
    own = startEpoch(op);
  }
  if (exclusive && !bindingsMayAlias && (isStore || ofStores))
    ofShared = startEpoch(op);
}

bool Grouper::isCandidate(Operation *op) const {
  return (ofStores ? isa<spirv::StoreOp>(op) : isa<spirv::LoadOp>(op)) &&
         isBufferAccess(op);
}

void Grouper::run() {
  bool hasPair = false;
  for (Operation *op : order.getOps())
    if (isCandidate(op)) {
      auto [own, outer] = getTraces(op);
      hasPair |= ++candidatesByTrace[own] > 1;
      hasPair |= outer && ++candidatesByTrace[outer] > 1;
    }
  if (!hasPair)
    return;
  for (Operation *op : order.getOps()) {
    if (isBufferAccess(op)) {
      visitAccess(op);
    } else if (Effects own = isa<spirv::FuncOp, spirv::LoopOp>(op)
                                 ? Effects{.writesBuffers = true}
                                 : effects.get(op);
               own.writesBuffers || (ofStores && own.readsBuffers)) {
      ofAll = startEpoch(op);
    }
    ++position;
  }
}

SmallVector<AccessGroup, 0>
findGroups(Operation *module, AnalysisManager &analyses, bool ofStores,
           SmallVectorImpl<AccessRuns::Interruption> &interruptions) {
  Grouper grouper(module, analyses, ofStores);
  grouper.run();
  interruptions.append(grouper.interruptions);
  return std::move(grouper.groups);
}

} // namespace mlir::air
