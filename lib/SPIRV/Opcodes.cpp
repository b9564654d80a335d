#include "SPIRV/Opcodes.h"
#include "SPIRV/Grammar.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::air::grammar {

static StringRef getFamily(spv::Op opcode) {
  const Instruction *instruction = findInstruction(opcode);
  return instruction ? instruction->family : StringLiteral("");
}

static StringRef getName(spv::Op opcode) {
  const Instruction *instruction = findInstruction(opcode);
  return instruction ? instruction->name : StringLiteral("");
}

bool isAnnotation(spv::Op opcode) { return getFamily(opcode) == "Annotation"; }

bool isAtomic(spv::Op opcode) { return getFamily(opcode) == "Atomic"; }

bool isBarrier(spv::Op opcode) { return getFamily(opcode) == "Barrier"; }

bool isDebug(spv::Op opcode) { return getFamily(opcode) == "Debug"; }

bool isDerivative(spv::Op opcode) { return getFamily(opcode) == "Derivative"; }

bool isImageInstruction(spv::Op opcode) { return getFamily(opcode) == "Image"; }

bool isModeSetting(spv::Op opcode) {
  return getFamily(opcode) == "Mode-Setting";
}

bool isSubgroupInstruction(spv::Op opcode) {
  return getFamily(opcode) == "Non-Uniform";
}

/// Extensions' types are in several families.
bool declaresType(spv::Op opcode) {
  return getName(opcode).starts_with("OpType");
}

bool onlyComputes(spv::Op opcode) {
  return llvm::is_contained({"Arithmetic", "Bit", "Composite", "Conversion",
                             "Relational_and_Logical"},
                            getFamily(opcode)) ||
         getName(opcode).ends_with("AccessChain") ||
         llvm::is_contained(
             {spv::OpArrayLength, spv::OpImageTexelPointer, spv::OpUndef},
             opcode);
}

bool isPlainSample(spv::Op opcode) {
  return llvm::is_contained(
      {spv::OpImageSampleImplicitLod, spv::OpImageSampleExplicitLod,
       spv::OpImageSampleDrefImplicitLod, spv::OpImageSampleDrefExplicitLod,
       spv::OpImageSampleProjImplicitLod, spv::OpImageSampleProjExplicitLod,
       spv::OpImageSampleProjDrefImplicitLod,
       spv::OpImageSampleProjDrefExplicitLod},
      opcode);
}

bool hasImplicitLevel(spv::Op opcode) {
  return llvm::is_contained(
      {spv::OpImageSampleImplicitLod, spv::OpImageSampleDrefImplicitLod,
       spv::OpImageSampleProjImplicitLod, spv::OpImageSampleProjDrefImplicitLod,
       spv::OpImageSparseSampleImplicitLod,
       spv::OpImageSparseSampleDrefImplicitLod,
       spv::OpImageSparseSampleProjImplicitLod,
       spv::OpImageSparseSampleProjDrefImplicitLod},
      opcode);
}

bool comparesDepth(spv::Op opcode) {
  return llvm::is_contained(
      {spv::OpImageSampleDrefImplicitLod, spv::OpImageSampleDrefExplicitLod,
       spv::OpImageSampleProjDrefImplicitLod,
       spv::OpImageSampleProjDrefExplicitLod,
       spv::OpImageSparseSampleDrefImplicitLod,
       spv::OpImageSparseSampleDrefExplicitLod,
       spv::OpImageSparseSampleProjDrefImplicitLod,
       spv::OpImageSparseSampleProjDrefExplicitLod, spv::OpImageDrefGather,
       spv::OpImageSparseDrefGather},
      opcode);
}

bool isProjective(spv::Op opcode) {
  return llvm::is_contained({spv::OpImageSampleProjImplicitLod,
                             spv::OpImageSampleProjExplicitLod,
                             spv::OpImageSampleProjDrefImplicitLod,
                             spv::OpImageSampleProjDrefExplicitLod,
                             spv::OpImageSparseSampleProjImplicitLod,
                             spv::OpImageSparseSampleProjExplicitLod,
                             spv::OpImageSparseSampleProjDrefImplicitLod,
                             spv::OpImageSparseSampleProjDrefExplicitLod},
                            opcode);
}

} // namespace mlir::air::grammar
