// A GPU counts the SIMD-groups that wait, and not where they do. So a kernel
// can have two versions of one loop, barriers and all, and let each SIMD-group
// choose. Here the two become one:
//
//   air.if %c {                        air.if %c { A1 } else { B1 }
//     A1; air.barrier; A2              air.barrier
//   } else {                   ==>     air.if %c { A2 } else { B2 }
//     B1; air.barrier; B2
//   }
//
// Two loops or ifs around barriers become one in the same way, with the values
// of both and the condition of the thread's own side.
#include "AirDialect/Analysis/Uniformity.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"
#include "Transforms/Utils/Threads/Enclosing.h"
#include "Transforms/Utils/Threads/EscapingValues.h"

namespace mlir::air {

#define GEN_PASS_DEF_PAIRBARRIERS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static Block &getSide(Operation *op, unsigned side) {
  return op->getRegion(side).front();
}

namespace {
class Pairer {
public:
  explicit Pairer(EntryOp entry) : e(entry) {
    entry.walk([&](BarrierOp barrier) {
      if (!isSimd(barrier))
        addWithEnclosing(barrier, waiting);
    });
  }

  /// The ifs that wait on both sides, outer ones first.
  SmallVector<IfOp> listCandidates() const {
    SmallVector<IfOp> all;
    for (Operation *op : waiting.empty() ? SmallVector<Operation *>()
                                         : listOpsOf<IfOp>(e.entry))
      if (waiting.contains(op) && !listWaiting(getSide(op, 0)).empty() &&
          !listWaiting(getSide(op, 1)).empty())
        all.push_back(cast<IfOp>(op));
    return all;
  }

  bool haveOneShape(Block &first, Block &second) const {
    return llvm::equal(
        listWaiting(first), listWaiting(second),
        [&](Operation *a, Operation *b) {
          return a->getName() == b->getName() && !isa<CallOp>(a) &&
                 llvm::all_of(
                     llvm::seq(a->getNumRegions()), [&](unsigned side) {
                       return haveOneShape(getSide(a, side), getSide(b, side));
                     });
        });
  }

  /// Leaves in `choice` only what follows the last barrier of each side.
  void pair(IfOp choice) {
    for (auto [a, b] : llvm::zip_equal(listWaiting(getSide(choice, 0)),
                                       listWaiting(getSide(choice, 1)))) {
      e.before(choice);
      Term condition = e(choice.getCondition());
      chooseBetween(condition, {a, b});
      if (auto barrier = dyn_cast<BarrierOp>(a)) {
        countStatistic("barriers");
        barrier.setFlags(barrier.getFlags() | cast<BarrierOp>(b).getFlags());
        a->moveBefore(choice);
        waiting.erase(b);
        b->erase();
      } else {
        merge(condition, a, b);
      }
    }
    waiting.erase(choice);
  }

private:
  SmallVector<Operation *> listWaiting(Block &block) const {
    return llvm::filter_to_vector(
        llvm::make_pointer_range(block),
        [&](Operation *op) { return waiting.contains(op); });
  }

  /// An if whose sides are what comes before these two ops in their blocks.
  IfOp chooseBetween(Value condition, std::array<Operation *, 2> ends) {
    auto choice = e.make<IfOp>(TypeRange(), condition);
    for (auto [region, end] : llvm::zip(choice->getRegions(), ends)) {
      Block &side = region.emplaceBlock(), *from = end->getBlock();
      side.getOperations().splice(side.end(), from->getOperations(),
                                  from->begin(), end->getIterator());
      OpBuilder builder = OpBuilder::atBlockEnd(&side);
      YieldOp::create(builder, e.loc, ValueRange());
    }
    return choice;
  }

  void merge(Term condition, Operation *a, Operation *b) {
    bool isLoop = isa<LoopOp>(a);
    auto join = [](auto first, auto second) {
      auto both = llvm::to_vector(first);
      llvm::append_range(both, second);
      return both;
    };
    auto types = join(a->getResultTypes(), b->getResultTypes());
    Operation *both =
        isLoop ? e.make<LoopOp>(types, join(a->getOperands(), b->getOperands()),
                                false)
               : e.make<IfOp>(types, condition.select(a->getOperand(0),
                                                      b->getOperand(0)))
                     .getOperation();
    waiting.insert(both);
    for (unsigned side : llvm::seq(a->getNumRegions())) {
      OpBuilder::InsertionGuard restore(e);
      Block &block = both->getRegion(side).emplaceBlock();
      std::array ends{&getSide(a, side).back(), &getSide(b, side).back()};
      for (Operation *end : ends)
        for (Value argument : end->getBlock()->getArguments())
          argument.replaceAllUsesWith(
              block.addArgument(argument.getType(), e.loc));
      e.setInsertionPointToEnd(&block);
      IfOp inner = chooseBetween(condition, ends);
      auto values = join(ends[0]->getOperands().drop_front(isLoop),
                         ends[1]->getOperands().drop_front(isLoop));
      if (isLoop)
        e.make<RepeatOp>(
            condition.select(ends[0]->getOperand(0), ends[1]->getOperand(0)),
            values);
      else
        e.make<YieldOp>(values);
      pair(inner);
    }
    a->replaceAllUsesWith(both->getResults().take_front(a->getNumResults()));
    b->replaceAllUsesWith(both->getResults().take_back(b->getNumResults()));
    for (Operation *op : {a, b}) {
      waiting.erase(op);
      op->erase();
    }
  }

  Emitter e;
  /// The threadgroup barriers, and the ifs, loops and calls around them.
  DenseSet<Operation *> waiting;
};

struct PairBarriers : EntryPass<impl::PairBarriersBase<PairBarriers>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    countStatistic("barriers", 0);
    if (failed(requireStructured(*this, entry)))
      return failure();
    if (Options::of(entry).has(Capability::AppleThreads))
      return success();
    Pairer pairer(entry);
    SmallVector<IfOp> candidates = pairer.listCandidates();
    if (candidates.empty())
      return success();
    UniformityAnalysis inGroup(entry), inSimdGroup(entry, Scope::Simdgroup);
    llvm::erase_if(candidates, [&](IfOp op) {
      return inGroup.hasUniformControl(op) ||
             !inSimdGroup.hasUniformControl(op);
    });
    // Inner ones first, since pairing replaces the ifs inside.
    bool isChanged = false;
    for (IfOp op : llvm::reverse(candidates)) {
      if (pairer.haveOneShape(getSide(op, 0), getSide(op, 1))) {
        pairer.pair(op);
        isChanged = true;
      } else {
        emitWarning(op.getLoc(),
                    "SIMD-groups may wait at different barriers on the two "
                    "sides of a branch, "
                    "which are not alike; one side runs after the other");
      }
    }
    if (isChanged)
      exportEscapingValues(entry);
    return success();
  }
};
} // namespace

} // namespace mlir::air
