// --fit-instructions-to-wgsl: a pattern for each instruction that wgpu reads in
// SPIR-V, and that WGSL has no spelling for. For example:
//
//   NMin(x, y)   =>   isnan(x) ? y : isnan(y) ? x : min(x, y)
#include "AirDialect/Dialect.h"
#include "AirDialect/Transforms/SPIRV/InstructionPattern.h"
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "SPIRV/Opcodes.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITINSTRUCTIONSTOWGSL
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

namespace {

/// Builds what replaces an op. A result has the type of the first operand,
/// unless it is given.
struct Expansion {
  Value operator()(StringRef opcode, ValueRange operands, Type type = {}) {
    return createInst(builder, op->getLoc(), opcode,
                      type ? type : operands[0].getType(), operands);
  }
  Value test(StringRef opcode, ValueRange operands) {
    Type flags = withElement(operands[0].getType(), builder.getI1Type());
    return (*this)(opcode, operands, flags);
  }
  Value extract(Value composite, ArrayRef<int32_t> indices) {
    return spirv::CompositeExtractOp::create(builder, op->getLoc(), composite,
                                             indices);
  }
  Value number(Type type, uint32_t value) {
    return createConstantInt(builder, op->getLoc(), type, value);
  }
  Value operand(unsigned index) const { return op->getOperand(index); }
  Type getType() const { return op->getResult(0).getType(); }

  OpBuilder &builder;
  Operation *op;
};

/// A pattern that is one function, which gives null to leave the op.
struct Expand : InstructionPattern {
  using Rule = Value (*)(Expansion &);
  template <typename Opcode>
  Expand(MLIRContext *context, ArrayRef<Opcode> opcodes, Rule rule)
      : InstructionPattern(context, opcodes), rule(rule) {}

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    // Some that the grammar lists are literals, or optional.
    spv::Op opcode = getOpcode(op);
    size_t least = grammar::isSubgroupInstruction(opcode)
                       ? 2
                       : getInstruction(op)->operands.size() -
                             grammar::isImageInstruction(opcode);
    if (op->getNumResults() != 1 || op->getNumOperands() < least)
      return rewriter.notifyMatchFailure(op, "its operands are invalid");
    rewriter.setInsertionPoint(op);
    Expansion expansion{rewriter, op};
    Value result = rule(expansion);
    if (!result)
      return rewriter.notifyMatchFailure(op, "WGSL has this form");
    rewriter.replaceOp(op, result);
    return success();
  }

  Rule rule;
};

} // namespace

static Value pickNumber(Expansion &build, StringRef extreme, Value x, Value y) {
  Value result = build(extreme, {x, y});
  for (auto [tested, other] : {std::pair(y, x), {x, y}})
    if (APFloat known(0.f);
        !matchPattern(tested, m_ConstantFloat(&known)) || known.isNaN())
      result = build("OpSelect", {build.test("OpIsNan", tested), other, result},
                     x.getType());
  return result;
}

static Value skipNaN(Expansion &build) {
  auto number = GLSLstd450(getInstruction(build.op)->extended);
  Value result =
      pickNumber(build, number == GLSLstd450NMin ? "GL.FMin" : "GL.FMax",
                 build.operand(0), build.operand(1));
  return number == GLSLstd450NClamp
             ? pickNumber(build, "GL.FMin", result, build.operand(2))
             : result;
}

static Value expandOrderedUnequal(Expansion &build) {
  Value less = build.test("OpFOrdLessThan", build.op->getOperands());
  return build("OpLogicalOr", {less, build.test("OpFOrdGreaterThan",
                                                build.op->getOperands())});
}

static Value expandModulo(Expansion &build) {
  Value times = build("GL.Floor", build("OpFDiv", build.op->getOperands()));
  return build("OpFSub",
               {build.operand(0), build("OpFMul", {build.operand(1), times})});
}

static Value expandOuterProduct(Expansion &build) {
  SmallVector<Value> columns;
  for (Value scale :
       splitLanes(build.builder, build.op->getLoc(), build.operand(1)))
    columns.push_back(build("OpVectorTimesScalar", {build.operand(0), scale}));
  return build("OpCompositeConstruct", columns, build.getType());
}

/// The determinant without one column and one row.
static Value buildMinor(Expansion &build, int size, int column, int row) {
  SmallVector<Value> columns;
  for (int x : llvm::seq(size)) {
    SmallVector<Value> lanes;
    for (int y : llvm::seq(size))
      if (x != column && y != row)
        lanes.push_back(build.extract(build.operand(0), {x, y}));
    if (x != column)
      columns.push_back(joinLanes(build.builder, build.op->getLoc(), lanes));
  }
  if (size == 2)
    return columns[0];
  Type vector = columns[0].getType();
  return build("GL.Determinant",
               build("OpCompositeConstruct", columns,
                     spirv::MatrixType::get(vector, size - 1)),
               getElementTypeOrSelf(vector));
}

/// By cofactors.
static Value expandInverse(Expansion &build) {
  auto type = cast<spirv::MatrixType>(build.getType());
  int size = int(type.getNumColumns());
  Value determinant =
      build("GL.Determinant", build.operand(0), type.getElementType());
  SmallVector<Value> columns;
  for (int column : llvm::seq(size)) {
    SmallVector<Value> lanes;
    for (int row : llvm::seq(size)) {
      Value minor = buildMinor(build, size, /*column=*/row, /*row=*/column);
      lanes.push_back(build(
          "OpFDiv", {(column + row) % 2 ? build("OpFNegate", minor) : minor,
                     determinant}));
    }
    columns.push_back(joinLanes(build.builder, build.op->getLoc(), lanes));
  }
  return build("OpCompositeConstruct", columns, type);
}

static Value divideProjection(Expansion &build) {
  Location loc = build.op->getLoc();
  SmallVector<Value> operands(build.op->getOperands());
  SmallVector<Value> lanes = splitLanes(build.builder, loc, operands[1]);
  bool is3D = getImageType(operands[0].getType()).getDim() == spirv::Dim::Dim3D;
  Value divisor = lanes[is3D ? 3 : 2];
  lanes.truncate(is3D ? 3 : 2);
  for (Value &lane : lanes)
    lane = build("OpFDiv", {lane, divisor});
  operands[1] = joinLanes(build.builder, loc, lanes);
  if (grammar::comparesDepth(getOpcode(build.op)))
    operands[2] = build("OpFDiv", {operands[2], divisor});
  auto [start, end] = getInstruction(build.op)->name.split("Proj");
  return createInst(build.builder, loc, (start + end).str(), build.getType(),
                    operands, getLiterals(build.op));
}

/// The first operand is the scope.
static Value exchangeAsWords(Expansion &build) {
  Type flags = build.getType();
  if (!getElementTypeOrSelf(flags).isInteger(1))
    return {};
  Type words = withElement(flags, build.builder.getI32Type());
  Value zero = build.number(words, 0);
  SmallVector<Value> operands(build.op->getOperands());
  operands[1] =
      build("OpSelect", {operands[1], build.number(words, 1), zero}, words);
  auto [start, logic] = getInstruction(build.op)->name.split("Logical");
  Value result =
      createInst(build.builder, build.op->getLoc(),
                 (start + (logic.empty() ? "" : "Bitwise") + logic).str(),
                 words, operands, getLiterals(build.op));
  return build.test("OpINotEqual", {result, zero});
}

/// WGSL packs only what a half can hold.
static Value packAnyFloats(Expansion &build) {
  constexpr uint32_t greatestHalf = 0x477fe000, firstOverflow = 0x477ff000,
                     infinity = 0x7f800000;
  Type word = build.builder.getI32Type(), words = VectorType::get(2, word);
  auto splat = [&](uint32_t value) { return build.number(words, value); };
  auto choose = [&](Value condition, Value yes, Value no) {
    return build("OpSelect", {condition, yes, no}, words);
  };
  Value bits = build("OpBitcast", build.operand(0), words);
  Value size = build("OpBitwiseAnd", {bits, splat(0x7fffffff)});
  Value held =
      build("OpBitwiseOr", {build("OpBitwiseXor", {bits, size}),
                            build("GL.UMin", {size, splat(greatestHalf)})});
  Value packed =
      build("GL.PackHalf2x16",
            build("OpBitcast", held, build.operand(0).getType()), word);
  // From the greatest half, it is one step to infinity and 0x201 to NaN.
  Value steps = choose(
      build.test("OpUGreaterThan", {size, splat(infinity)}), splat(0x201),
      choose(build.test("OpULessThan", {size, splat(firstOverflow)}), splat(0),
             splat(1)));
  Value high = build("OpShiftLeftLogical",
                     {build.extract(steps, {1}), build.number(word, 16)});
  return build(
      "OpIAdd",
      {packed, build("OpBitwiseOr", {build.extract(steps, {0}), high})},
      build.getType());
}

//===-- Fences ------------------------------------------------------------===//

namespace {

/// What the fences of a module may be for.
struct Fences {
  explicit Fences(spirv::ModuleOp module) {
    module.walk([&](Operation *op) {
      spv::Op opcode = getOpcode(op);
      if (opcode == spv::OpMemoryBarrier)
        memories |= getSynchronization(op).back();
      else if (opcode == spv::OpControlBarrier)
        barriers.push_back(op);
      else
        readsAtomics |= !op->use_empty() && grammar::isAtomic(opcode);
    });
  }

  uint32_t memories = 0;
  SmallVector<Operation *> barriers;
  bool readsAtomics = false;
};

/// WGSL orders memory only where the threads of a group meet.
struct FenceIntoBarriers : InstructionPattern {
  FenceIntoBarriers(MLIRContext *context, Fences &fences)
      : InstructionPattern(context, spv::OpMemoryBarrier), fences(fences) {}

  static bool meetsBarrier(Operation *fence) {
    for (auto step : {+[](Operation *op) { return op->getNextNode(); },
                      +[](Operation *op) { return op->getPrevNode(); }}) {
      Operation *op = fence;
      while (op && (getOpcode(op) == spv::OpMemoryBarrier ||
                    isa<spirv::ConstantOp>(op)))
        op = step(op);
      if (getOpcode(op) == spv::OpControlBarrier)
        return true;
    }
    return false;
  }

  LogicalResult rewriteInstruction(Operation *op,
                                   PatternRewriter &rewriter) const override {
    if (fences.readsAtomics && !meetsBarrier(op))
      return rewriter.notifyMatchFailure(op, "it may order an atomic");
    for (Operation *barrier : std::exchange(fences.barriers, {}))
      orderMemories(barrier, fences.memories);
    rewriter.eraseOp(op);
    return success();
  }

  Fences &fences;
};

struct FitInstructionsToWGSL
    : impl::FitInstructionsToWGSLBase<FitInstructionsToWGSL> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      fit(module);
  }

  void fit(spirv::ModuleOp module) {
    MLIRContext *context = &getContext();
    RewritePatternSet patterns(context);
    auto expand = [&]<typename Opcode>(StringRef label,
                                       std::initializer_list<Opcode> opcodes,
                                       Expand::Rule rule) {
      addPattern<Expand>(patterns, label, context, ArrayRef(opcodes), rule);
    };
    expand("skip-nan", {GLSLstd450NMin, GLSLstd450NMax, GLSLstd450NClamp},
           skipNaN);
    expand("ordered-unequal", {spv::OpFOrdNotEqual}, expandOrderedUnequal);
    expand("float-modulo", {spv::OpFMod}, expandModulo);
    expand("outer-product", {spv::OpOuterProduct}, expandOuterProduct);
    expand("matrix-inverse", {GLSLstd450MatrixInverse}, expandInverse);
    expand("projective-sample",
           {spv::OpImageSampleProjImplicitLod,
            spv::OpImageSampleProjExplicitLod,
            spv::OpImageSampleProjDrefImplicitLod,
            spv::OpImageSampleProjDrefExplicitLod},
           divideProjection);
    expand("subgroup-booleans",
           {spv::OpGroupNonUniformBroadcast,
            spv::OpGroupNonUniformBroadcastFirst, spv::OpGroupNonUniformShuffle,
            spv::OpGroupNonUniformShuffleXor, spv::OpGroupNonUniformShuffleUp,
            spv::OpGroupNonUniformShuffleDown,
            spv::OpGroupNonUniformQuadBroadcast, spv::OpGroupNonUniformQuadSwap,
            spv::OpGroupNonUniformLogicalAnd, spv::OpGroupNonUniformLogicalOr,
            spv::OpGroupNonUniformLogicalXor},
           exchangeAsWords);
    expand("pack-any-floats", {GLSLstd450PackHalf2x16}, packAnyFloats);
    Fences fences(module);
    addPattern<FenceIntoBarriers>(patterns, "fence-into-barriers", context,
                                  fences);
    applyPatternsToAllBlocks(*this, module, std::move(patterns));
  }
};

} // namespace
} // namespace mlir::air
