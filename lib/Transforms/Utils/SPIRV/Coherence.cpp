// WebGPU shares memory between workgroups only through relaxed atomics. A
// buffer that is Coherent or Volatile, and both read and written, must
// therefore be accessed atomically throughout:
//
//   coherent buffer B { uint flag; };   while (flag == 0);
//                                  =>   while (atomicLoad(flag) == 0);
//
// That is not enough for a read that a fence orders, which is refused.
#include "SPIRV/Opcodes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

using spirv::Decoration;

/// The memory semantics of an op that orders memory beyond its workgroup.
static uint32_t getWideSemantics(Operation *op) {
  const grammar::Instruction *instruction = getInstruction(op);
  if (!instruction || (!grammar::isAtomic(instruction->opcode) &&
                       !grammar::isBarrier(instruction->opcode)))
    return 0;
  SmallVector<uint32_t, 4> words = getSynchronization(op);
  unsigned at = instruction->opcode == spv::OpControlBarrier;
  const uint32_t orders = spv::MemorySemanticsAcquireMask |
                          spv::MemorySemanticsReleaseMask |
                          spv::MemorySemanticsAcquireReleaseMask |
                          spv::MemorySemanticsSequentiallyConsistentMask;
  if (words.size() < at + 2 || !(words[at + 1] & orders) ||
      llvm::is_contained(
          {spv::ScopeWorkgroup, spv::ScopeSubgroup, spv::ScopeInvocation},
          words[at]))
    return 0;
  return words[at + 1];
}

static bool isVolatile(const ResourceUse &use) {
  SmallVector<uint32_t, 4> literals = getLiterals(use.op);
  return isDecoratedAnywhere(use.path.variable, Decoration::Volatile) ||
         (getOpcode(use.op) == spv::OpLoad && !literals.empty() &&
          (literals[0] & spv::MemoryAccessVolatileMask));
}

FailureOr<SmallVector<spirv::GlobalVariableOp>>
findSharedBuffers(Resources &resources) {
  DenseSet<Operation *> written;
  bool seesOtherGroups = false;
  for (ResourceUse &use : resources.uses) {
    const grammar::Instruction *instruction = getInstruction(use.op);
    bool isAtomic = instruction && grammar::isAtomic(instruction->opcode);
    seesOtherGroups |= isAtomic && !use.op->use_empty();
    spv::Op opcode = getOpcode(use.op);
    if (opcode == spv::OpStore || opcode == spv::OpImageWrite ||
        (opcode == spv::OpCopyMemory && use.operand == 0) ||
        (isAtomic && opcode != spv::OpAtomicLoad))
      written.insert(use.path.variable);
  }
  uint32_t ordered = 0;
  resources.module.walk(
      [&](Operation *op) { ordered |= getWideSemantics(op); });

  llvm::SetVector<spirv::GlobalVariableOp> shared;
  for (ResourceUse &use : resources.uses) {
    spirv::GlobalVariableOp variable = use.path.variable;
    spv::Op opcode = getOpcode(use.op);
    bool isTexture = opcode == spv::OpImageRead;
    if ((opcode != spv::OpLoad && opcode != spv::OpCopyMemory && !isTexture) ||
        !written.contains(variable))
      continue;
    bool polls = isVolatile(use);
    if (!polls && !isDecoratedAnywhere(variable, Decoration::Coherent))
      continue;
    if ((seesOtherGroups || polls) &&
        (ordered & (isTexture ? spv::MemorySemanticsImageMemoryMask
                              : spv::MemorySemanticsUniformMemoryMask)))
      return emitError(use.op->getLoc(),
                       "WebGPU has no fence between workgroups, which this "
                       "read of coherent memory relies on");
    if (isTexture && polls)
      return emitError(use.op->getLoc(), "WebGPU has no volatile textures");
    if (!isTexture)
      shared.insert(variable);
  }
  return SmallVector<spirv::GlobalVariableOp>(shared.getArrayRef());
}

} // namespace mlir::air
