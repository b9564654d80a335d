#include "Transforms/Air/PointerAnalysis.h"

#include <numeric>

namespace mlir::air {

constexpr Offsets anywhere{0, 1};

static uint64_t magnitude(uint64_t value) {
  return int64_t(value) < 0 ? -value : value;
}

bool Targets::add(const Targets &other) {
  Offsets before = offsets;
  if (nonNull().empty())
    offsets = other.offsets;
  else if (!other.nonNull().empty())
    offsets.modulus =
        std::gcd(std::gcd(offsets.modulus, other.offsets.modulus),
                 magnitude(uint64_t(offsets.residue) - other.offsets.residue));
  if (other.nonNull().empty())
    offsets = before;
  if (llvm::includes(roots, other.roots))
    return offsets != before;
  SmallVector<unsigned, 2> all;
  std::ranges::set_union(roots, other.roots, std::back_inserter(all));
  roots = std::move(all);
  return true;
}

/// Whether `bytes` at `a` may overlap the 8 at `b`.
static bool overlaps(Offsets a, unsigned bytes, Offsets b) {
  int64_t distance = uint64_t(b.residue) - a.residue;
  int64_t modulus = std::gcd(a.modulus, b.modulus);
  if (modulus <= 0)
    return distance > -8 && distance < bytes;
  distance = llvm::mod(distance, modulus);
  return distance < bytes || modulus - distance < 8;
}

static bool isBufferPointer(Type type) {
  auto pointer = dyn_cast<PointerType>(type);
  return pointer && isBufferSpace(pointer.getSpace());
}

void PointerAnalysis::addRoot(Value value) {
  auto variable = value.getDefiningOp<VariableOp>();
  targets[value].roots = {unsigned(roots.size())};
  roots.push_back({value, variable ? variable.getData().has_value()
                                   : isBufferPointer(value.getType())});
}

void PointerAnalysis::add(Value value, const Targets &more) {
  changed |= targets.find(value)->second.add(more);
}

bool PointerAnalysis::isRaw(Value pointer) const {
  return llvm::any_of(get(pointer).nonNull(),
                      [&](unsigned root) { return roots[root].isRaw; });
}

void PointerAnalysis::escape(Value pointer) {
  Targets anyOffset{get(pointer).roots, anywhere};
  changed |= escaped[pointer.getType()].add(anyOffset);
  // What is reached through a real address may be anything.
  for (unsigned root : anyOffset.nonNull())
    if (isBufferPointer(pointer.getType()))
      changed |= !std::exchange(roots[root].isRaw, true);
}

Targets PointerAnalysis::fromInteger(Type type) {
  if (isBufferPointer(type))
    return {{AddressRoot}, anywhere};
  Targets known = escaped.lookup(type);
  known.add({{isHandle(type) ? AddressRoot : NullRoot}, anywhere});
  return known;
}

/// Other data over a pointer makes it a real address. Narrow accesses at
/// unknown places are taken to stay in their own array.
void PointerAnalysis::visitPlainAccess(const MemoryAccess &access,
                                       const Targets &place) {
  unsigned bytes = getBytes(access.type);
  auto store = dyn_cast<StoreOp>(access.op);
  bool isZero = store && matchPattern(store.getValue(), m_Zero());
  bool mayPun =
      isZero || (bytes >= 8 && getElementTypeOrSelf(access.type).isInteger());
  for (unsigned index : place.nonNull()) {
    Root &root = roots[index];
    auto meets = [&](Offsets other) {
      return (mayPun || (!place.offsets.modulus && !other.modulus)) &&
             overlaps(place.offsets, bytes, other);
    };
    if (isZero) {
      for (Offsets other : root.loaded)
        if (meets(other))
          changed |= root.stored[other][Type()].add({{NullRoot}});
    } else if (store
                   ? llvm::any_of(root.loaded, meets)
                   : llvm::any_of(root.stored, [&](auto &cell) {
                       return cell.second.size() > cell.second.count(Type()) &&
                              meets(cell.first);
                     })) {
      changed |= !std::exchange(root.isRaw, true);
    }
  }
}

void PointerAnalysis::visitAccess(const MemoryAccess &access) {
  Targets place = get(access.getPointer());
  if (!isReference(access.type))
    return visitPlainAccess(access, place);
  auto store = dyn_cast<StoreOp>(access.op);
  if (isRaw(access.getPointer())) {
    for (unsigned root : place.nonNull())
      changed |= !std::exchange(roots[root].isRaw, true);
    if (store)
      escape(store.getValue());
    else
      add(access.op->getResult(0), fromInteger(access.type));
    return;
  }
  for (unsigned index : place.nonNull()) {
    Root &root = roots[index];
    if (store) {
      changed |=
          root.stored[place.offsets][access.type].add(get(store.getValue()));
      continue;
    }
    changed |= root.loaded.insert(place.offsets).second;
    for (auto &[offsets, cell] : root.stored)
      for (auto &[type, held] : cell)
        if ((!type || type == access.type ||
             (isHandle(access.type) && isBufferPointer(type) &&
              held.has(AddressRoot))) &&
            overlaps(place.offsets, 8, offsets))
          add(access.op->getResult(0), held);
  }
  if (!store && place.has(NullRoot))
    add(access.op->getResult(0), {{NullRoot}});
}

void PointerAnalysis::visit(Operation *op) {
  if (auto step = dyn_cast<OffsetOp>(op)) {
    Targets moved = get(step.getBase());
    Offsets &offsets = moved.offsets;
    if (std::optional<int64_t> index = matchInteger(step.getIndex()))
      offsets.residue += *index * step.getStride();
    else
      offsets.modulus = std::gcd(offsets.modulus, magnitude(step.getStride()));
    add(step, moved);
  } else if (auto cast = dyn_cast<ToIntegerOp>(op)) {
    escape(cast.getInput());
  } else if (auto cast = dyn_cast<FromIntegerOp>(op)) {
    add(cast, fromInteger(cast.getType()));
  } else if (auto access = MemoryAccess::of(op)) {
    if (keepsPointers)
      visitAccess(*access);
  } else {
    for (OpOperand &use : op->getOpOperands()) {
      if (!isReference(use.get().getType()))
        continue;
      const Targets &source = get(use.get());
      forEachDestination(use, [&](Value to) { add(to, source); });
      // An argument and its result get one type.
      if (isa<LoopOp>(op))
        add(op->getResult(use.getOperandNumber()), source);
    }
  }
}

PointerAnalysis::PointerAnalysis(EntryOp entry, ArrayRef<Operation *> ops)
    : roots{{nullptr, false}, {nullptr, true}} {
  auto track = [&](Value value) {
    if (!isReference(value.getType()))
      return false;
    if (value.getDefiningOp<NullOp>())
      targets[value] = {{NullRoot}};
    else if (value.getDefiningOp<AddressZeroOp>())
      targets[value] = {{AddressRoot}};
    else if (isRoot(value))
      addRoot(value);
    else
      targets[value];
    return true;
  };
  for (Block &block : entry.getBody())
    llvm::for_each(block.getArguments(), track);
  SmallVector<Operation *> relevant;
  bool mayLookBack = false;
  for (Operation *op : ops) {
    if (isa<arith::ArithDialect>(op->getDialect()) && !isa<arith::SelectOp>(op))
      continue;
    if (auto loop = dyn_cast<LoopOp>(op))
      llvm::for_each(loop.getBody().getArguments(), track);
    bool defines = llvm::count_if(op->getResults(), track);
    if (!defines && llvm::none_of(op->getOperandTypes(), isReference))
      continue;
    relevant.push_back(op);
    if (auto access = MemoryAccess::of(op))
      keepsPointers |= isReference(access->type);
    mayLookBack |= op->getNumSuccessors() || isa<RepeatOp, FromIntegerOp>(op);
  }
  do {
    changed = false;
    for (Operation *op : relevant)
      visit(op);
  } while (changed && (mayLookBack || keepsPointers));
}

} // namespace mlir::air
