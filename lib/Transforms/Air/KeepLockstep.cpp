// Puts SIMD-group barriers where one lane may read or overwrite what another
// has just touched:
//
//   air.store %x, %shared[%lane]            air.store %x, %shared[%lane]
//   %y = air.load %shared[%other]     ==>   air.barrier simdgroup
//                                           %y = air.load %shared[%other]
//
// A barrier goes in the outermost block that separates the two accesses, since
// an emulated one makes every thread run the regions around it.
#include "Transforms/Air/Steps.h"

namespace mlir::air {

#define GEN_PASS_DEF_KEEPLOCKSTEP
#include "AirDialect/Passes.h.inc"

namespace {
/// What some code does to one variable.
struct Touch {
  void add(const Touch &other) {
    hasManyBases |=
        other.hasManyBases || (stores && other.stores && base != other.base);
    if (!stores)
      base = other.base;
    first = std::min(first, other.first);
    last = std::max(last, other.last);
    loads |= other.loads;
    stores |= other.stores;
    updates |= other.updates;
    isVolatile |= other.isVolatile;
  }

  bool conflictsWith(const Touch &other, bool isNextIteration) const {
    // A compiler for Apple's GPUs may reorder plain stores that are a constant
    // apart, too. Loading a tile is a row of those.
    bool isApart =
        base == other.base && !hasManyBases && !other.hasManyBases &&
        ((isNextIteration && base) || last < other.first || other.last < first);
    if (stores && other.stores && (isVolatile || other.isVolatile || !isApart))
      return true;
    auto disturbs = [](const Touch &a, const Touch &b) {
      return (a.stores && (b.loads || b.updates)) || (a.updates && b.loads);
    };
    return disturbs(*this, other) || disturbs(other, *this);
  }

  bool loads = false, stores = false, updates = false, isVolatile = false;
  /// The stores' offsets are `base` plus a constant from `first` to `last`.
  Value base;
  int64_t first = INT64_MAX, last = INT64_MIN;
  bool hasManyBases = false;
};

struct Touches {
  void add(const Touches &other) {
    for (const auto &[root, touch] : other.byRoot)
      byRoot[root].add(touch);
  }
  bool conflictsWith(const Touches &other, bool isNextIteration = false) const {
    return llvm::any_of(other.byRoot, [&](const auto &row) {
      return byRoot.lookup(row.first).conflictsWith(row.second,
                                                    isNextIteration);
    });
  }
  llvm::SmallMapVector<Value, Touch, 2> byRoot;
};

/// What code does before its first barrier and after its last.
struct Summary {
  Touches first, last;
  /// Whether some way through it meets no barrier.
  bool isOpen = true;
};

class Orderer {
public:
  Orderer(EntryOp entry, bool isEmulated) : e(entry), isEmulated(isEmulated) {}

  Summary order(Block &block) {
    Summary all;
    for (Operation &op : block) {
      Summary next = order(&op);
      if (all.last.conflictsWith(next.first))
        separate(all, &op);
      if (all.isOpen)
        all.first.add(next.first);
      if (!next.isOpen)
        all.last = {};
      all.last.add(next.last);
      all.isOpen &= next.isOpen;
    }
    return all;
  }

private:
  void separate(Summary &before, Operation *op) {
    e.before(op);
    e.make<BarrierOp>(Scope::Simdgroup, 0);
    before.last = {};
    before.isOpen = false;
  }

  Summary order(Operation *op) {
    // An emulated exchange has barriers of its own.
    if (isa<BarrierOp>(op) || (isEmulated && isSimd(op)))
      return {{}, {}, /*isOpen=*/false};
    if (auto loop = dyn_cast<LoopOp>(op)) {
      Block &body = loop.getBody().front();
      Summary all = order(body);
      if (all.last.conflictsWith(all.first, /*isNextIteration=*/true))
        separate(all, &body.back());
      return all;
    }
    if (auto choice = dyn_cast<IfOp>(op)) {
      Summary all = order(choice.getThenRegion().front());
      Summary other = order(choice.getElseRegion().front());
      all.first.add(other.first);
      all.last.add(other.last);
      all.isOpen |= other.isOpen;
      return all;
    }
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    if (!access || getSpace(access->getPointer()) != Space::Threadgroup)
      return {};
    auto [root, offset] = splitResolved(access->getPointer());
    Touches one;
    Touch &touch = one.byRoot[root];
    touch = {!access->writes(), isa<StoreOp>(op),
             isa<AtomicOp>(op) && access->writes(), access->isVolatile()};
    if (touch.stores) {
      std::tie(touch.base, touch.first) =
          offset ? splitAddend(offset) : std::pair<Value, uint64_t>();
      touch.last = touch.first;
    }
    return {one, one};
  }

  Emitter e;
  bool isEmulated;
};
} // namespace

static LogicalResult keepLockstep(EntryOp entry) {
  Options options = Options::of(entry);
  if (options.target == Target::Metal || entry->hasAttr(emulatedAttrName))
    return success();
  bool isEmulated = emulatesSimdGroups(options);
  bool touches = false, reliesOnLanes = isEmulated;
  for (Operation *op : listOps(entry)) {
    reliesOnLanes |= isSimd(op);
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    if (!access || getSpace(access->getPointer()) != Space::Threadgroup)
      continue;
    if (!splitResolved(access->getPointer()).first)
      return op->emitError("--keep-lockstep needs --resolve-pointers first");
    touches = true;
    reliesOnLanes |= access->isVolatile();
  }
  if (!touches || !reliesOnLanes)
    return success();
  if (!entry.getBody().hasOneBlock())
    return entry.emitError("--keep-lockstep needs --structurize first");
  Orderer(entry, isEmulated).order(entry.front());
  return success();
}

namespace {
struct KeepLockstep
    : EntryPass<impl::KeepLockstepBase<KeepLockstep>, keepLockstep> {};
} // namespace

} // namespace mlir::air
