// The base of patterns that match a SPIR-V instruction by its opcode.
#ifndef AIRDIALECT_TRANSFORMS_SPIRV_INSTRUCTIONPATTERN_H
#define AIRDIALECT_TRANSFORMS_SPIRV_INSTRUCTIONPATTERN_H

#include "AirDialect/SPIRV/Instructions.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::air {

/// Matches the given instructions in either of their forms. An
/// `OpRewritePattern<spirv::SDivOp>` would miss `spirv.mlir.inst "OpSDiv"`.
///
/// The verifier does not look at the operands of a generic op, so a pattern
/// checks those that it relies on.
class InstructionPattern : public RewritePattern {
public:
  InstructionPattern(MLIRContext *context, ArrayRef<spv::Op> opcodes,
                     PatternBenefit benefit = 1);
  /// For instructions of GLSL.std.450.
  InstructionPattern(MLIRContext *context, ArrayRef<GLSLstd450> numbers,
                     PatternBenefit benefit = 1);

  /// As `matchAndRewrite`, for an op that is one of the instructions.
  virtual LogicalResult rewriteInstruction(Operation *op,
                                           PatternRewriter &rewriter) const = 0;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final;

private:
  /// An op's name or a generic op's opcode, for each form of each instruction.
  SmallVector<StringAttr> forms;
};

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_SPIRV_INSTRUCTIONPATTERN_H
