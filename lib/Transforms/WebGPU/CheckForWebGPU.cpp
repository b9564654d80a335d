#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

#define GEN_PASS_DEF_CHECKFORWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static const char *findInVariable(spirv::GlobalVariableOp variable) {
  using enum spirv::StorageClass;
  if (variable.storageClass() == Workgroup &&
      (variable.getInitializer() || variable->hasAttr(initializerAttrName)))
    return "initializers of workgroup variables";
  if (variable.storageClass() != Input && variable.storageClass() != Output)
    return nullptr;
  if (variable.getBuiltIn() == "ClipDistance" ||
      variable.getBuiltIn() == "CullDistance")
    return "clip or cull distances";
  if (variable.getLocation() && !getPlainSize(getPointee(variable.getType())))
    return "inputs or outputs that are blocks, arrays or matrices";
  return nullptr;
}

static const char *findInComparison(Operation *sample) {
  SmallVector<uint32_t, 4> literals = getLiterals(sample);
  uint32_t mask = literals.empty() ? 0 : literals[0];
  if (mask & (spv::ImageOperandsBiasMask | spv::ImageOperandsGradMask))
    return "depth comparison with a bias or gradients";
  if ((mask & spv::ImageOperandsLodMask) && sample->getNumOperands() > 3 &&
      !matchPattern(sample->getOperand(3), m_AnyZeroFloat()))
    return "depth comparison at a level other than the constant 0";
  return nullptr;
}

/// What WebGPU lacks of this op, if anything.
static const char *findMissingFeature(Operation *op) {
  if (auto variable = dyn_cast<spirv::GlobalVariableOp>(op))
    return findInVariable(variable);
  const grammar::Instruction *instruction = getInstruction(op);
  if (!instruction)
    return nullptr;
  if (instruction->opcode == spv::OpImageQueryLod)
    return "query for the level of detail";
  if (instruction->opcode == spv::OpImageTexelPointer)
    return "atomics on textures";
  if (instruction->name.contains("Dref"))
    return findInComparison(op);
  bool isSigned = instruction->name.starts_with("OpAtomicSM");
  if ((isSigned || instruction->name.starts_with("OpAtomicUM")) &&
      op->getNumResults() &&
      isSigned != op->getResultTypes()[0].isSignedInteger())
    return "atomic minimum or maximum whose signedness is not its buffer's";
  return nullptr;
}

namespace {

struct CheckForWebGPU : impl::CheckForWebGPUBase<CheckForWebGPU> {
  void runOnOperation() override {
    bool hasWarned = false;
    getOperation().walk([&](Operation *op) {
      if (getOpcode(op) == spv::OpAtomicCompareExchange && !op->use_empty() &&
          !std::exchange(hasWarned, true))
        emitWarning(op->getLoc(),
                    "wgpu's SPIR-V reader may reject, or abort on, a "
                    "compare-and-swap whose result is used");
      const char *feature = findMissingFeature(op);
      if (!feature)
        return WalkResult::advance();
      emitError(op->getLoc(), "WebGPU has no ") << feature;
      signalPassFailure();
      return WalkResult::interrupt();
    });
  }
};

} // namespace
} // namespace mlir::air
