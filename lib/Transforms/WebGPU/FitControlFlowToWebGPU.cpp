// --fit-control-flow-to-webgpu. wgpu misreads a case that falls through or has
// several labels. Each chain of cases becomes one case, which holds a row of
// ifs, and the switch goes by the number of the chain:
//
//   switch (x) {               switch (x == 1 || x == 2 ? 1 : 0) {
//   case 1: a();               case 1:
//   case 2: b(); break;   =>     if (x == 1) a();
//   default: c();                b(); break;
//   }                          default: c();
//                              }
#include "AirDialect/Transforms/WebGPU/InstructionPatterns.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Queries.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/WebGPUInstructions.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITCONTROLFLOWTOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

namespace {

/// Builds what takes the place of one switch.
class ChainBuilder {
public:
  ChainBuilder(RewriterBase &rewriter, spirv::SwitchOp op,
               const IrregularSwitch &shape)
      : rewriter(rewriter), op(op), loc(op.getLoc()), cases(shape.cases),
        freeLabel(shape.firstFreeLabel) {}
  void replaceSwitch();

private:
  bool isDefault(const SwitchCase &target) {
    return target.block == op.getDefaultTarget();
  }
  Value buildIsChosen(const SwitchCase &target);
  Block *createGate(const SwitchCase &target, Region::iterator place,
                    Value yes);
  Block *buildGates(ArrayRef<SwitchCase> chain);

  RewriterBase &rewriter;
  spirv::SwitchOp op;
  Location loc;
  ArrayRef<SwitchCase> cases;
  uint32_t freeLabel;
};

} // namespace

/// Whether the switch itself goes to the case.
Value ChainBuilder::buildIsChosen(const SwitchCase &target) {
  Value selector = op.getSelector(), any;
  auto addLiterals = [&](const SwitchCase &from) {
    for (const APInt &literal : from.literals) {
      Value equals = spirv::IEqualOp::create(
          rewriter, loc, selector,
          createConstantInt(rewriter, loc, selector.getType(),
                            literal.getZExtValue()));
      any =
          any ? spirv::LogicalOrOp::create(rewriter, loc, any, equals) : equals;
    }
  };
  if (!isDefault(target)) {
    addLiterals(target);
    return any;
  }
  for (const SwitchCase &other : cases)
    if (&other != &target)
      addLiterals(other);
  return spirv::LogicalNotOp::create(rewriter, loc, any);
}

/// A gate is the block in front of a case. If another case falls into that one,
/// it takes the case's arguments, and whether control did fall through.
Block *ChainBuilder::createGate(const SwitchCase &target,
                                Region::iterator place, Value yes) {
  Block *gate = rewriter.createBlock(op->getParentRegion(), place);
  if (target.fallers.empty())
    return gate;
  for (Type type : target.block->getArgumentTypes())
    gate->addArgument(type, loc);
  gate->addArgument(yes.getType(), loc);
  for (Block *from : target.fallers) {
    auto branch = cast<BranchOpInterface>(from->getTerminator());
    rewriter.modifyOpInPlace(branch, [&] {
      for (BlockOperand &edge : branch->getBlockOperands())
        if (edge.get() == target.block) {
          edge.set(gate);
          branch.getSuccessorOperands(edge.getOperandNumber()).append(yes);
        }
    });
  }
  return gate;
}

/// Each gate is the header of an if around its case, and the merge block of the
/// gate before it. Returns the first.
Block *ChainBuilder::buildGates(ArrayRef<SwitchCase> chain) {
  OpBuilder::InsertionGuard guard(rewriter);
  Value no = spirv::ConstantOp::getZero(rewriter.getI1Type(), loc, rewriter);
  Value yes = spirv::ConstantOp::getOne(rewriter.getI1Type(), loc, rewriter);
  Region::iterator after = std::next(op->getBlock()->getIterator());
  SmallVector<Block *> gates;
  for (const SwitchCase &target : chain)
    gates.push_back(createGate(target, after, yes));

  for (auto [index, target, gate] : llvm::enumerate(chain, gates)) {
    rewriter.setInsertionPointToEnd(gate);
    if (index)
      LabelOp::create(rewriter, loc, freeLabel++);
    ValueRange arguments = index ? ValueRange(gate->getArguments().drop_back())
                                 : ValueRange(target.arguments);
    // What no other case has taken is the last one's.
    if (gate == gates.back()) {
      spirv::BranchOp::create(rewriter, loc, target.block, arguments);
      break;
    }
    Value enters = buildIsChosen(target);
    if (index)
      enters = spirv::LogicalOrOp::create(rewriter, loc, enters,
                                          gate->getArguments().back());
    SmallVector<Value> passed = chain[index + 1].arguments;
    passed.push_back(no);
    HeaderOp::create(rewriter, loc, freeLabel, nullptr, ArrayRef<int32_t>{0});
    spirv::BranchConditionalOp::create(rewriter, loc, enters, target.block,
                                       arguments, gates[index + 1], passed);
  }
  return gates.front();
}

void ChainBuilder::replaceSwitch() {
  // Chains count from one; the one with the default is zero.
  Value number = createConstantInt(rewriter, loc, rewriter.getI32Type(), 0);
  Block *otherwise = nullptr;
  SmallVector<Block *> targets;
  for (ArrayRef<SwitchCase> rest = cases; !rest.empty();) {
    size_t length = 1;
    while (length < rest.size() && !rest[length].fallers.empty())
      ++length;
    ArrayRef<SwitchCase> chain = rest.take_front(length);
    rest = rest.drop_front(length);
    Block *gate = buildGates(chain);
    if (llvm::any_of(chain,
                     [&](const auto &each) { return isDefault(each); })) {
      otherwise = gate;
      continue;
    }
    targets.push_back(gate);
    for (const SwitchCase &target : chain) {
      Value isChosen = buildIsChosen(target);
      number = spirv::SelectOp::create(
          rewriter, loc, isChosen,
          createConstantInt(rewriter, loc, number.getType(), targets.size()),
          number);
    }
  }
  rewriter.replaceOpWithNewOp<spirv::SwitchOp>(
      op, number, otherwise, ValueRange(),
      llvm::to_vector(llvm::seq<int32_t>(1, targets.size() + 1)), targets,
      SmallVector<ValueRange>(targets.size()));
}

namespace {

struct SwitchOnChains : OpRewritePattern<spirv::SwitchOp> {
  SwitchOnChains(MLIRContext *context, const SwitchAnalysis &switches)
      : OpRewritePattern(context), switches(switches) {}

  LogicalResult matchAndRewrite(spirv::SwitchOp op,
                                PatternRewriter &rewriter) const override {
    const IrregularSwitch *shape = switches.lookup(op);
    if (!shape)
      return rewriter.notifyMatchFailure(op, "wgpu reads it as it is");
    if (shape->cases.empty())
      return rewriter.notifyMatchFailure(op, "its cases do not form chains");
    ChainBuilder(rewriter, op, *shape).replaceSwitch();
    return success();
  }

  const SwitchAnalysis &switches;
};

/// Makes a pointer or handle from another block again, in front of its user.
struct RepeatPointerAtUse : RewritePattern {
  explicit RepeatPointerAtUse(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  static void repeatOperands(Operation *op, RewriterBase &rewriter) {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isFarPointer(operand))
        continue;
      rewriter.setInsertionPoint(op);
      Operation *copy = rewriter.clone(*operand.get().getDefiningOp());
      rewriter.modifyOpInPlace(op, [&] { operand.set(copy->getResult(0)); });
      repeatOperands(copy, rewriter);
    }
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (llvm::none_of(op->getOpOperands(), isFarPointer))
      return rewriter.notifyMatchFailure(op, "no pointer from another block");
    repeatOperands(op, rewriter);
    return success();
  }
};

struct FitControlFlowToWebGPU
    : impl::FitControlFlowToWebGPUBase<FitControlFlowToWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      RewritePatternSet patterns(&getContext());
      populateFitControlFlowToWebGPUPatterns(
          patterns, getChildAnalysis<SwitchAnalysis>(module));
      applyPatternsToAllBlocks(*this, module, std::move(patterns));
    }
  }
};

} // namespace

void populateFitControlFlowToWebGPUPatterns(RewritePatternSet &patterns,
                                            const SwitchAnalysis &switches) {
  MLIRContext *context = patterns.getContext();
  addPattern<SwitchOnChains>(patterns, "switch-on-chains", context, switches);
  addPattern<RepeatPointerAtUse>(patterns, "repeat-pointer", context);
}

} // namespace mlir::air
