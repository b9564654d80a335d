#include "AirDialect/Transforms/SPIRV/InstructionPattern.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

static void appendForms(MLIRContext *context,
                        const grammar::Instruction *instruction,
                        SmallVectorImpl<StringAttr> &forms) {
  assert(instruction && "the grammar lacks this instruction");
  forms.push_back(StringAttr::get(context, instruction->name));
  forms.push_back(
      StringAttr::get(context, grammar::getUpstreamName(*instruction)));
}

InstructionPattern::InstructionPattern(MLIRContext *context,
                                       ArrayRef<spv::Op> opcodes,
                                       PatternBenefit benefit)
    : RewritePattern(MatchAnyOpTypeTag(), benefit, context) {
  for (spv::Op opcode : opcodes)
    appendForms(context, grammar::findInstruction(opcode), forms);
}

InstructionPattern::InstructionPattern(MLIRContext *context,
                                       ArrayRef<GLSLstd450> numbers,
                                       PatternBenefit benefit)
    : RewritePattern(MatchAnyOpTypeTag(), benefit, context) {
  for (GLSLstd450 number : numbers)
    appendForms(context, grammar::findGLInstruction(number), forms);
}

/// Every pattern is offered every op, so this spares them the grammar's tables.
static StringAttr getForm(Operation *op) {
  return TypeSwitch<Operation *, StringAttr>(op)
      .Case<InstOp, ExitOp, GlobalInstOp>(
          [](auto generic) { return generic.getOpcodeAttr(); })
      .Default(op->getName().getIdentifier());
}

LogicalResult
InstructionPattern::matchAndRewrite(Operation *op,
                                    PatternRewriter &rewriter) const {
  if (!llvm::is_contained(forms, getForm(op)))
    return rewriter.notifyMatchFailure(op, "another instruction");
  return rewriteInstruction(op, rewriter);
}

} // namespace mlir::air
