// MLIR's effects say only that a call or a subgroup operation may do anything.
// Here an instruction goes by its family, and a call by its function's body:
//
//   uint twice(uint x) { return 2 * x; }       nothing
//   uint word(uint i) { return words[i]; }     reads buffers
//   void next(inout uint i) { i++; }           writes its operands
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "AirDialect/Analysis/SPIRV/BufferPlace.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

constexpr Effects anything{true, true, true, true};
/// A deeper call may do anything, which keeps the stack small.
constexpr unsigned maxCallDepth = 64;

bool isPureInstruction(Operation *op) {
  // Upstream gives its conversions of pointers no effects at all.
  return isa<spirv::ConvertUToPtrOp, spirv::ConvertPtrToUOp>(op) ||
         (!op->getNumRegions() && !op->hasTrait<OpTrait::IsTerminator>() &&
          isMemoryEffectFree(op));
}

bool readsConstantMemory(Operation *op) {
  auto load = dyn_cast<spirv::LoadOp>(op);
  if (!load || load.getMemoryAccess())
    return false;
  Type root = getRootPointer(load.getPtr()).getType();
  using enum spirv::StorageClass;
  return llvm::is_contained({Input, PushConstant, Uniform},
                            getStorageClass(root)) &&
         !isStorageBuffer(root);
}

bool isOwnMemory(Value pointer) {
  auto type = dyn_cast<spirv::PointerType>(pointer.getType());
  using enum spirv::StorageClass;
  return type &&
         llvm::is_contained({Function, Private}, type.getStorageClass());
}

/// Without a variable, only the members of a block can say that it is volatile
/// or coherent, and an access through any other type would lose that.
static bool isInSharedBlock(Value address) {
  for (;; address = address.getDefiningOp()->getOperand(0)) {
    if (hasDecoratedMember(address.getType(), spirv::Decoration::Volatile) ||
        hasDecoratedMember(address.getType(), spirv::Decoration::Coherent))
      return true;
    if (!isAccessChain(address.getDefiningOp()))
      return false;
  }
}

bool isOrdered(Operation *access, const SymbolTable &symbols) {
  SmallVector<uint32_t, 4> flags = getLiterals(access);
  if (!flags.empty() && flags[0] & ~spv::MemoryAccessAlignedMask)
    return true;
  auto variable = cast_or_null<spirv::GlobalVariableOp>(
      findRootVariable(access->getOperand(0), symbols));
  return variable ? isDecoratedAnywhere(variable, spirv::Decoration::Volatile)
                  : isInSharedBlock(access->getOperand(0));
}

Effects EffectAnalysis::get(Operation *op, unsigned depth) {
  // Only these two have effects that depend on more than their class.
  if (pureClasses.contains(op->getName().getAsOpaquePointer()))
    return {};
  bool isPure = isPureInstruction(op);
  if (isPure && !isa<InstOp, MetalOp>(op))
    pureClasses.insert(op->getName().getAsOpaquePointer());
  if (isPure || op->getNumSuccessors() || isNonSemantic(op) ||
      isa<LabelOp, HeaderOp, spirv::SelectionOp, spirv::LoopOp, spirv::MergeOp>(
          op))
    return {};
  if (auto call = dyn_cast<spirv::FunctionCallOp>(op))
    return getOfCall(symbols.lookup(call.getCalleeAttr().getAttr()), depth);
  if (isa<PackedLoadOp>(op))
    return {.readsBuffers = true};
  if (isBufferAccess(op))
    return {.readsBuffers = true,
            .writesBuffers =
                getOpcode(op) == spv::OpStore || isOrdered(op, symbols)};

  const grammar::Instruction *instruction = getInstruction(op);
  StringRef family = instruction ? StringRef(instruction->family) : "";
  spv::Op opcode = getOpcode(op);
  if (llvm::is_contained({spv::OpVariable, spv::OpLoad, spv::OpStore}, opcode))
    return {.writesOperands = opcode == spv::OpStore};
  // A texel buffer may be a view of a buffer.
  if (family == "Image")
    return {.readsBuffers = true, .writesBuffers = opcode == spv::OpImageWrite};
  if (family == "Derivative" || family == "Non-Uniform" ||
      (family == "Group" && op->getNumResults() &&
       llvm::none_of(op->getOperandTypes(), llvm::IsaPred<spirv::PointerType>)))
    return {};
  return {.readsBuffers = true, .writesBuffers = true, .writesOperands = true};
}

Effects EffectAnalysis::getOfCall(Operation *function, unsigned depth) {
  if (!function || depth > maxCallDepth ||
      cast<spirv::FuncOp>(function).isExternal())
    return anything;
  // That is also what a recursive call finds.
  if (auto [known, isNew] = functions.try_emplace(function, anything); !isNew)
    return known->second;
  Effects all;
  function->getRegion(0).walk([&](Operation *op) {
    if (isa<spirv::ReturnOp, spirv::ReturnValueOp, spirv::UnreachableOp>(op))
      return;
    Effects own = get(op, depth + 1);
    all.readsBuffers |= own.readsBuffers;
    all.writesBuffers |= own.writesBuffers;
    all.writesPrivate |= own.writesPrivate;
    for (Value operand : op->getOperands()) {
      if (!own.writesOperands || !isOwnMemory(operand) ||
          getOpcode(getRootPointer(operand)) == spv::OpVariable)
        continue;
      bool isPrivate =
          getStorageClass(operand.getType()) == spirv::StorageClass::Private;
      (isPrivate ? all.writesPrivate : all.writesOperands) = true;
    }
  });
  return functions[function] = all;
}

} // namespace mlir::air
