// How values move through branches, ifs, loops and selects.
#ifndef AIRDIALECT_DIALECT_FLOW_H
#define AIRDIALECT_DIALECT_FLOW_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// Visits the values that an operand is passed on to, unchanged.
void forEachDestination(OpOperand &use, function_ref<void(Value)> visit);

/// Visits the operands that are passed on to a value, unchanged.
void forEachSource(Value value, function_ref<void(OpOperand &)> visit);

/// Whether the value is a block argument, a select or the result of an if or a
/// loop, and not an argument of the entry.
bool isMerge(Value value);

/// The pointers or handles that must have the same type as this one.
llvm::SetVector<Value> findConnected(Value start);

/// The ops of an entry, each after those that define its operands and before
/// those nested in it.
SmallVector<Operation *> listOps(EntryOp entry);

template <typename... Ops>
SmallVector<Operation *> listOpsOf(EntryOp entry) {
  SmallVector<Operation *> ops = listOps(entry);
  llvm::erase_if(ops, [](Operation *op) { return !isa<Ops...>(op); });
  return ops;
}

/// Whether an op without regions only computes its results from its operands.
bool isPlain(Operation *op);

/// Removes the ops and the merged values on which no effect depends, and
/// merges equal constants.
void removeDeadCode(EntryOp entry);

/// Moves the regions of an if or a loop to a new one with these results.
Operation *moveRegions(Operation *op, TypeRange results);

void replaceOp(Operation *op, ValueRange results);

} // namespace mlir::air

#endif // AIRDIALECT_DIALECT_FLOW_H
