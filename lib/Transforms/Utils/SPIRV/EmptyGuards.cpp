// A guard whose load is fused only chooses between that load's value and a
// default. Most defaults are zero, which the value is already:
//
//   if (c) t = x; else t = 0;     =>     t = x;        where x is 0 unless c
#include "Transforms/Utils/SPIRV/EmptyGuards.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "AirDialect/Analysis/SPIRV/ProgramOrder.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

static bool isZero(Value value) {
  auto constant = value.getDefiningOp<spirv::ConstantOp>();
  Attribute number = constant ? constant.getValue() : nullptr;
  if (auto splat = dyn_cast_or_null<SplatElementsAttr>(number))
    number = splat.getSplatValue<Attribute>();
  return isa_and_nonnull<IntegerAttr, FloatAttr>(number) &&
         getBits(number).isZero();
}

static bool keepsZero(Operation *op) {
  return llvm::is_contained({spv::OpBitcast, spv::OpUConvert, spv::OpSConvert},
                            getOpcode(op));
}

/// What one way passes on: where to, the pointer and value of a store to a
/// variable if it has one, and then the branch's operands. Nothing if it does
/// more.
static std::optional<std::pair<Block *, SmallVector<Value>>>
readArm(Block *arm) {
  auto exit = dyn_cast<spirv::BranchOp>(arm->back());
  if (!exit || arm->getNumArguments() || !arm->hasOneUse())
    return std::nullopt;
  SmallVector<Value> passed;
  for (Operation &op : arm->without_terminator()) {
    if (auto store = dyn_cast<spirv::StoreOp>(op);
        store && passed.empty() && isOwnMemory(store.getPtr()) &&
        !store.getMemoryAccess())
      llvm::append_range(passed, op.getOperands());
    else if (!keepsZero(&op) && !isa<spirv::ConstantOp>(op))
      return std::nullopt;
  }
  llvm::append_range(passed, exit.getTargetOperands());
  return {{exit.getTarget(), passed}};
}

void eraseEmptyGuard(Block *arm, ArrayRef<Value> zeroOutside,
                     DenseSet<Block *> &erased,
                     llvm::SetVector<Operation *> &sources) {
  Guard guard = Guard::of(arm);
  auto own = guard ? readArm(arm) : std::nullopt;
  if (!own)
    return;
  auto branch = cast<spirv::BranchConditionalOp>(guard.condition->getOwner());
  Block *merge = own->first, *otherArm = branch->getSuccessor(!guard.isNegated);
  auto other =
      otherArm != merge
          ? readArm(otherArm)
          : std::pair(merge,
                      SmallVector<Value>(
                          guard.isNegated ? branch.getTrueBlockArguments()
                                          : branch.getFalseBlockArguments()));
  auto isSame = [&](Value value, Value otherwise) {
    if (value == otherwise)
      return true;
    while (!llvm::is_contained(zeroOutside, value) &&
           keepsZero(value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    return llvm::is_contained(zeroOutside, value) && isZero(otherwise);
  };
  if (!other || other->first != merge ||
      !llvm::equal(own->second, other->second, isSame))
    return;

  auto selection = dyn_cast<spirv::SelectionOp>(guard.start);
  auto header = dyn_cast<HeaderOp>(guard.start);
  if (selection ? merge != selection.getMergeBlock() ||
                      !llvm::hasSingleElement(*merge)
                : !header || header.getContinueTarget())
    return;
  // Only a constant or a cast could yet be erased with another guard.
  if (Operation *condition = guard.condition->get().getDefiningOp();
      condition && !isa<spirv::ConstantOp>(condition) &&
      !keepsZero(condition) && isPureInstruction(condition))
    sources.insert(condition);
  erased.insert_range(ArrayRef({arm, otherArm == merge ? arm : otherArm}));
  Operation *exit = &arm->back();
  guard.start->getBlock()->getOperations().splice(
      guard.start->getIterator(), arm->getOperations(), arm->begin(),
      exit->getIterator());
  if (selection) {
    for (auto [argument, value] :
         llvm::zip(merge->getArguments(), exit->getOperands()))
      argument.replaceAllUsesWith(value);
    selection->replaceAllUsesWith(merge->back().getOperands());
    return selection.erase();
  }
  exit->moveBefore(branch);
  branch.erase();
  header.erase();
  arm->erase();
  if (otherArm != merge)
    otherArm->erase();
}

} // namespace mlir::air
