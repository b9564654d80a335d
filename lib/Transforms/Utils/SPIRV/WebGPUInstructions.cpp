#include "Transforms/Utils/SPIRV/WebGPUInstructions.h"
#include "AirDialect/Dialect.h"

namespace mlir::air {

using Signedness = IntegerType::SignednessSemantics;

/// The signedness that an instruction gives its integers, if it gives any.
/// Where either will do, the operand and the result must still agree. A
/// signless type is written as unsigned.
static std::optional<Signedness>
getSignedness(const grammar::Instruction &instruction) {
  auto isOneOf = [&](ArrayRef<spv::Op> core, ArrayRef<GLSLstd450> extended) {
    return llvm::is_contained(core, instruction.opcode) ||
           llvm::is_contained(extended, GLSLstd450(instruction.extended));
  };
  if (isOneOf({spv::OpSDiv, spv::OpSRem, spv::OpSMod, spv::OpSNegate,
               spv::OpShiftRightArithmetic, spv::OpConvertSToF,
               spv::OpConvertFToS, spv::OpBitFieldSExtract},
              {GLSLstd450SAbs, GLSLstd450SSign, GLSLstd450SMin, GLSLstd450SMax,
               GLSLstd450SClamp, GLSLstd450FindSMsb, GLSLstd450Ldexp}))
    return IntegerType::Signed;
  if (isOneOf({spv::OpUDiv, spv::OpUMod, spv::OpShiftRightLogical,
               spv::OpConvertUToF, spv::OpConvertFToU, spv::OpBitFieldUExtract,
               spv::OpBitCount},
              {GLSLstd450UMin, GLSLstd450UMax, GLSLstd450UClamp,
               GLSLstd450FindUMsb, GLSLstd450FindILsb}))
    return IntegerType::Signless;
  return std::nullopt;
}

/// `type` itself unless it is an integer, or a vector of them.
static Type withSignedness(Type type, Signedness signedness) {
  auto scalar = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  if (!scalar)
    return type;
  scalar = IntegerType::get(type.getContext(), scalar.getWidth(), signedness);
  return withElement(type, scalar);
}

bool hasWrongSignedness(Operation *op) {
  const grammar::Instruction *instruction =
      op->getNumResults() == 1 ? getInstruction(op) : nullptr;
  std::optional<Signedness> signedness =
      instruction ? getSignedness(*instruction) : std::nullopt;
  auto isWrong = [&](Type type) {
    return type != withSignedness(type, *signedness);
  };
  return signedness && (isWrong(op->getResult(0).getType()) ||
                        llvm::any_of(op->getOperandTypes(), isWrong));
}

Value createWithSignedness(OpBuilder &builder, Location loc,
                           const grammar::Instruction &instruction, Type type,
                           ValueRange operands) {
  std::optional<Signedness> signedness = getSignedness(instruction);
  if (!signedness)
    return createInst(builder, loc, instruction.name, type, operands);
  auto converted = llvm::map_to_vector(operands, [&](Value operand) {
    return createBitcast(builder, loc, operand,
                         withSignedness(operand.getType(), *signedness));
  });
  Value result = createInst(builder, loc, instruction.name,
                            withSignedness(type, *signedness), converted);
  return createBitcast(builder, loc, result, type);
}

bool isNonFinite(spirv::ConstantOp constant) {
  // The writer refuses floats of any other width.
  if (!getElementTypeOrSelf(constant.getType()).isF32())
    return false;
  if (auto lanes = dyn_cast<DenseFPElementsAttr>(constant.getValue()))
    return !llvm::all_of(lanes, std::mem_fn(&APFloat::isFinite));
  auto scalar = dyn_cast<FloatAttr>(constant.getValue());
  return scalar && !scalar.getValue().isFinite();
}

bool selectsComposites(Operation *op) {
  return getOpcode(op) == spv::OpSelect && op->getNumOperands() == 3 &&
         isa<spirv::StructType, spirv::ArrayType, spirv::MatrixType>(
             op->getOperand(1).getType());
}

uint32_t getImageOperands(Operation *op) {
  SmallVector<uint32_t, 4> literals = getLiterals(op);
  return literals.empty() ? 0 : literals[0];
}

/// Whether a copy of `source` anywhere below it would give the same value.
static bool canBeRepeated(Operation *source) {
  if (auto load = dyn_cast<spirv::LoadOp>(source))
    return isHandleType(load.getType());
  return isa<spirv::AddressOfOp>(source) || isAccessChain(source) ||
         llvm::is_contained(
             {spv::OpCopyObject, spv::OpImage, spv::OpSampledImage},
             getOpcode(source));
}

bool isFarPointer(OpOperand &use) {
  Type type = use.get().getType();
  Operation *source = use.get().getDefiningOp();
  if (!source || !(isa<spirv::PointerType>(type) || isHandleType(type)))
    return false;
  Block *home = source->getBlock();
  return !home->isEntryBlock() &&
         !home->findAncestorOpInBlock(*use.getOwner()) && canBeRepeated(source);
}

} // namespace mlir::air
