// A fused load is done where the first of its run was, so it needs the tests
// and addresses of the later ones there. They are copied, and the originals die
// with their users. A test of alignment needs only low bits, which a loop often
// leaves alone:
//
//   for (i = i0; ...; i += 4)
//     load a[base + 80 * j + i]       has the low bits of base + i0
#include "Transforms/Utils/SPIRV/Hoister.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

/// Deeper expressions stay where they are, which keeps the work linear.
constexpr unsigned maxDepth = 48, maxLowBitsDepth = 8;

/// Whether each index is a constant, into something of a constant size.
static bool hasFixedIndices(Operation *chain) {
  Type type = getPointee(chain->getOperand(0).getType());
  for (Value index : chain->getOperands().drop_front()) {
    std::optional<uint64_t> number = getConstantInt(index);
    auto composite = dyn_cast<spirv::CompositeType>(type);
    auto array = dyn_cast<spirv::ArrayType>(type);
    if (!number || !composite || !composite.hasCompileTimeKnownNumElements() ||
        *number >= composite.getNumElements() ||
        (array &&
         getSpecLength(chain->getParentOfType<spirv::ModuleOp>(), array)))
      return false;
    type = composite.getElementType(*number);
  }
  return true;
}

/// Whether the place exists whatever a branch has tested. Any descriptor of an
/// array may be missing.
static bool isAlwaysThere(Value pointer) {
  for (; isAccessChain(pointer.getDefiningOp());
       pointer = pointer.getDefiningOp()->getOperand(0))
    if (!hasFixedIndices(pointer.getDefiningOp()))
      return false;
  return isOwnMemory(pointer) ||
         getStorageClass(pointer.getType()) == spirv::StorageClass::Input ||
         !getArrayElement(getPointee(pointer.getType()));
}

/// Whether the op computes or reads a value, whatever the threads around it do.
static bool isRepeatable(Operation *op, bool readsVariables) {
  if (auto load = dyn_cast<spirv::LoadOp>(op))
    return readsConstantMemory(op) ||
           (readsVariables && isOwnMemory(load.getPtr()) &&
            !load.getMemoryAccess());
  const grammar::Instruction *instruction = getInstruction(op);
  return isPureInstruction(op) &&
         !(instruction && instruction->family == "Image");
}

/// A branch may be all that keeps these from a fault.
static bool mayFault(Operation *op) {
  if (llvm::is_contained({spv::OpLoad, spv::OpArrayLength}, getOpcode(op)))
    return !isAlwaysThere(op->getOperand(0));
  return llvm::is_contained(
             {spv::OpUDiv, spv::OpUMod, spv::OpSDiv, spv::OpSRem, spv::OpSMod},
             getOpcode(op)) &&
         !llvm::isUInt<6>(getConstantInt(op->getOperand(1)).value_or(0) - 1);
}

bool canLeaveArm(Operation *op) {
  return isRepeatable(op, /*readsVariables=*/true) && !mayFault(op);
}

bool Hoister::canCopy(Operation *op) const {
  return isRepeatable(op, readsVariables) &&
         (order.getTrace(op->getBlock()) == trace || !mayFault(op));
}

bool Hoister::canHoist(Value value, unsigned depth) {
  if (order.isBefore(value, position))
    return true;
  if (auto found = answers.find(value); found != answers.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  bool answer =
      op && depth < maxDepth && canCopy(op) &&
      llvm::all_of(
          op->getOperands(),
          [&](Value operand) { return canHoist(operand, depth + 1); });
  return answers[value] = answer;
}

Value Hoister::hoist(OpBuilder &builder, Value value) {
  if (order.isBefore(value, position))
    return value;
  if (!copies.contains(value)) {
    assert(canHoist(value) && "ask first");
    for (Value operand : value.getDefiningOp()->getOperands())
      hoist(builder, operand);
    builder.clone(*value.getDefiningOp(), copies);
  }
  return copies.lookup(value);
}

static Value getIncoming(BlockOperand &edge, BlockArgument argument) {
  return cast<BranchOpInterface>(edge.getOwner())
      .getSuccessorOperands(edge.getOperandNumber())[argument.getArgNumber()];
}

/// The first value of a loop's counter, if its step has that many low zeros.
static Value findFirstValue(BlockArgument counter, unsigned bits,
                            TrailingZeros &zeros) {
  Value first;
  for (BlockOperand &edge : counter.getOwner()->getUses()) {
    Value incoming = getIncoming(edge, counter);
    if (auto passed = dyn_cast<BlockArgument>(incoming);
        passed && passed.getOwner()->hasOneUse())
      incoming = getIncoming(*passed.getOwner()->use_begin(), passed);
    Operation *sum = incoming.getDefiningOp();
    if (getOpcode(sum) == spv::OpIAdd &&
        llvm::is_contained(sum->getOperands(), counter)) {
      if (zeros.get(sum->getOperand(sum->getOperand(0) == counter)) < bits)
        return nullptr;
    } else if (std::exchange(first, incoming)) {
      return nullptr;
    }
  }
  return first;
}

Value Hoister::hoistLowBits(OpBuilder &builder, Value value, unsigned bits,
                            const ProgramOrder::Loop &loop,
                            TrailingZeros &zeros, unsigned depth) {
  auto type = dyn_cast<IntegerType>(value.getType());
  if (canHoist(value))
    return hoist(builder, value);
  if (!type || bits > type.getWidth() || depth > maxLowBitsDepth)
    return nullptr;
  if (zeros.get(value) >= bits)
    return createConstantInt(builder, value.getLoc(), type, 0);
  if (auto counter = dyn_cast<BlockArgument>(value)) {
    Value first = counter.getOwner() == loop.header
                      ? findFirstValue(counter, bits, zeros)
                      : nullptr;
    return first && canHoist(first) ? hoist(builder, first) : nullptr;
  }

  Operation *op = value.getDefiningOp();
  switch (getOpcode(op)) {
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic:
  case spv::OpShiftLeftLogical:
    if (getConstantInt(op->getOperand(1)).value_or(64) >= type.getWidth())
      return nullptr;
    if (unsigned amount = *getConstantInt(op->getOperand(1));
        getOpcode(op) == spv::OpShiftLeftLogical)
      bits -= std::min(bits, amount);
    else
      bits += amount;
    break;
  case spv::OpIMul:
    if (std::optional<uint64_t> factor = getConstantInt(op->getOperand(1)))
      bits -= std::min<unsigned>(bits, llvm::countr_zero(*factor));
    break;
  case spv::OpIAdd:
  case spv::OpISub:
  case spv::OpBitcast:
  case spv::OpUConvert:
  case spv::OpSConvert:
    break;
  default:
    return nullptr;
  }
  IRMapping operands;
  for (Value operand : op->getOperands()) {
    Value low = hoistLowBits(builder, operand, bits, loop, zeros, depth + 1);
    if (!low)
      return nullptr;
    operands.map(operand, low);
  }
  return builder.clone(*op, operands)->getResult(0);
}

Operation *findLoopStart(const ProgramOrder &order,
                         const ProgramOrder::Loop &loop, Operation *inside) {
  Operation *start = nullptr;
  for (Block *source : loop.header->getPredecessors())
    if (order.getPosition(&source->back()) < loop.begin &&
        std::exchange(start, &source->back()))
      return nullptr;
  if (!start)
    return nullptr;
  // The first block of a region may hold only its branch.
  if (start->getBlock()->isEntryBlock() &&
      !isa<spirv::FuncOp>(start->getParentOp()))
    start = start->getParentOp();
  else if (isa_and_nonnull<HeaderOp>(start->getPrevNode()))
    start = start->getPrevNode();
  bool isAround =
      start->isProperAncestor(inside) || order.dominates(start, inside);
  return isAround ? start : nullptr;
}

} // namespace mlir::air
