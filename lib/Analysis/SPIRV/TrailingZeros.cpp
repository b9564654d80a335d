// An optimistic fixed point. It assumes that all 64 bits are zero in every
// value that the one in question depends on, and lowers the counts until they
// hold. That is what sees round a loop:
//
//   for (i = 8 * n; ...; i += 4)   =>   i has two trailing zeros
//
// MLIR's dataflow solver would visit the whole function; this visits only what
// an address is made of.
#include "Analysis/SPIRV/TrailingZeros.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

/// Everything that is stored in a function variable; nothing if it escapes.
static SmallVector<Value> getStoredValues(spirv::VariableOp variable) {
  SmallVector<Value> stored(variable->getOperands());
  for (OpOperand &use : variable->getUses()) {
    Operation *user = use.getOwner();
    if (isa<spirv::StoreOp>(user) && use.getOperandNumber() == 0)
      stored.push_back(user->getOperand(1));
    else if (!isa<spirv::LoadOp>(user) && !isNonSemantic(user))
      return {};
  }
  return stored;
}

static SmallVector<Value> getIncomingValues(BlockArgument argument) {
  SmallVector<Value> incoming;
  for (BlockOperand &edge : argument.getOwner()->getUses())
    incoming.push_back(
        cast<BranchOpInterface>(edge.getOwner())
            .getSuccessorOperands(
                edge.getOperandNumber())[argument.getArgNumber()]);
  return incoming;
}

/// The values that the low bits of `value` follow from. A function variable
/// stands for all that it ever holds.
static SmallVector<Value> getSources(Value value) {
  if (auto variable = value.getDefiningOp<spirv::VariableOp>())
    return getStoredValues(variable);
  if (!value.getType().isInteger())
    return {};
  if (auto argument = dyn_cast<BlockArgument>(value))
    return getIncomingValues(argument);
  Operation *op = value.getDefiningOp();
  if (isa<spirv::SelectionOp, spirv::LoopOp>(op))
    return {op->getRegion(0).back().back().getOperand(
        cast<OpResult>(value).getResultNumber())};
  switch (getOpcode(op)) {
  case spv::OpSelect:
    return op->getOperands().drop_front();
  case spv::OpLoad:
  case spv::OpIAdd:
  case spv::OpISub:
  case spv::OpIMul:
  case spv::OpSNegate:
  case spv::OpBitwiseAnd:
  case spv::OpBitwiseOr:
  case spv::OpBitwiseXor:
  case spv::OpShiftLeftLogical:
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic:
  case spv::OpUConvert:
  case spv::OpSConvert:
  case spv::OpBitcast:
  case spv::OpCopyObject:
    return op->getOperands();
  default:
    return {};
  }
}

bool isFromHost(Value value) {
  while (llvm::is_contained({spv::OpCompositeExtract, spv::OpBitcast},
                            getOpcode(value)))
    value = value.getDefiningOp()->getOperand(0);
  auto load = value.getDefiningOp<spirv::LoadOp>();
  if (!load)
    return isa_and_nonnull<spirv::ReferenceOfOp, ValueOfOp>(
        value.getDefiningOp());
  return !isOwnMemory(load.getPtr()) &&
         getStorageClass(load.getPtr().getType()) != spirv::StorageClass::Input;
}

unsigned TrailingZeros::evaluate(Value value, ArrayRef<Value> sources) const {
  if (std::optional<uint64_t> constant = getConstantInt(value))
    return llvm::countr_zero(*constant);
  if (hopes && isFromHost(value))
    return 64;
  if (sources.empty())
    return 0;
  unsigned first = known.lookup(sources.front());
  unsigned last = known.lookup(sources.back());
  std::optional<uint64_t> amount = getConstantInt(sources.back());
  switch (getOpcode(value)) {
  case spv::OpIMul:
    return std::min(first + last, 64u);
  case spv::OpBitwiseAnd:
    return std::max(first, last);
  case spv::OpShiftLeftLogical:
    return std::min<uint64_t>(first + (amount.value_or(0) & 63), 64);
  case spv::OpShiftRightLogical:
  case spv::OpShiftRightArithmetic:
    return amount && *amount < first ? first - *amount : 0;
  default:
    for (Value source : sources)
      first = std::min(first, known.lookup(source));
    return first;
  }
}

unsigned TrailingZeros::get(Value value) {
  DenseMap<Value, SmallVector<Value>> sources, dependents;
  SmallVector<Value> pending;
  if (known.try_emplace(value, 64).second)
    pending.push_back(value);
  for (size_t next = 0; next < pending.size(); ++next) {
    Value reached = pending[next];
    for (Value source : sources[reached] = getSources(reached)) {
      dependents[source].push_back(reached);
      if (known.try_emplace(source, 64).second)
        pending.push_back(source);
    }
  }
  llvm::SetVector<Value> worklist(llvm::from_range, pending);
  while (!worklist.empty()) {
    Value next = worklist.pop_back_val();
    unsigned zeros = evaluate(next, sources[next]);
    if (zeros < known[next]) {
      known[next] = zeros;
      worklist.insert_range(dependents[next]);
    }
  }
  return known[value];
}

} // namespace mlir::air
