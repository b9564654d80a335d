// --hide-constants. WGSL rejects a whole shader for a constant expression that
// has no value, even in code that never runs:
//
//   let q = x / 0u;   =>   var zero = 0u;
//                          let q = x / zero;
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "SPIRV/WGSL/Constants.h"
#include "Transforms/Utils/PatternDriver.h"

namespace mlir::air {

#define GEN_PASS_DEF_HIDECONSTANTS
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

static void hide(RewriterBase &rewriter, OpOperand &operand) {
  Operation *op = operand.getOwner();
  rewriter.setInsertionPoint(op);
  Value hidden = OpaqueOp::create(rewriter, op->getLoc(),
                                  operand.get().getType(), operand.get());
  rewriter.modifyOpInPlace(op, [&] { operand.set(hidden); });
}

namespace {

/// The values that an operand may have if it is a constant.
struct Range {
  unsigned operand;
  uint32_t least, most;
};

struct HideOutOfRange : RewritePattern {
  HideOutOfRange(MLIRContext *context, const SymbolTable &symbols)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context),
        symbols(symbols) {}

  SmallVector<Range, 2> getIndexRanges(Operation *op) const {
    SmallVector<Range, 2> ranges;
    Type type = getPointee(op->getOperand(0).getType());
    for (unsigned index = 1; index < op->getNumOperands(); ++index) {
      auto composite = cast<spirv::CompositeType>(type);
      bool isMember = isa<spirv::StructType>(type);
      unsigned count =
          countParts(cast<spirv::ModuleOp>(symbols.getOp()), composite);
      if (!isMember)
        ranges.push_back({index, 0, count ? count - 1 : INT32_MAX / 16});
      type = composite.getElementType(
          isMember ? getConstantInt(op->getOperand(index)).value_or(0) : 0);
    }
    return ranges;
  }

  SmallVector<Range, 2> getRanges(Operation *op,
                                  const grammar::Instruction &row) const {
    // Of operands that must suit each other, no constant is known to.
    constexpr uint32_t none = 1;
    if (row.extended == GLSLstd450Ldexp)
      return {{1, 0, 15}};
    if (row.extended == GLSLstd450SmoothStep)
      return {{1, none, 0}};
    switch (row.opcode) {
    case spv::OpUDiv:
    case spv::OpSDiv:
    case spv::OpUMod:
    case spv::OpSRem:
      return {{1, 1, UINT32_MAX}};
    case spv::OpShiftLeftLogical:
    case spv::OpShiftRightLogical:
    case spv::OpShiftRightArithmetic:
      return {{1, 0, 31}};
    case spv::OpBitFieldInsert:
    case spv::OpBitFieldSExtract:
    case spv::OpBitFieldUExtract:
      return {{op->getNumOperands() - 1, none, 0}};
    case spv::OpVectorExtractDynamic:
    case spv::OpVectorInsertDynamic:
      return {{op->getNumOperands() - 1, 0, 1}};
    case spv::OpGroupNonUniformShuffle:
    case spv::OpGroupNonUniformShuffleXor:
    case spv::OpGroupNonUniformShuffleUp:
    case spv::OpGroupNonUniformShuffleDown:
    case spv::OpGroupNonUniformBroadcast:
      return {{2, 0, 127}};
    default:
      return isAccessChain(op) ? getIndexRanges(op) : SmallVector<Range, 2>();
    }
  }

  bool mayLeave(Value value, Range range) const {
    Attribute constant = getConstant(value);
    if (!constant)
      return false;
    auto scalars = getScalars(constant, value.getType(), symbols);
    if (failed(scalars) || scalars->empty())
      return range.least > 0;
    return llvm::any_of(*scalars, [&](const ConstantScalar &scalar) {
      return scalar.overridable || scalar.bits < range.least ||
             scalar.bits > range.most;
    });
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    const grammar::Instruction *row =
        op->getNumOperands() > 1 ? getInstruction(op) : nullptr;
    bool hasHidden = false;
    for (Range range : row ? getRanges(op, *row) : SmallVector<Range, 2>())
      if (range.operand < op->getNumOperands() &&
          mayLeave(op->getOperand(range.operand), range)) {
        hide(rewriter, op->getOpOperand(range.operand));
        hasHidden = true;
      }
    return success(hasHidden);
  }

  const SymbolTable &symbols;
};

struct HideAllConstant : RewritePattern {
  explicit HideAllConstant(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  static bool onlyMoves(Operation *op) {
    spv::Op opcode = getOpcode(op);
    return llvm::is_contained({spv::OpCompositeConstruct,
                               spv::OpCompositeExtract, spv::OpCompositeInsert,
                               spv::OpVectorShuffle, spv::OpCopyObject,
                               spv::OpSelect},
                              opcode) ||
           (opcode == spv::OpBitcast &&
            getElementTypeOrSelf(op->getResult(0)).isInteger());
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    ValueRange operands = op->getOperands();
    if (op->getNumResults() != 1 || operands.empty() ||
        !llvm::all_of(operands, getConstant) || !isPureInstruction(op) ||
        onlyMoves(op))
      return failure();
    hide(rewriter, op->getOpOperand(0));
    return success();
  }
};

struct HideConstants : impl::HideConstantsBase<HideConstants> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      SymbolTable symbols(module);
      RewritePatternSet patterns(&getContext());
      addPattern<HideOutOfRange>(patterns, "constant-out-of-range",
                                 &getContext(), symbols);
      addPattern<HideAllConstant>(patterns, "all-constant", &getContext());
      applyPatternsToAllBlocks(*this, module, std::move(patterns));
    }
  }
};

} // namespace
} // namespace mlir::air
