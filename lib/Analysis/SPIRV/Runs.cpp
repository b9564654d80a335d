#include "Analysis/SPIRV/Runs.h"

#include "Analysis/SPIRV/Integers.h"

namespace mlir::air {

using spirv::Decoration;
using spirv::StorageClass;

constexpr unsigned descriptorAlignment = 16;

Type getAccessedType(Operation *access) {
  return getPointee(access->getOperand(0).getType());
}

static spirv::GlobalVariableOp findVariable(Value root, SymbolTable &symbols) {
  auto address = root.getDefiningOp<spirv::AddressOfOp>();
  return address ? symbols.lookup<spirv::GlobalVariableOp>(
                       address.getVariableAttr().getAttr())
                 : nullptr;
}

std::optional<Place> Place::of(Value pointer, SymbolTable &symbols) {
  Place place;
  if (auto conversion = pointer.getDefiningOp<spirv::ConvertUToPtrOp>()) {
    place.indices.emplace_back(conversion.getOperand(), 1);
    return conversion.getOperand().getType().isSignlessInteger(64)
               ? std::optional(place)
               : std::nullopt;
  }
  SmallVector<Value> indices;
  for (; isAccessChain(pointer.getDefiningOp());
       pointer = pointer.getDefiningOp()->getOperand(0))
    llvm::append_range(
        indices,
        llvm::reverse(pointer.getDefiningOp()->getOperands().drop_front()));
  place.variable = findVariable(pointer, symbols);
  if (!place.variable || !isStorageBuffer(pointer.getType()) || indices.empty())
    return std::nullopt;
  Type type = getPointee(pointer.getType());
  if (Type block = getArrayElement(type)) {
    place.descriptor = indices.pop_back_val();
    type = block;
  }
  for (Value index : llvm::reverse(indices)) {
    auto members = dyn_cast<spirv::StructType>(type);
    std::optional<uint64_t> member = getConstantInt(index);
    if (members && members.hasOffset() && member &&
        *member < members.getNumElements()) {
      place.offset += members.getMemberOffset(*member);
      type = members.getElementType(*member);
    } else if (getArrayStride(type) &&
               (index.getType().isInteger(32) ||
                (index.getType().isInteger(64) && indices.size() == 2))) {
      place.indices.emplace_back(index, getArrayStride(type));
      type = getArrayElement(type);
    } else {
      return std::nullopt;
    }
  }
  return place;
}

static bool isBufferPointer(Value pointer) {
  StorageClass storage = getStorageClass(pointer.getType());
  return storage == StorageClass::StorageBuffer ||
         storage == StorageClass::PhysicalStorageBuffer ||
         (storage == StorageClass::Uniform &&
          isStorageBuffer(getRootPointer(pointer).getType()));
}

/// Whether the access is volatile, or synchronizes in some other way.
static bool isOrdered(Operation *access, spirv::GlobalVariableOp variable) {
  SmallVector<uint32_t, 4> flags = getLiterals(access);
  if (!flags.empty() && flags[0] & ~spv::MemoryAccessAlignedMask)
    return true;
  return variable && isDecoratedAnywhere(variable, Decoration::Volatile);
}

static bool canFuse(Type type, const Place &place) {
  unsigned size = getPlainSize(type);
  bool fits = size >= 4 ? getPlainSize(getElementTypeOrSelf(type)) >= 4
                        : type.isIntOrFloat();
  return size && size <= 8 && fits && !isa<spirv::PointerType>(type) &&
         (!place.variable ||
          (place.offset % size == 0 &&
           llvm::all_of(llvm::make_second_range(place.indices),
                        [&](unsigned stride) { return stride % size == 0; })));
}

/// The alignment that the access promises of its address.
static unsigned getDeclaredAlignment(Operation *access) {
  SmallVector<uint32_t, 4> flags = getLiterals(access);
  uint64_t alignment = flags.size() > 1 ? flags[1] : 1;
  for (Operation *marked : {access, access->getOperand(0).getDefiningOp()})
    if (auto declared = marked
                            ? marked->getAttrOfType<IntegerAttr>(alignAttrName)
                            : nullptr)
      alignment = std::max(alignment, declared.getValue().getLimitedValue());
  return llvm::MinAlign(alignment, descriptorAlignment);
}

namespace {

/// One bit for each position between two multiples of `descriptorAlignment`.
using Residues = uint16_t;
constexpr Residues anywhere = UINT16_MAX;

/// Splits a block's accesses into groups. An obstacle starts a new epoch, and
/// only accesses of one epoch are grouped.
class Grouper {
public:
  Grouper(SymbolTable &symbols, const GroupingRules &rules)
      : symbols(symbols), rules(rules), forms(numbers) {}
  void visit(Block &block);

  SmallVector<Group> groups;

private:
  /// The last thing that accesses to some memory cannot be moved across.
  struct Obstacle {
    unsigned epoch = 0;
    Operation *op = nullptr;
    /// If it is a store: its common value, which stores can still share.
    std::optional<unsigned> base;
    /// The bytes that the stores since then may have touched.
    Residues written = 0;
  };

  bool isCandidate(Operation &op) const;
  void visit(Operation *op, unsigned order);
  void visitBufferAccess(Operation *op, unsigned order);
  Obstacle &getObstacle(spirv::GlobalVariableOp variable);
  Linear getAddress(const Place &place);
  Residues getResidues(Operation *access, const std::optional<Place> &place);
  void add(Operation *op, const Place &place, unsigned order);

  SymbolTable &symbols;
  const GroupingRules &rules;
  ValueNumbers numbers;
  LinearForms forms;
  unsigned lastEpoch = 0;
  Obstacle ofAll, ofShared;
  DenseMap<std::pair<uint32_t, uint32_t>, Obstacle> ofRestricted;
  DenseMap<std::pair<unsigned, unsigned>, unsigned> groupIndices;
  /// The epoch of the last access to each common value and offset.
  DenseMap<std::pair<unsigned, int64_t>, unsigned> accessEpochs;
};

} // namespace

Grouper::Obstacle &Grouper::getObstacle(spirv::GlobalVariableOp variable) {
  if (!variable || (rules.bindingsMayAlias &&
                    !isDecoratedThroughout(variable, Decoration::Restrict)))
    return ofShared;
  return ofRestricted[{variable.getDescriptorSet().value_or(0),
                       variable.getBinding().value_or(0) & INT32_MAX}];
}

static StringRef describeObstacle(Operation *op) {
  const grammar::Instruction *instruction = getInstruction(op);
  if (!instruction)
    return "control flow";
  if (instruction->opcode == spv::OpStore)
    return "a store that may alias";
  if (instruction->opcode == spv::OpLoad)
    return "a load that may alias or is volatile";
  if (instruction->opcode == spv::OpFunctionCall)
    return "a call";
  return StringSwitch<StringRef>(instruction->family)
      .Case("Atomic", "an atomic")
      .Case("Barrier", "a barrier")
      .Case("Image", "an image access")
      .Default(instruction->name);
}

unsigned Place::getAddressBits() const {
  return indices.empty() ? 32
                         : indices[0].first.getType().getIntOrFloatBitWidth();
}

Linear Grouper::getAddress(const Place &place) {
  unsigned bits = place.getAddressBits();
  Linear address{{}, place.offset};
  for (auto [index, stride] : place.indices)
    address.add(forms.get(index, bits - llvm::countr_zero(stride)), stride,
                bits);
  return address;
}

/// Accesses with no residue in common are apart, however their bindings
/// overlap. This is what lets a kernel that may run in place fuse its stores.
Residues Grouper::getResidues(Operation *access,
                              const std::optional<Place> &place) {
  unsigned size = getPlainSize(getAccessedType(access));
  if (!rules.bindingsAreAligned || !place || !place->variable || !size)
    return anywhere;
  Linear address = getAddress(*place);
  unsigned period = 1u << std::min(forms.getTermZeros(address),
                                   llvm::Log2_32(descriptorAlignment));
  Residues residues = 0;
  for (unsigned byte : llvm::seq(descriptorAlignment))
    residues |= ((byte - address.constant) % period < size) << byte;
  return residues;
}

void Grouper::add(Operation *op, const Place &place, unsigned order) {
  Type type = getAccessedType(op);
  unsigned size = getPlainSize(type);
  Linear address = getAddress(place);
  int64_t offset = llvm::SignExtend64(address.constant, place.getAddressBits());
  if (!llvm::isInt<48>(offset))
    return;
  SmallVector<uint64_t> key = {
      reinterpret_cast<uint64_t>(Place(place).variable.getOperation()),
      place.descriptor ? numbers.get(place.descriptor) : 0,
      rules.sameType ? reinterpret_cast<uint64_t>(type.getAsOpaquePointer())
                     : size};
  address.appendTerms(key);
  unsigned base = numbers.get(key);

  Obstacle &own = getObstacle(place.variable);
  auto getLast = [&] { return own.epoch > ofAll.epoch ? own : ofAll; };
  if (rules.stores && (own.base != base || offset % size ||
                       accessEpochs.lookup({base, offset}) == getLast().epoch))
    own = {++lastEpoch, op, offset % size ? std::nullopt : std::optional(base)};
  if (rules.stores)
    own.written |= getResidues(op, place);
  Obstacle last = getLast();
  unsigned before = accessEpochs.lookup({base, offset - size});
  if (rules.remarks && before && before != last.epoch && last.op)
    emitRemark(op->getLoc(), "not fused with its neighbour: ")
        << describeObstacle(last.op) << " comes between them";
  accessEpochs[{base, offset}] = last.epoch;

  auto [index, isNew] =
      groupIndices.try_emplace({base, last.epoch}, groups.size());
  if (isNew)
    groups.push_back({size,
                      {},
                      1u << std::min(forms.getTermZeros(address),
                                     llvm::Log2_32(descriptorAlignment))});
  Group &group = groups[index->second];
  group.accesses.push_back({op, offset, order});
  if (unsigned declared = getDeclaredAlignment(op);
      declared > group.alignment) {
    group.alignment = declared;
    group.phase = offset;
  }
}

void Grouper::visitBufferAccess(Operation *op, unsigned order) {
  Value pointer = op->getOperand(0);
  spirv::GlobalVariableOp variable =
      findVariable(getRootPointer(pointer), symbols);
  if (isOrdered(op, variable)) {
    ofAll = {++lastEpoch, op};
    return;
  }
  std::optional<Place> place =
      isCandidate(*op) ? Place::of(pointer, symbols) : std::nullopt;
  // An address may point into any binding, even a restricted one.
  if (place && canFuse(getAccessedType(op), *place)) {
    if (!variable && rules.stores && !ofRestricted.empty())
      ofAll = {++lastEpoch, op};
    add(op, *place, order);
    if (variable && rules.stores && &getObstacle(variable) != &ofShared &&
        !rules.bindingsMayAlias)
      ofShared = {++lastEpoch, op};
  } else if (rules.stores || getOpcode(op) == spv::OpStore) {
    Obstacle &own = variable ? getObstacle(variable) : ofAll;
    if (!variable || getOpcode(op) == spv::OpStore || !own.written ||
        (own.written & getResidues(op, Place::of(pointer, symbols))))
      own = {++lastEpoch, op};
    if (!rules.bindingsMayAlias)
      ofShared = {++lastEpoch, op};
  }
}

void Grouper::visit(Operation *op, unsigned order) {
  numbers.visit(op);
  if (!op->getNumRegions() && isMemoryEffectFree(op))
    return;
  const grammar::Instruction *instruction = getInstruction(op);
  spv::Op opcode = instruction ? instruction->opcode : spv::OpNop;
  if (opcode == spv::OpLoad || opcode == spv::OpStore) {
    if (op->getNumOperands() &&
        isa<spirv::PointerType>(op->getOperand(0).getType()) &&
        isBufferPointer(op->getOperand(0)))
      visitBufferAccess(op, order);
    return;
  }
  bool onlyReads =
      isa<PackedLoadOp>(op) || (instruction && instruction->family == "Image" &&
                                opcode != spv::OpImageWrite);
  if ((onlyReads && !rules.stores) || opcode == spv::OpVariable ||
      (instruction && instruction->family == "Derivative") ||
      isa<LabelOp, HeaderOp>(op) || isNonSemantic(op))
    return;
  ofAll = {++lastEpoch, op};
}

bool Grouper::isCandidate(Operation &op) const {
  return (rules.stores ? isa<spirv::StoreOp>(op) : isa<spirv::LoadOp>(op)) &&
         isBufferPointer(op.getOperand(0));
}

void Grouper::visit(Block &block) {
  if (llvm::count_if(block, [&](Operation &op) { return isCandidate(op); }) < 2)
    return;
  numbers.enterBlock();
  accessEpochs.clear();
  ofAll = {++lastEpoch};
  for (auto [order, op] : llvm::enumerate(block))
    visit(&op, order);
}

SmallVector<Group> findGroups(spirv::FuncOp function, SymbolTable &symbols,
                              const GroupingRules &rules) {
  Grouper grouper(symbols, rules);
  function.walk<WalkOrder::PreOrder>(
      [&](Block *block) { grouper.visit(*block); });
  llvm::erase_if(grouper.groups,
                 [](const Group &group) { return group.accesses.size() < 2; });
  for (Group &group : grouper.groups)
    llvm::sort(
        group.accesses, [](const BufferAccess &a, const BufferAccess &b) {
          return std::pair(a.offset, a.order) < std::pair(b.offset, b.order);
        });
  return std::move(grouper.groups);
}

} // namespace mlir::air
