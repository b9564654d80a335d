// Unoptimized SPIR-V keeps each local in a variable, and a translator keeps its
// registers in Private ones. A load has the value of an earlier access that
// dominates it, unless a write lies between them in program order, or in a loop
// that is around the load alone:
//
//   r[1] = x;
//   if (c) r[2] = y;
//   ... r[1] ...                      x
//   ... r[2] ...                      not known
//   while (...) { r[1]; r[1]++; }     not known
//
// No phi is made, so the work is linear, whatever the number of variables.
#include "AirDialect/Analysis/SPIRV/KnownLoads.h"
#include "AirDialect/Analysis/SPIRV/BufferPlace.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "AirDialect/Analysis/SPIRV/ProgramOrder.h"
#include "SPIRV/Queries.h"

#include <map>

namespace mlir::air {

/// The variable or parameter that a pointer leads into, or null.
static const void *getRootKey(Value pointer) {
  Value root = getRootPointer(pointer);
  if (auto address = root.getDefiningOp<spirv::AddressOfOp>())
    return address.getVariableAttr().getAsOpaquePointer();
  return getOpcode(root) == spv::OpVariable ? root.getAsOpaquePointer()
                                            : nullptr;
}

static bool isParameter(Value pointer) {
  auto root = dyn_cast<BlockArgument>(getRootPointer(pointer));
  return root && root.getOwner()->isEntryBlock() &&
         getStorageClass(root.getType()) == spirv::StorageClass::Function;
}

namespace {

/// Positions, in order.
using Writes = SmallVector<unsigned, 2>;

/// A number or an address at constant indices.
struct Place {
  Writes stores;
  /// The last store, or the first load since.
  Operation *source = nullptr;
  unsigned position = 0;
};

class Finder {
public:
  Finder(const ProgramOrder &order, EffectAnalysis &effects)
      : order(order), effects(effects) {}

  void noteWrites(Operation *op, unsigned position);
  /// Call it for each op in turn, once all writes are noted.
  Operation *findSource(Operation *op, unsigned position);

private:
  Place *findPlace(Operation *access);
  SmallVector<const Writes *, 4> getWrites(Value pointer, const Place &place);

  const ProgramOrder &order;
  EffectAnalysis &effects;
  /// By the root, and the indices from the last to the first.
  std::map<std::pair<const void *, SmallVector<uint64_t, 2>>, Place> places;
  /// Writes that may be to more than one place.
  std::map<const void *, Writes> ofRoots;
  Writes ofParameters, ofPrivate, ofOwnMemory, ofBuffers, ofAll;
};

} // namespace

Place *Finder::findPlace(Operation *access) {
  if (!isa<spirv::LoadOp, spirv::StoreOp>(access) ||
      !isa<IntegerType, FloatType, spirv::PointerType>(
          getAccessedType(access)) ||
      !getLiterals(access).empty())
    return nullptr;
  Value pointer = access->getOperand(0);
  auto variable = cast_or_null<spirv::GlobalVariableOp>(
      findRootVariable(pointer, effects.getSymbols()));
  if (isOrdered(access, effects.getSymbols()))
    return nullptr;
  // A store to a buffer may be dropped, if it is outside.
  if (!isOwnMemory(pointer) &&
      (!variable || !isBufferAccess(access) || isa<spirv::StoreOp>(access) ||
       isDecoratedAnywhere(variable, spirv::Decoration::Coherent)))
    return nullptr;

  const void *root = isParameter(pointer)
                         ? getRootPointer(pointer).getAsOpaquePointer()
                         : getRootKey(pointer);
  SmallVector<uint64_t, 2> path;
  for (; isAccessChain(pointer.getDefiningOp());
       pointer = pointer.getDefiningOp()->getOperand(0))
    for (Value index :
         llvm::reverse(pointer.getDefiningOp()->getOperands().drop_front())) {
      std::optional<uint64_t> number = getConstantInt(index);
      if (!number)
        return nullptr;
      path.push_back(*number);
    }
  return root ? &places[{root, path}] : nullptr;
}

void Finder::noteWrites(Operation *op, unsigned position) {
  if (isa<spirv::FuncOp>(op))
    return ofAll.push_back(position);
  Effects own = effects.get(op);
  if (own.writesBuffers)
    ofBuffers.push_back(position);
  if (own.writesPrivate)
    ofPrivate.push_back(position);
  for (Value operand : op->getOperands()) {
    if (!own.writesOperands || !isOwnMemory(operand))
      continue;
    // Two parameters may be one variable.
    if (isParameter(operand))
      ofParameters.push_back(position);
    else if (Place *place = findPlace(op))
      place->stores.push_back(position);
    else if (const void *root = getRootKey(operand))
      ofRoots[root].push_back(position);
    else
      ofOwnMemory.push_back(position);
  }
}

SmallVector<const Writes *, 4> Finder::getWrites(Value pointer,
                                                 const Place &place) {
  if (!isOwnMemory(pointer))
    return {&ofAll, &ofBuffers};
  if (isParameter(pointer))
    return {&ofAll, &ofOwnMemory, &ofParameters};
  SmallVector<const Writes *, 4> all = {&ofAll, &ofOwnMemory, &place.stores,
                                        &ofRoots[getRootKey(pointer)]};
  if (getStorageClass(pointer.getType()) == spirv::StorageClass::Private)
    all.push_back(&ofPrivate);
  return all;
}

Operation *Finder::findSource(Operation *op, unsigned position) {
  Place *place = findPlace(op);
  if (!place)
    return nullptr;
  if (isa<spirv::LoadOp>(op) && place->source) {
    unsigned end = position;
    for (const ProgramOrder::Loop *loop = order.getLoop(op->getBlock());
         loop && loop->begin > place->position; loop = order.getParent(*loop))
      end = loop->end;
    auto isBetween = [&](const Writes *writes) {
      const unsigned *next = llvm::upper_bound(*writes, place->position);
      return next != writes->end() && *next < end;
    };
    if (llvm::none_of(getWrites(op->getOperand(0), *place), isBetween) &&
        order.dominates(place->source, op))
      return place->source;
  }
  place->source = op;
  place->position = position;
  return nullptr;
}

KnownLoads::KnownLoads(Operation *module, AnalysisManager &analyses) {
  const auto &order = analyses.getAnalysis<ProgramOrder>();
  Finder finder(order, analyses.getAnalysis<EffectAnalysis>());
  for (auto [position, op] : llvm::enumerate(order.getOps()))
    finder.noteWrites(op, position);
  for (auto [position, op] : llvm::enumerate(order.getOps()))
    if (Operation *source = finder.findSource(op, position))
      sources[op] = source;
}

Value KnownLoads::getValue(Operation *load) const {
  Operation *source = sources.lookup(load);
  if (auto store = dyn_cast_or_null<spirv::StoreOp>(source))
    return store.getValue();
  return source ? source->getResult(0) : Value();
}

} // namespace mlir::air
