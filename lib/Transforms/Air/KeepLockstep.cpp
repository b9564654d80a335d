// Puts SIMD-group barriers where one lane may read or overwrite what another
// has just touched:
//
//   air.store %x, %shared[%lane]            air.store %x, %shared[%lane]
//   %y = air.load %shared[%other]     ==>   air.barrier simdgroup
//                                           %y = air.load %shared[%other]
//
// A barrier goes in the outermost block that separates the two accesses, since
// an emulated one makes every thread run the regions around it.
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"

namespace mlir::air {

#define GEN_PASS_DEF_KEEPLOCKSTEP
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
/// How a value changes from one iteration to the next: not at all, by a step
/// that never brings it back, or in any way.
enum class Motion { None, Steady, Any };
} // namespace

static Motion getMotion(Value value, LoopOp loop, unsigned depth = 0) {
  Block &body = loop.getBody().front();
  if (!loop.getBody().isAncestor(value.getParentRegion()))
    return Motion::None;
  if (auto counter = dyn_cast<BlockArgument>(value))
    return counter.getOwner() == &body &&
                   splitAddend(
                       body.back().getOperand(counter.getArgNumber() + 1))
                           .first == value
               ? Motion::Steady
               : Motion::Any;
  using namespace arith;
  Operation *op = value.getDefiningOp();
  if (depth > 8 || !isPlain(op))
    return Motion::Any;
  Motion motion = Motion::None;
  for (Value operand : op->getOperands())
    motion = std::max(motion, getMotion(operand, loop, depth + 1));
  bool isLinear = isa<AddIOp, SubIOp, ExtSIOp, ExtUIOp, TruncIOp>(op) ||
                  (isa<MulIOp, ShLIOp>(op) && matchInteger(op->getOperand(1)));
  return isLinear || motion == Motion::None ? motion : Motion::Any;
}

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
    // Updates of two kinds do not commute, as if one looked at the value.
    loads |= other.loads || (update && other.update && update != other.update);
    stores |= other.stores;
    update = update ? update : other.update;
    isVolatile |= other.isVolatile;
  }

  /// `other` comes in the next iteration of `loop`, if there is one.
  bool conflictsWith(const Touch &other, LoopOp loop) const {
    // A compiler for Apple's GPUs may reorder plain stores that are a constant
    // apart, too. Loading a tile is a row of those.
    bool isApart = base == other.base && !hasManyBases && !other.hasManyBases &&
                   (loop && base && getMotion(base, loop) != Motion::None
                        ? getMotion(base, loop) == Motion::Steady
                        : last < other.first || other.last < first);
    if (stores && other.stores && (isVolatile || other.isVolatile || !isApart))
      return true;
    auto disturbs = [](const Touch &a, const Touch &b) {
      return (a.stores && (b.loads || b.update)) || (a.update && b.loads);
    };
    return disturbs(*this, other) || disturbs(other, *this) ||
           (update && other.update && update != other.update);
  }

  bool loads = false, stores = false, isVolatile = false;
  /// The kind of its atomics that write.
  std::optional<Combine> update;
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
  bool conflictsWith(const Touches &other, LoopOp loop = nullptr) const {
    return llvm::any_of(other.byRoot, [&](const auto &row) {
      return byRoot.lookup(row.first).conflictsWith(row.second, loop);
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

/// Summarizes code from the inside out, and separates neighbours that conflict.
class Orderer {
public:
  Orderer(EntryOp entry, bool isEmulated, bool usesBarriers)
      : e(entry), isEmulated(isEmulated), usesBarriers(usesBarriers) {}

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
    countStatistic(usesBarriers ? "added-barriers" : "added-fences");
    if (usesBarriers)
      e.make<BarrierOp>(Scope::Simdgroup, Memories::None);
    else
      e.make<FenceOp>(Scope::Threadgroup, Memories::Threadgroup);
    before.last = {};
    before.isOpen = false;
  }

  Summary order(Operation *op) {
    // An emulated exchange has barriers of its own.
    auto fence = dyn_cast<FenceOp>(op);
    if (isa<BarrierOp>(op) || (isEmulated && isSimd(op)) ||
        (fence && !usesBarriers &&
         bitEnumContainsAny(fence.getFlags(), Memories::Threadgroup)))
      return {{}, {}, /*isOpen=*/false};
    if (auto function = dyn_cast<FunctionOp>(op)) {
      Summary all = order(function.getBody().front());
      // An offset is another one in each call.
      for (Touches *touches : {&all.first, &all.last})
        for (Touch &touch : llvm::make_second_range(touches->byRoot))
          touch.hasManyBases = touch.stores;
      functions[op] = std::move(all);
      return {};
    }
    if (auto call = dyn_cast<CallOp>(op))
      return functions[call.getFunction()];
    if (auto loop = dyn_cast<LoopOp>(op)) {
      Block &body = loop.getBody().front();
      Summary all = order(body);
      if (all.last.conflictsWith(all.first, loop))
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
    touch.stores = !access->reads();
    touch.isVolatile = access->isVolatile();
    auto atomic = dyn_cast<AtomicOp>(op);
    if (atomic && access->writes())
      touch.update = atomic.getKind();
    // The order of an atomic shows if it is looked at, or replaces the value.
    touch.loads = atomic ? !op->use_empty() || atomic.getKind() >= Combine::Load
                         : !touch.stores;
    if (touch.stores) {
      std::tie(touch.base, touch.first) =
          offset ? splitAddend(offset) : std::pair<Value, uint64_t>();
      touch.last = touch.first;
      // A tile covers what other lanes store at any offset.
      touch.hasManyBases = access->isOfTile();
    }
    return {one, one};
  }

  Emitter e;
  bool isEmulated, usesBarriers;
  DenseMap<Operation *, Summary> functions;
};
} // namespace

/// A barrier makes the host require a subgroup size. So a kernel that shows no
/// sign of relying on its lanes gets fences: they keep a driver's compiler from
/// moving its accesses, and the device's own lockstep does the rest.
static void orderAccesses(EntryOp entry, const Options &options) {
  bool isEmulated = options.emulatesSimdGroups(), touches = false;
  bool reliesOnLanes = isEmulated || !options.has(Capability::SubgroupBarriers);
  entry.walk([&](Operation *op) {
    reliesOnLanes |= isSimd(op) || usesTiles(op);
    std::optional<MemoryAccess> access = MemoryAccess::of(op);
    if (access && getSpace(access->getPointer()) == Space::Threadgroup) {
      touches = true;
      reliesOnLanes |= access->isVolatile();
    }
  });
  if (touches)
    Orderer(entry, isEmulated, reliesOnLanes).order(entry.front());
}

namespace {
struct KeepLockstep : EntryPass<impl::KeepLockstepBase<KeepLockstep>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    countStatistic("added-barriers", 0);
    Options options = Options::of(entry);
    if (options.has(Capability::AppleThreads) ||
        entry.has(Guarantee::EmulatedSimd))
      return success();
    if (failed(requireStructured(*this, entry)) ||
        failed(requireResolved(*this, entry)))
      return failure();
    orderAccesses(entry, options);
    entry.add(Guarantee::KeptLockstep);
    return success();
  }
};
} // namespace

} // namespace mlir::air
