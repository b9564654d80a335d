// --fit-instructions-to-webgpu: a pattern for each instruction that WebGPU
// lacks, or that wgpu would give another meaning. For example:
//
//   %less = FUnordLessThan %x, %y   =>   %no   = FOrdGreaterThanEqual %x, %y
//                                        %less = LogicalNot %no
//
// Each op is visited once, so what a pattern builds must need no other pattern.
#include "AirDialect/Dialect.h"
#include "AirDialect/Options.h"
#include "AirDialect/Transforms/SPIRV/InstructionPattern.h"
#include "AirDialect/Transforms/WebGPU/InstructionPatterns.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "Transforms/Utils/SPIRV/WebGPUInstructions.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITINSTRUCTIONSTOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

namespace {

/// Builds instructions whose integers have the signedness that WebGPU wants.
class InstBuilder {
public:
  InstBuilder(OpBuilder &builder, Operation *replaced)
      : builder(builder), loc(replaced->getLoc()) {}

  /// Without a `type`, the result has that of the first operand.
  Value operator()(spv::Op opcode, ValueRange operands, Type type = {}) {
    return createWithSignedness(builder, loc, *grammar::findInstruction(opcode),
                                type ? type : operands[0].getType(), operands);
  }
  Value constant(Value like, uint64_t value) {
    return createConstantInt(builder, loc, like.getType(), value);
  }
  Value shiftRight(Value x, unsigned bits) {
    return (*this)(spv::OpShiftRightLogical, {x, constant(x, bits)});
  }
  Value mask(Value x, uint64_t bits) {
    return (*this)(spv::OpBitwiseAnd, {x, constant(x, bits)});
  }
  /// One where `a < b` without a sign, and zero elsewhere.
  Value isBelow(Value a, Value b) {
    Type flags = withElement(a.getType(), builder.getI1Type());
    Value less = (*this)(spv::OpULessThan, {a, b}, flags);
    return (*this)(spv::OpSelect, {less, constant(a, 1), constant(a, 0)},
                   a.getType());
  }

private:
  OpBuilder &builder;
  Location loc;
};

} // namespace

static LogicalResult notifyMalformed(PatternRewriter &rewriter, Operation *op) {
  return rewriter.notifyMatchFailure(op, "its operands or result are invalid");
}

static bool isInteger(Type type) {
  return getElementTypeOrSelf(type).isInteger();
}

/// Whether `op` has a result, and two operands of this kind or vectors of them.
template <typename Scalar>
static bool isBinary(Operation *op) {
  return op->getNumResults() == 1 && op->getNumOperands() == 2 &&
         llvm::all_of(op->getOperandTypes(), [](Type type) {
           return isa<Scalar>(getElementTypeOrSelf(type));
         });
}

/// Replaces an instruction that gives a struct of two members.
static void replaceWithPair(PatternRewriter &rewriter, Operation *op,
                            Value first, Value second) {
  rewriter.replaceOp(op, InstBuilder(rewriter, op)(spv::OpCompositeConstruct,
                                                   {first, second},
                                                   op->getResult(0).getType()));
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

namespace {

/// SDiv(x, y) : i32  =>  bitcast(SDiv(bitcast(x), bitcast(y)) : si32)
struct MatchSignedness : RewritePattern {
  explicit MatchSignedness(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!hasWrongSignedness(op))
      return rewriter.notifyMatchFailure(op, "its types suit its opcode");
    rewriter.replaceOp(op, createWithSignedness(
                               rewriter, op->getLoc(), *getInstruction(op),
                               op->getResult(0).getType(), op->getOperands()));
    return success();
  }
};

/// The remainder, plus the divisor if their signs differ. wgpu would take the
/// quotient in floats.
struct ExpandSignedModulo : InstructionPattern {
  explicit ExpandSignedModulo(MLIRContext *context)
      : InstructionPattern(context, spv::OpSMod) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!isBinary<IntegerType>(op) || !isInteger(op->getResult(0).getType()))
      return notifyMalformed(rewriter, op);
    InstBuilder build(rewriter, op);
    Type type = op->getResult(0).getType();
    Value a = createBitcast(rewriter, op->getLoc(), op->getOperand(0), type);
    Value b = createBitcast(rewriter, op->getLoc(), op->getOperand(1), type);
    Value quotient = build(spv::OpSDiv, {a, b});
    Value rest = build(spv::OpISub, {a, build(spv::OpIMul, {quotient, b})});
    Value signsDiffer =
        build.shiftRight(build(spv::OpBitwiseXor, {rest, b}), 31);
    Value isNonZero = build.isBelow(build.constant(a, 0), rest);
    Value wraps = build(spv::OpBitwiseAnd, {signsDiffer, isNonZero});
    rewriter.replaceOp(
        op, build(spv::OpIAdd, {rest, build(spv::OpIMul, {wraps, b})}));
    return success();
  }
};

/// IAddCarry(a, b)  =>  {a + b, a + b < a}
struct ExpandAddCarry : InstructionPattern {
  explicit ExpandAddCarry(MLIRContext *context)
      : InstructionPattern(context, spv::OpIAddCarry) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!isBinary<IntegerType>(op))
      return notifyMalformed(rewriter, op);
    InstBuilder build(rewriter, op);
    Value sum = build(spv::OpIAdd, op->getOperands());
    replaceWithPair(rewriter, op, sum, build.isBelow(sum, op->getOperand(0)));
    return success();
  }
};

/// ISubBorrow(a, b)  =>  {a - b, a < b}
struct ExpandSubtractBorrow : InstructionPattern {
  explicit ExpandSubtractBorrow(MLIRContext *context)
      : InstructionPattern(context, spv::OpISubBorrow) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!isBinary<IntegerType>(op))
      return notifyMalformed(rewriter, op);
    InstBuilder build(rewriter, op);
    Value difference = build(spv::OpISub, op->getOperands());
    replaceWithPair(rewriter, op, difference,
                    build.isBelow(op->getOperand(0), op->getOperand(1)));
    return success();
  }
};

/// Both words of a product, by long multiplication of 16-bit digits.
struct ExpandWideProduct : InstructionPattern {
  explicit ExpandWideProduct(MLIRContext *context)
      : InstructionPattern(context,
                           {spv::OpUMulExtended, spv::OpSMulExtended}) {}

  static Value buildUnsignedHighWord(InstBuilder &build, Value a, Value b) {
    auto high = [&](Value x) { return build.shiftRight(x, 16); };
    auto low = [&](Value x) { return build.mask(x, 0xffff); };
    auto multiplyAdd = [&](Value x, Value y, Value z) {
      return build(spv::OpIAdd, {build(spv::OpIMul, {x, y}), z});
    };
    Value first = multiplyAdd(high(a), low(b),
                              high(build(spv::OpIMul, {low(a), low(b)})));
    Value second = multiplyAdd(low(a), high(b), low(first));
    return build(spv::OpIAdd,
                 {multiplyAdd(high(a), high(b), high(first)), high(second)});
  }

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!isBinary<IntegerType>(op))
      return notifyMalformed(rewriter, op);
    InstBuilder build(rewriter, op);
    Value a = op->getOperand(0), b = op->getOperand(1);
    Value high = buildUnsignedHighWord(build, a, b);
    // Without its sign, a negative factor is 2^32 too large.
    if (getOpcode(op) == spv::OpSMulExtended)
      for (auto [x, y] : {std::pair(a, b), {b, a}})
        high = build(spv::OpISub,
                     {high, build(spv::OpIMul, {build.shiftRight(x, 31), y})});
    replaceWithPair(rewriter, op, build(spv::OpIMul, {a, b}), high);
    return success();
  }
};

} // namespace

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

/// `modf` and `frexp` give their second result through a pointer, or else in a
/// struct. This is its type, or null if the op has neither form.
static Type getSecondResultType(Operation *op) {
  if (op->getNumResults() != 1)
    return {};
  if (op->getNumOperands() == 2) {
    auto pointer = dyn_cast<spirv::PointerType>(op->getOperand(1).getType());
    return pointer ? pointer.getPointeeType() : nullptr;
  }
  auto pair = dyn_cast<spirv::StructType>(op->getResult(0).getType());
  return op->getNumOperands() == 1 && pair && pair.getNumElements() == 2
             ? pair.getElementType(1)
             : nullptr;
}

static void replaceWithTwoResults(PatternRewriter &rewriter, Operation *op,
                                  Value first, Value second) {
  if (op->getNumOperands() == 1)
    return replaceWithPair(rewriter, op, first, second);
  spirv::StoreOp::create(rewriter, op->getLoc(), op->getOperand(1), second);
  rewriter.replaceOp(op, first);
}

namespace {

/// An unordered comparison is the negation of the opposite ordered one. WebGPU
/// would take it for the ordered comparison of the same name.
struct InvertUnorderedComparison : InstructionPattern {
  explicit InvertUnorderedComparison(MLIRContext *context)
      : InstructionPattern(context,
                           {spv::OpFUnordEqual, spv::OpFUnordNotEqual,
                            spv::OpFUnordLessThan, spv::OpFUnordLessThanEqual,
                            spv::OpFUnordGreaterThan,
                            spv::OpFUnordGreaterThanEqual}) {}

  static Value buildOpposite(InstBuilder &build, Operation *op) {
    auto compare = [&](spv::Op opcode) {
      return build(opcode, op->getOperands(), op->getResult(0).getType());
    };
    switch (getOpcode(op)) {
    case spv::OpFUnordEqual:
      // WebGPU's `!=` holds for NaN.
      return build(spv::OpLogicalOr, {compare(spv::OpFOrdLessThan),
                                      compare(spv::OpFOrdGreaterThan)});
    case spv::OpFUnordNotEqual:
      return compare(spv::OpFOrdEqual);
    case spv::OpFUnordLessThan:
      return compare(spv::OpFOrdGreaterThanEqual);
    case spv::OpFUnordLessThanEqual:
      return compare(spv::OpFOrdGreaterThan);
    case spv::OpFUnordGreaterThan:
      return compare(spv::OpFOrdLessThanEqual);
    case spv::OpFUnordGreaterThanEqual:
      return compare(spv::OpFOrdLessThan);
    default:
      llvm_unreachable("not an unordered comparison");
    }
  }

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!isBinary<FloatType>(op))
      return notifyMalformed(rewriter, op);
    InstBuilder build(rewriter, op);
    rewriter.replaceOp(op, build(spv::OpLogicalNot, buildOpposite(build, op)));
    return success();
  }
};

/// modf(x)  =>  {x - trunc(x), trunc(x)}
struct ExpandModf : InstructionPattern {
  explicit ExpandModf(MLIRContext *context)
      : InstructionPattern(context, {GLSLstd450Modf, GLSLstd450ModfStruct}) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!getSecondResultType(op))
      return notifyMalformed(rewriter, op);
    Value x = op->getOperand(0);
    Value whole = createGLInst(rewriter, op->getLoc(), "Trunc", x.getType(), x);
    Value fraction = InstBuilder(rewriter, op)(spv::OpFSub, {x, whole});
    replaceWithTwoResults(rewriter, op, fraction, whole);
    return success();
  }
};

/// Cuts the fraction and the exponent from the bits. It takes a denormal for
/// zero, as WebGPU allows.
struct ExpandFrexp : InstructionPattern {
  explicit ExpandFrexp(MLIRContext *context)
      : InstructionPattern(context, {GLSLstd450Frexp, GLSLstd450FrexpStruct}) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    Type exponentType = getSecondResultType(op);
    if (!exponentType || !isInteger(exponentType))
      return notifyMalformed(rewriter, op);
    Value x = op->getOperand(0);
    if (!getElementTypeOrSelf(x).isF32())
      return rewriter.notifyMatchFailure(op, "WebGPU has no such float");

    InstBuilder build(rewriter, op);
    Value bits = build(spv::OpBitcast, x, exponentType);
    Value biased = build.shiftRight(build.mask(bits, 0x7f800000), 23);
    Value isNormal = build.isBelow(build.constant(bits, 0), biased);
    // The sign and digits of x, with the exponent of one half.
    Value fraction =
        build(spv::OpBitwiseOr,
              {build.mask(bits, 0x807fffff), build.constant(bits, 0x3f000000)});
    fraction = build(spv::OpBitcast, build(spv::OpIMul, {fraction, isNormal}),
                     x.getType());
    Value exponent = build(spv::OpISub, {biased, build.constant(bits, 126)});
    replaceWithTwoResults(rewriter, op, fraction,
                          build(spv::OpIMul, {exponent, isNormal}));
    return success();
  }
};

/// Cuts the digits that a half lacks. What is too small for one becomes zero,
/// and what is too large infinite.
struct QuantizeByBits : InstructionPattern {
  explicit QuantizeByBits(MLIRContext *context)
      : InstructionPattern(context, spv::OpQuantizeToF16) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (op->getNumOperands() != 1 || op->getNumResults() != 1)
      return notifyMalformed(rewriter, op);
    InstBuilder build(rewriter, op);
    Type type = op->getResult(0).getType();
    Type words = withElement(type, rewriter.getI32Type());
    Value bits = build(spv::OpBitcast, op->getOperand(0), words);
    Value magnitude = build.mask(bits, 0x7fffffff);
    // Each step adds what the magnitudes above its bound have.
    Value sum = build.mask(bits, 0x80000000);
    auto addAbove = [&](uint32_t bound, Value addend) {
      Value isAbove = build.isBelow(build.constant(bits, bound), magnitude);
      sum = build(spv::OpIAdd, {sum, build(spv::OpIMul, {isAbove, addend})});
    };
    Value cut = build.mask(bits, 0x7fffe000);
    addAbove(0x387fffff, cut);
    addAbove(0x477fffff,
             build(spv::OpISub, {build.constant(bits, 0x7f800000), cut}));
    addAbove(0x7f800000, build.constant(bits, 0x400000));
    rewriter.replaceOp(op, build(spv::OpBitcast, sum, type));
    return success();
  }
};

//===----------------------------------------------------------------------===//
// Composites and images
//===----------------------------------------------------------------------===//

/// Copies a value into a type of another layout, part by part.
struct ExpandLogicalCopy : InstructionPattern {
  explicit ExpandLogicalCopy(MLIRContext *context)
      : InstructionPattern(context, spv::OpCopyLogical) {}

  static Value buildCopy(OpBuilder &builder, Operation *op, Value value,
                         Type type) {
    auto from = dyn_cast<spirv::CompositeType>(value.getType());
    auto to = dyn_cast<spirv::CompositeType>(type);
    if (!from || !to || from == to)
      return value;
    auto module = op->getParentOfType<spirv::ModuleOp>();
    auto array = dyn_cast<spirv::ArrayType>(from);
    uint32_t count = array ? getArrayLength(module, array).value_or(0)
                           : from.getNumElements();
    SmallVector<Value> parts;
    for (uint32_t index : llvm::seq(count)) {
      Value part = createInst(builder, op->getLoc(), "OpCompositeExtract",
                              from.getElementType(index), value, index);
      parts.push_back(buildCopy(builder, op, part, to.getElementType(index)));
    }
    return InstBuilder(builder, op)(spv::OpCompositeConstruct, parts, type);
  }

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (op->getNumOperands() != 1 || op->getNumResults() != 1)
      return notifyMalformed(rewriter, op);
    rewriter.replaceOp(op, buildCopy(rewriter, op, op->getOperand(0),
                                     op->getResult(0).getType()));
    return success();
  }
};

/// WebGPU selects only among scalars and vectors.
struct SelectByBranch : InstructionPattern {
  explicit SelectByBranch(MLIRContext *context)
      : InstructionPattern(context, spv::OpSelect) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (!selectsComposites(op))
      return rewriter.notifyMatchFailure(op, "it selects no composites");
    SelectionBuilder selection(rewriter, op->getLoc(), op->getResultTypes());
    Block *arms[] = {selection.addArm(), selection.addArm()};
    spirv::BranchConditionalOp::create(
        rewriter, op->getLoc(), op->getOperand(0), arms[0], {}, arms[1], {});
    for (unsigned index : {0, 1})
      selection.fillArm(arms[index], [&] {
        return SmallVector<Value>{op->getOperand(1 + index)};
      });
    rewriter.replaceOp(op, selection.finish());
    return success();
  }
};

/// Adds the offset of a fetch to its coordinate. wgpu would ignore it.
struct AddFetchOffset : InstructionPattern {
  explicit AddFetchOffset(MLIRContext *context)
      : InstructionPattern(context, spv::OpImageFetch) {}

  /// An offset has no lane for the layer, so it gets a zero there. wgpu cannot
  /// fold a vector made of a vector, which is why it is taken apart.
  static Value padOffset(OpBuilder &builder, Operation *op, Value offset) {
    auto wanted = dyn_cast<VectorType>(op->getOperand(1).getType());
    auto given = dyn_cast<VectorType>(offset.getType());
    if (!wanted || !given || given.getNumElements() >= wanted.getNumElements())
      return offset;
    Location loc = op->getLoc();
    Type element = given.getElementType();
    SmallVector<Value> lanes;
    for (int32_t lane : llvm::seq<int32_t>(given.getNumElements()))
      lanes.push_back(
          spirv::CompositeExtractOp::create(builder, loc, offset, lane));
    lanes.push_back(createConstantInt(builder, loc, element, 0));
    return InstBuilder(builder, op)(spv::OpCompositeConstruct, lanes,
                                    wanted.clone(element));
  }

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    uint32_t mask = getImageOperands(op);
    if (!(mask & imageOffsetMasks))
      return rewriter.notifyMatchFailure(op, "it has no offset");
    // The image, the coordinate and any level come before the offset.
    unsigned place = 2 + bool(mask & spv::ImageOperandsLodMask);
    if (op->getNumResults() != 1 || place >= op->getNumOperands() ||
        !isInteger(op->getOperand(place).getType()))
      return notifyMalformed(rewriter, op);

    Location loc = op->getLoc();
    SmallVector<Value> operands(op->getOperands());
    Value offset =
        createBitcast(rewriter, loc, padOffset(rewriter, op, operands[place]),
                      operands[1].getType());
    operands[1] = InstBuilder(rewriter, op)(spv::OpIAdd, {operands[1], offset});
    operands.erase(operands.begin() + place);
    SmallVector<uint32_t, 1> literals;
    if (uint32_t rest = mask & ~imageOffsetMasks)
      literals.push_back(rest);
    rewriter.replaceOp(op, createInst(rewriter, loc, "OpImageFetch",
                                      op->getResult(0).getType(), operands,
                                      literals));
    return success();
  }
};

//===----------------------------------------------------------------------===//
// Discards and annotations
//===----------------------------------------------------------------------===//

/// WebGPU defines OpKill as a demotion. It ends its block, so it gets a branch
/// that is always taken.
struct DemoteByKill : InstructionPattern {
  explicit DemoteByKill(MLIRContext *context)
      : InstructionPattern(context, spv::OpDemoteToHelperInvocation) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    Location loc = op->getLoc();
    Value always =
        spirv::ConstantOp::getOne(rewriter.getI1Type(), loc, rewriter);
    SelectionBuilder selection(rewriter, loc, {});
    Block *discard = selection.addArm(), *never = selection.addArm();
    spirv::BranchConditionalOp::create(rewriter, loc, always, discard, {},
                                       never, {});
    rewriter.setInsertionPointToEnd(discard);
    spirv::KillOp::create(rewriter, loc);
    selection.fillArm(never, [] { return SmallVector<Value>(); });
    rewriter.eraseOp(op);
    return success();
  }
};

struct TerminateByKill : InstructionPattern {
  explicit TerminateByKill(MLIRContext *context)
      : InstructionPattern(context, spv::OpTerminateInvocation) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<spirv::KillOp>(op);
    return success();
  }
};

/// The rest of a long source text, which only a debugger reads.
struct DropContinuedSource : InstructionPattern {
  explicit DropContinuedSource(MLIRContext *context)
      : InstructionPattern(context, spv::OpSourceContinued) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    rewriter.eraseOp(op);
    return success();
  }
};

/// Decorations that WebGPU has no use for, once resources are fitted to it.
struct DropDecorations : RewritePattern {
  explicit DropDecorations(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {
    for (spv::Decoration decoration :
         {spv::DecorationAliased, spv::DecorationCoherent,
          spv::DecorationVolatile, spv::DecorationNoContraction,
          spv::DecorationNonUniform, spv::DecorationUserSemantic,
          spv::DecorationUserTypeGOOGLE, spv::DecorationCounterBuffer})
      names.push_back(
          StringAttr::get(context, grammar::getDecorationAttrName(decoration)));
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (llvm::none_of(op->getRawDictionaryAttrs(), [&](NamedAttribute attr) {
          return llvm::is_contained(names, attr.getName());
        }))
      return rewriter.notifyMatchFailure(op, "it has none of the decorations");
    rewriter.modifyOpInPlace(op, [&] {
      for (StringAttr name : names)
        op->removeDiscardableAttr(name);
    });
    return success();
  }

  SmallVector<StringAttr> names;
};

struct FitInstructionsToWebGPU
    : impl::FitInstructionsToWebGPUBase<FitInstructionsToWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      // The writer now derives these from what is left.
      module->removeAttr(capabilitiesAttrName);
      module->removeAttr(extensionsAttrName);
      RewritePatternSet patterns(&getContext());
      populateFitInstructionsToWebGPUPatterns(patterns,
                                              air::Options::of(module).wgsl);
      SymbolTable symbols(module);
      populateNonFiniteConstantPatterns(patterns, symbols);
      applyPatternsToAllBlocks(*this, module, std::move(patterns));
      dropNonFiniteGlobals(module, symbols);
    }
  }
};

} // namespace

void populateFitInstructionsToWebGPUPatterns(RewritePatternSet &patterns,
                                             bool forWGSL) {
  MLIRContext *context = patterns.getContext();
  addPattern<ExpandSignedModulo>(patterns, "signed-modulo", context);
  addPattern<ExpandAddCarry>(patterns, "add-carry", context);
  addPattern<ExpandSubtractBorrow>(patterns, "subtract-borrow", context);
  addPattern<ExpandWideProduct>(patterns, "wide-product", context);
  addPattern<InvertUnorderedComparison>(patterns, "unordered-comparison",
                                        context);
  addPattern<ExpandModf>(patterns, "split-modf", context);
  addPattern<ExpandFrexp>(patterns, "split-frexp", context);
  addPattern<ExpandLogicalCopy>(patterns, "logical-copy", context);
  addPattern<AddFetchOffset>(patterns, "fetch-offset", context);
  addPattern<SelectByBranch>(patterns, "composite-select", context);
  addPattern<QuantizeByBits>(patterns, "quantize", context);
  addPattern<TerminateByKill>(patterns, "terminate-by-kill", context);
  addPattern<DropContinuedSource>(patterns, "continued-source", context);
  if (forWGSL)
    return;
  addPattern<DemoteByKill>(patterns, "demote-by-kill", context);
  // Last: an op that is replaced above needs neither.
  addPattern<MatchSignedness>(patterns, "match-signedness", context);
  addPattern<DropDecorations>(patterns, "drop-decorations", context);
}

} // namespace mlir::air
