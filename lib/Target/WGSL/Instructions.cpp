// The instructions that are one operator, or one call of a builtin function.
// SPIR-V's opcode says which sign integers have; in WGSL their type does, so
// operands and results are cast where the two differ.
#include "SPIRV/Opcodes.h"
#include "Target/WGSL/Writer.h"

namespace mlir::air::wgsl {

namespace {
/// `Own` is the sign of the result, or else of the first operand.
enum Sign { Own, Signed, Unsigned };

/// In a spelling, $N is an operand with the row's sign, #N one without a sign,
/// $* all of them, and $T the result's type. For subgroups, $S is the kind of a
/// scan, $R stands where only a reduction will do, and $D is a quad's
/// direction.
struct Row {
  StringLiteral name;
  Sign sign;
  StringLiteral spelling;
};
} // namespace

constexpr Row rows[] = {
    {"OpIAdd", Own, "($0 + $1)"},
    {"OpISub", Own, "($0 - $1)"},
    {"OpIMul", Own, "($0 * $1)"},
    {"OpBitwiseAnd", Own, "($0 & $1)"},
    {"OpBitwiseOr", Own, "($0 | $1)"},
    {"OpBitwiseXor", Own, "($0 ^ $1)"},
    {"OpIEqual", Own, "($0 == $1)"},
    {"OpINotEqual", Own, "($0 != $1)"},
    {"OpUDiv", Unsigned, "($0 / $1)"},
    {"OpUMod", Unsigned, "($0 % $1)"},
    {"OpULessThan", Unsigned, "($0 < $1)"},
    {"OpULessThanEqual", Unsigned, "($0 <= $1)"},
    {"OpUGreaterThan", Unsigned, "($0 > $1)"},
    {"OpUGreaterThanEqual", Unsigned, "($0 >= $1)"},
    {"OpSDiv", Signed, "($0 / $1)"},
    {"OpSRem", Signed, "($0 % $1)"},
    {"OpSLessThan", Signed, "($0 < $1)"},
    {"OpSLessThanEqual", Signed, "($0 <= $1)"},
    {"OpSGreaterThan", Signed, "($0 > $1)"},
    {"OpSGreaterThanEqual", Signed, "($0 >= $1)"},
    {"OpShiftLeftLogical", Own, "($0 << #1)"},
    {"OpShiftRightLogical", Unsigned, "($0 >> #1)"},
    {"OpShiftRightArithmetic", Signed, "($0 >> #1)"},
    {"OpSNegate", Signed, "(-$0)"},
    {"OpNot", Own, "(~$0)"},
    {"OpBitCount", Own, "countOneBits($0)"},
    {"OpBitReverse", Own, "reverseBits($0)"},
    {"OpBitFieldInsert", Own, "insertBits($0, $1, #2, #3)"},
    {"OpBitFieldUExtract", Unsigned, "extractBits($0, #1, #2)"},
    {"OpBitFieldSExtract", Signed, "extractBits($0, #1, #2)"},
    {"OpFAdd", Own, "($0 + $1)"},
    {"OpFSub", Own, "($0 - $1)"},
    {"OpFMul", Own, "($0 * $1)"},
    {"OpFDiv", Own, "($0 / $1)"},
    {"OpFRem", Own, "($0 % $1)"},
    {"OpFOrdEqual", Own, "($0 == $1)"},
    {"OpFOrdLessThan", Own, "($0 < $1)"},
    {"OpFOrdLessThanEqual", Own, "($0 <= $1)"},
    {"OpFOrdGreaterThan", Own, "($0 > $1)"},
    {"OpFOrdGreaterThanEqual", Own, "($0 >= $1)"},
    {"OpVectorTimesScalar", Own, "($0 * $1)"},
    {"OpMatrixTimesScalar", Own, "($0 * $1)"},
    {"OpVectorTimesMatrix", Own, "($0 * $1)"},
    {"OpMatrixTimesVector", Own, "($0 * $1)"},
    {"OpMatrixTimesMatrix", Own, "($0 * $1)"},
    {"OpLogicalAnd", Own, "($0 & $1)"},
    {"OpLogicalOr", Own, "($0 | $1)"},
    {"OpLogicalEqual", Own, "($0 == $1)"},
    {"OpLogicalNotEqual", Own, "($0 != $1)"},
    {"OpFNegate", Own, "(-$0)"},
    {"OpLogicalNot", Own, "(!$0)"},
    {"OpSelect", Own, "select($2, $1, $0)"},
    {"OpVectorExtractDynamic", Own, "$0[#1]"},
    {"OpConvertFToU", Unsigned, "$T($0)"},
    {"OpConvertUToF", Unsigned, "$T($0)"},
    {"OpConvertFToS", Signed, "$T($0)"},
    {"OpConvertSToF", Signed, "$T($0)"},
    {"OpFConvert", Own, "$T($0)"},
    {"OpAny", Own, "any($*)"},
    {"OpAll", Own, "all($*)"},
    {"OpDot", Own, "dot($*)"},
    {"OpTranspose", Own, "transpose($*)"},
    {"OpDPdx", Own, "dpdx($*)"},
    {"OpDPdy", Own, "dpdy($*)"},
    {"OpFwidth", Own, "fwidth($*)"},
    {"OpDPdxFine", Own, "dpdxFine($*)"},
    {"OpDPdyFine", Own, "dpdyFine($*)"},
    {"OpFwidthFine", Own, "fwidthFine($*)"},
    {"OpDPdxCoarse", Own, "dpdxCoarse($*)"},
    {"OpDPdyCoarse", Own, "dpdyCoarse($*)"},
    {"OpFwidthCoarse", Own, "fwidthCoarse($*)"},
    {"GL.Round", Own, "round($*)"},
    {"GL.RoundEven", Own, "round($*)"},
    {"GL.Trunc", Own, "trunc($*)"},
    {"GL.FAbs", Own, "abs($*)"},
    {"GL.FSign", Own, "sign($*)"},
    {"GL.Floor", Own, "floor($*)"},
    {"GL.Ceil", Own, "ceil($*)"},
    {"GL.Fract", Own, "fract($*)"},
    {"GL.Radians", Own, "radians($*)"},
    {"GL.Degrees", Own, "degrees($*)"},
    {"GL.Sin", Own, "sin($*)"},
    {"GL.Cos", Own, "cos($*)"},
    {"GL.Tan", Own, "tan($*)"},
    {"GL.Asin", Own, "asin($*)"},
    {"GL.Acos", Own, "acos($*)"},
    {"GL.Atan", Own, "atan($*)"},
    {"GL.Sinh", Own, "sinh($*)"},
    {"GL.Cosh", Own, "cosh($*)"},
    {"GL.Tanh", Own, "tanh($*)"},
    {"GL.Asinh", Own, "asinh($*)"},
    {"GL.Acosh", Own, "acosh($*)"},
    {"GL.Atanh", Own, "atanh($*)"},
    {"GL.Atan2", Own, "atan2($*)"},
    {"GL.Pow", Own, "pow($*)"},
    {"GL.Exp", Own, "exp($*)"},
    {"GL.Log", Own, "log($*)"},
    {"GL.Exp2", Own, "exp2($*)"},
    {"GL.Log2", Own, "log2($*)"},
    {"GL.Sqrt", Own, "sqrt($*)"},
    {"GL.InverseSqrt", Own, "inverseSqrt($*)"},
    {"GL.Determinant", Own, "determinant($*)"},
    {"GL.FMin", Own, "min($*)"},
    {"GL.FMax", Own, "max($*)"},
    {"GL.FMix", Own, "mix($*)"},
    {"GL.Step", Own, "step($*)"},
    {"GL.SmoothStep", Own, "smoothstep($*)"},
    {"GL.Fma", Own, "fma($*)"},
    {"GL.Length", Own, "length($*)"},
    {"GL.Distance", Own, "distance($*)"},
    {"GL.Cross", Own, "cross($*)"},
    {"GL.Normalize", Own, "normalize($*)"},
    {"GL.FaceForward", Own, "faceForward($*)"},
    {"GL.Reflect", Own, "reflect($*)"},
    {"GL.Refract", Own, "refract($*)"},
    {"GL.FindILsb", Own, "firstTrailingBit($*)"},
    {"GL.SAbs", Signed, "abs($*)"},
    {"GL.SSign", Signed, "sign($*)"},
    {"GL.SMin", Signed, "min($*)"},
    {"GL.SMax", Signed, "max($*)"},
    {"GL.FindSMsb", Signed, "firstLeadingBit($*)"},
    {"GL.Ldexp", Signed, "ldexp($*)"},
    {"GL.UMin", Unsigned, "min($*)"},
    {"GL.UMax", Unsigned, "max($*)"},
    {"GL.FindUMsb", Unsigned, "firstLeadingBit($*)"},
    {"GL.PackSnorm4x8", Unsigned, "pack4x8snorm($*)"},
    {"GL.PackUnorm4x8", Unsigned, "pack4x8unorm($*)"},
    {"GL.PackSnorm2x16", Unsigned, "pack2x16snorm($*)"},
    {"GL.PackUnorm2x16", Unsigned, "pack2x16unorm($*)"},
    {"GL.PackHalf2x16", Unsigned, "pack2x16float($*)"},
    {"GL.UnpackSnorm4x8", Unsigned, "unpack4x8snorm($*)"},
    {"GL.UnpackUnorm4x8", Unsigned, "unpack4x8unorm($*)"},
    {"GL.UnpackSnorm2x16", Unsigned, "unpack2x16snorm($*)"},
    {"GL.UnpackUnorm2x16", Unsigned, "unpack2x16unorm($*)"},
    {"GL.UnpackHalf2x16", Unsigned, "unpack2x16float($*)"},
    // `clamp` rejects constant bounds that are in the wrong order.
    {"GL.FClamp", Own, "min(max($0, $1), $2)"},
    {"GL.UClamp", Unsigned, "min(max($0, $1), $2)"},
    {"GL.SClamp", Signed, "min(max($0, $1), $2)"},
    // Their first operand is the scope.
    {"OpGroupNonUniformElect", Own, "subgroupElect()"},
    {"OpGroupNonUniformAll", Own, "subgroupAll($1)"},
    {"OpGroupNonUniformAny", Own, "subgroupAny($1)"},
    {"OpGroupNonUniformBroadcastFirst", Own, "subgroupBroadcastFirst($1)"},
    {"OpGroupNonUniformBallot", Unsigned, "subgroupBallot($1)"},
    {"OpGroupNonUniformBroadcast", Own, "subgroupShuffle($1, #2)"},
    {"OpGroupNonUniformShuffle", Own, "subgroupShuffle($1, #2)"},
    {"OpGroupNonUniformShuffleXor", Own, "subgroupShuffleXor($1, #2)"},
    {"OpGroupNonUniformShuffleUp", Own, "subgroupShuffleUp($1, #2)"},
    {"OpGroupNonUniformShuffleDown", Own, "subgroupShuffleDown($1, #2)"},
    {"OpGroupNonUniformQuadBroadcast", Own, "quadBroadcast($1, #2)"},
    {"OpGroupNonUniformIAdd", Own, "subgroup$SAdd($1)"},
    {"OpGroupNonUniformFAdd", Own, "subgroup$SAdd($1)"},
    {"OpGroupNonUniformIMul", Own, "subgroup$SMul($1)"},
    {"OpGroupNonUniformFMul", Own, "subgroup$SMul($1)"},
    {"OpGroupNonUniformFMin", Own, "subgroup$RMin($1)"},
    {"OpGroupNonUniformFMax", Own, "subgroup$RMax($1)"},
    {"OpGroupNonUniformBitwiseAnd", Own, "subgroup$RAnd($1)"},
    {"OpGroupNonUniformBitwiseOr", Own, "subgroup$ROr($1)"},
    {"OpGroupNonUniformBitwiseXor", Own, "subgroup$RXor($1)"},
    {"OpGroupNonUniformUMin", Unsigned, "subgroup$RMin($1)"},
    {"OpGroupNonUniformUMax", Unsigned, "subgroup$RMax($1)"},
    {"OpGroupNonUniformSMin", Signed, "subgroup$RMin($1)"},
    {"OpGroupNonUniformSMax", Signed, "subgroup$RMax($1)"},
    {"OpGroupNonUniformQuadSwap", Own, "quadSwap$D($1)"},
};

static const Row *findRow(const grammar::Instruction *instruction) {
  static const auto byInstruction = [] {
    DenseMap<const grammar::Instruction *, const Row *> all;
    for (const Row &row : rows)
      all[grammar::findInstruction(row.name)] = &row;
    return all;
  }();
  return instruction ? byInstruction.lookup(instruction) : nullptr;
}

static std::string spellBitcast(Operation *op, Expressions &expressions) {
  Value from = op->getOperand(0);
  Type type = op->getResult(0).getType();
  if (withSignOf(from.getType(), type) == type)
    return expressions.get(from, type);
  // wgpu casts only between lanes of one width.
  if (from.getType().isInteger(32) && getElementTypeOrSelf(type).isF16())
    return "vec2<f16>(unpack2x16float(" +
           expressions.get(from, expressions.unsignedWord) + "))";
  if (type.isInteger(32) && getElementTypeOrSelf(from).isF16())
    return expressions.toResult("pack2x16float(vec2<f32>(" +
                                    expressions.get(from) + "))",
                                expressions.unsignedWord, op);
  return "bitcast<" + expressions.declarations.spell(type) + ">(" +
         expressions.get(from) + ")";
}

/// What a placeholder for subgroups stands for, if WGSL has it.
static std::optional<StringRef> spellChoice(char letter, Operation *op) {
  if (letter == 'D') {
    std::optional<uint64_t> direction =
        getConstantInt(op->getOperands().back());
    if (!direction || *direction > 2)
      return std::nullopt;
    return std::array{"X", "Y", "Diagonal"}[*direction];
  }
  SmallVector<uint32_t, 4> literals = getLiterals(op);
  if (literals.empty() || literals[0] > (letter == 'S' ? 2 : 0))
    return std::nullopt;
  return std::array{"", "Inclusive", "Exclusive"}[literals[0]];
}

/// GLSL has these for scalars too.
static bool needsVectors(const grammar::Instruction &instruction) {
  return llvm::is_contained({GLSLstd450Normalize, GLSLstd450FaceForward,
                             GLSLstd450Reflect, GLSLstd450Refract},
                            GLSLstd450(instruction.extended));
}

std::string spellInstruction(Operation *op, Expressions &expressions) {
  Declarations &declarations = expressions.declarations;
  const grammar::Instruction *instruction = getInstruction(op);
  if (getOpcode(op) == spv::OpBitcast)
    return spellBitcast(op, expressions);
  const Row *row = findRow(instruction);
  auto refuse = [&](StringRef kind = "") {
    declarations.current = op;
    return declarations.fail("WGSL has no " +
                             (instruction ? StringRef(instruction->name)
                                          : op->getName().getStringRef()) +
                             kind);
  };
  if (!row || op->getNumResults() != 1)
    return refuse();
  Type result = op->getResult(0).getType();
  if (needsVectors(*instruction) && !isa<VectorType>(result))
    return refuse(" of scalars");
  declarations.hasDerivatives |= grammar::isDerivative(instruction->opcode);

  Type sign =
      row->sign == Signed     ? expressions.signedWord
      : row->sign == Unsigned ? expressions.unsignedWord
      : getElementTypeOrSelf(result).isInteger(32) || !op->getNumOperands()
          ? result
          : op->getOperand(0).getType();
  std::string text;
  for (StringRef rest = row->spelling; !rest.empty();
       rest = rest.drop_front()) {
    char mark = rest.front();
    if (mark != '$' && mark != '#') {
      text += mark;
      continue;
    }
    rest = rest.drop_front();
    if (unsigned index = rest.front() - '0'; index < op->getNumOperands())
      text += expressions.get(op->getOperand(index),
                              mark == '#' ? expressions.unsignedWord : sign);
    else if (rest.front() == 'T')
      text += declarations.spell(withSignOf(result, sign));
    else if (rest.front() == '*')
      text += llvm::join(llvm::map_to_vector(op->getOperands(),
                                             [&](Value operand) {
                                               return expressions.get(operand,
                                                                      sign);
                                             }),
                         ", ");
    else if (std::optional<StringRef> choice = spellChoice(rest.front(), op);
             choice && llvm::isAlpha(rest.front()))
      text += *choice;
    else
      return refuse(" of this kind");
  }
  return expressions.toResult(text, sign, op);
}

} // namespace mlir::air::wgsl
