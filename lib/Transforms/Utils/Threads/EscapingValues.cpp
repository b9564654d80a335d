// A value leaves each if or loop between its definition and its last use as one
// more result. Where it was not computed, it is undefined:
//
//   air.if %c { %x = ... }         %y = air.if %c { %x = ...; air.yield %x }
//   else { }                 ==>        else { air.yield %undef }
//   use %x                         use %y
//
// Ops are numbered in the order of the text, so a value escapes from a block if
// its last use has a higher number than the block's last op.
#include "Transforms/Utils/Threads/EscapingValues.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"

namespace mlir::air {

namespace {
class Exporter {
public:
  explicit Exporter(EntryOp entry) : entry(entry), e(entry) {}

  void run() {
    unsigned time = 0;
    for (Operation *op : listOps(entry)) {
      ++time;
      for (Value operand : op->getOperands())
        if (operand.getParentBlock() != op->getBlock() &&
            operand.getParentBlock() != &entry.front())
          lastUse[operand] = time;
    }
    if (!lastUse.empty())
      visit(entry.front());
    // Their results were keys until now.
    for (Operation *op : replaced) {
      op->dropAllUses();
      op->erase();
    }
  }

private:
  struct Escape {
    Value original, current;
  };

  /// Returns the values that are defined in the block and used after it.
  SmallVector<Escape> visit(Block &block) {
    SmallVector<Escape> defined;
    auto define = [&](Value original, Value current) {
      if (lastUse.contains(original))
        defined.push_back({original, current});
    };
    for (Value argument : block.getArguments())
      define(argument, argument);
    for (Operation &original : llvm::make_early_inc_range(block)) {
      ++now;
      if (!visible.empty())
        for (OpOperand &use : original.getOpOperands())
          if (Value outside = visible.lookup(use.get()))
            use.set(outside);
      SmallVector<Escape> escapes;
      SmallVector<unsigned, 2> counts;
      for (Region &region : original.getRegions()) {
        llvm::append_range(escapes, visit(region.front()));
        counts.push_back(escapes.size());
      }
      if (escapes.empty()) {
        for (Value result : original.getResults())
          define(result, result);
        continue;
      }
      Operation *wider = widen(&original, escapes, counts[0]);
      Values exported(original.getResults());
      for (const Escape &escape : escapes)
        exported.push_back(escape.original);
      for (auto [value, result] : llvm::zip(exported, wider->getResults())) {
        visible[value] = result;
        define(value, result);
      }
      replaced.push_back(&original);
    }
    llvm::erase_if(defined, [&](const Escape &escape) {
      return lastUse[escape.original] <= now;
    });
    return defined;
  }

  /// The first `inFirst` escapes are from the first region.
  Operation *widen(Operation *op, ArrayRef<Escape> escapes, unsigned inFirst) {
    SmallVector<Type> types(op->getResultTypes());
    Values yields[2], undefined;
    for (auto [index, escape] : llvm::enumerate(escapes)) {
      types.push_back(escape.current.getType());
      undefined.push_back(e.undef(types.back()));
      yields[index >= inFirst].push_back(escape.current);
      yields[index < inFirst].push_back(undefined.back());
    }
    for (auto [region, values] : llvm::zip(op->getRegions(), yields)) {
      Operation &end = region.front().back();
      end.insertOperands(end.getNumOperands(), values);
    }
    if (auto loop = dyn_cast<LoopOp>(op)) {
      op->insertOperands(op->getNumOperands(), undefined);
      for (Value value : undefined)
        loop.getBody().addArgument(value.getType(), op->getLoc());
    }
    return moveRegions(op, types);
  }

  EntryOp entry;
  Emitter e;
  DenseMap<Value, unsigned> lastUse;
  /// The result that stands for a value, once its if or loop has ended.
  DenseMap<Value, Value> visible;
  SmallVector<Operation *> replaced;
  unsigned now = 0;
};
} // namespace

void exportEscapingValues(EntryOp entry) { Exporter(entry).run(); }

} // namespace mlir::air
