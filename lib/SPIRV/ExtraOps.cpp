#include "SPIRV/ExtraOps.h"
#include "SPIRV/Opcodes.h"

#define GET_OP_CLASSES
#include "AirDialect/SPIRV/ExtraOps.cpp.inc"

namespace mlir::air {

void registerSPIRVExtras(DialectRegistry &registry) {
  registry.insert<spirv::SPIRVDialect>();
  // spirv.module admits no op of another dialect.
  registry.addExtension(+[](MLIRContext *, spirv::SPIRVDialect *dialect) {
    [&]<typename... Ops>(std::tuple<Ops...> *) {
      (RegisteredOperationName::insert<Ops>(*dialect), ...);
    }(static_cast<std::tuple<
#define GET_OP_LIST
#include "AirDialect/SPIRV/ExtraOps.cpp.inc"
          > *>(nullptr));
  });
}

static const grammar::Instruction *verifyOpcode(Operation *op, StringRef name) {
  const grammar::Instruction *instruction = grammar::findInstruction(name);
  if (!instruction)
    op->emitOpError() << "'" << name << "' is not a SPIR-V instruction";
  return instruction;
}

LogicalResult InstOp::verify() {
  const grammar::Instruction *instruction = verifyOpcode(*this, getOpcode());
  if (!instruction)
    return failure();
  if (getResult() && !instruction->hasResult && !instruction->extended)
    return emitOpError() << getOpcode() << " has no result";
  bool namesSet = getOpcode() == "OpExtInst";
  if (namesSet != bool(getSet()) ||
      (namesSet && getLiterals().value_or(ArrayRef<int32_t>()).size() != 1))
    return emitOpError("OpExtInst, and nothing else, takes a number and a set");
  return success();
}

LogicalResult ExitOp::verify() {
  return success(verifyOpcode(*this, getOpcode()));
}

LogicalResult GlobalInstOp::verify() {
  const grammar::Instruction *instruction = verifyOpcode(*this, getOpcode());
  if (!instruction)
    return failure();
  if (instruction->hasType != bool(getType()))
    return emitOpError() << getOpcode()
                         << (getType() ? " has no type" : " needs a type");
  return success();
}

namespace {
enum class Effect { None, Read, Any };
} // namespace

static Effect getImageEffect(const grammar::Instruction &instruction) {
  switch (instruction.opcode) {
  case spv::OpImageRead:
  case spv::OpImageSparseRead:
    return Effect::Read;
  case spv::OpImageWrite:
  case spv::OpImageQueryLod:
  case spv::OpImageSampleFootprintNV:
    return Effect::Any;
  case spv::OpSampledImage: // Must stay in the block of its users.
    return Effect::Any;
  default:
    return grammar::hasImplicitLevel(instruction.opcode) ? Effect::Any
                                                         : Effect::None;
  }
}

static Effect getEffect(InstOp op) {
  const grammar::Instruction *instruction =
      grammar::findInstruction(op.getOpcode());
  if (!instruction)
    return Effect::Any;
  if (instruction->extended)
    return llvm::any_of(op->getOperandTypes(),
                        llvm::IsaPred<spirv::PointerType>)
               ? Effect::Any
               : Effect::None;
  if (grammar::isImageInstruction(instruction->opcode))
    return getImageEffect(*instruction);
  return grammar::onlyComputes(instruction->opcode) ? Effect::None
                                                    : Effect::Any;
}

void MetalOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

void InstOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  Effect effect = getEffect(*this);
  if (effect != Effect::None)
    effects.emplace_back(MemoryEffects::Read::get());
  if (effect == Effect::Any)
    effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace mlir::air
