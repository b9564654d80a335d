// An if or a loop becomes a structured construct with the same ops, which move
// and are converted later. So a deep nest takes no more time than a flat row.
//
//   %r = air.loop(%first) { ^body(%x): ... air.repeat %again with %next }
//
// becomes
//
//   %r = spirv.mlir.loop {
//     spirv.Branch ^header(%first)
//   ^header(%x): spirv.Branch ^body
//   ^body:       ... spirv.BranchConditional %again, ^latch, ^merge(%next)
//   ^latch:      spirv.Branch ^header(%next)
//   ^merge(%last): spirv.mlir.merge %last
//   }
#include "Conversion/Patterns/Pattern.h"
#include "Dialect/LastDiscard.h"

namespace mlir::air {

static Block *addBlock(RewriterBase &rewriter, Operation *construct,
                       TypeRange arguments = {}) {
  Region &region = construct->getRegion(0);
  return rewriter.createBlock(
      &region, region.end(), arguments,
      SmallVector<Location>(arguments.size(), construct->getLoc()));
}

/// The last block of a construct, whose arguments are its results.
static Block *addMergeBlock(RewriterBase &rewriter, Operation *construct) {
  Block *merge = addBlock(rewriter, construct, construct->getResultTypes());
  spirv::MergeOp::create(rewriter, construct->getLoc(), merge->getArguments());
  return merge;
}

static SmallVector<Value> pick(ValueRange values, ArrayRef<unsigned> indices) {
  return llvm::map_to_vector(indices,
                             [&](unsigned index) { return values[index]; });
}

static SmallVector<unsigned> findUsed(ValueRange values) {
  return llvm::filter_to_vector(
      llvm::seq<unsigned>(values.size()),
      [&](unsigned index) { return !values[index].use_empty(); });
}

/// The next values that only the loop's variables go into. In the latch, MSL
/// needs no second variable for them.
static SmallVector<Operation *> findSteps(LoopOp loop,
                                          Operation *test = nullptr) {
  Block &body = loop.getBody().front();
  RepeatOp repeat = loop.getRepeat();
  llvm::SetVector<Operation *> steps;
  DenseSet<Value> leaving;
  for (auto [next, result] : llvm::zip(repeat.getValues(), loop.getResults()))
    if (!test && !result.use_empty())
      leaving.insert(next);
  for (Value next : repeat.getValues())
    if (Operation *op = next.getDefiningOp();
        isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) &&
        op->getBlock() == &body && !leaving.contains(next) &&
        next != repeat.getCondition() &&
        llvm::all_of(
            op->getUsers(),
            [&](Operation *user) { return user == repeat || user == test; }) &&
        llvm::all_of(op->getOperands(), [&](Value operand) {
          return isa<BlockArgument>(operand) ||
                 operand.getParentBlock() != &body;
        }))
      steps.insert(op);
  return llvm::to_vector(steps);
}

namespace {
struct ConvertIf : ToSPIRV<IfOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(IfOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    SmallVector<Type> types;
    if (failed(state.types.convertTypes(op.getResultTypes(), types)))
      return rewriter.notifyMatchFailure(op, "a result has no type in SPIR-V");
    Operation *selection = spirv::SelectionOp::create(
        rewriter, op.getLoc(), types, spirv::SelectionControl::None);
    Block *header = addBlock(rewriter, selection);
    Block *merge = addMergeBlock(rewriter, selection);
    auto moveArm = [&](Region &arm) {
      Block *block = &arm.front();
      Operation *yield = block->getTerminator();
      rewriter.inlineRegionBefore(arm, merge);
      rewriter.setInsertionPoint(yield);
      rewriter.replaceOpWithNewOp<spirv::BranchOp>(
          yield, merge, remap(rewriter, yield->getOperands()));
      return block;
    };

    Block *ifTrue = moveArm(op.getThenRegion()), *ifFalse = merge;
    // An arm that only yields needs no block.
    SmallVector<Value> skipped;
    if (auto yield = dyn_cast<YieldOp>(op.getElseRegion().front().front()))
      skipped = remap(rewriter, yield.getValues());
    else
      ifFalse = moveArm(op.getElseRegion());
    rewriter.setInsertionPointToEnd(header);
    spirv::BranchConditionalOp::create(rewriter, op.getLoc(),
                                       adaptor.getCondition(), ifTrue,
                                       ValueRange(), ifFalse, skipped);
    rewriter.replaceOp(op, selection);
    return success();
  }
};

/// The header takes only the arguments in use, and the merge block the results.
struct ConvertLoop : ToSPIRV<LoopOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(LoopOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Block &body = op.getBody().front();
    auto repeat = cast<RepeatOp>(body.getTerminator());
    SmallVector<unsigned> carried = findUsed(body.getArguments());
    SmallVector<unsigned> leaving = findUsed(op.getResults());
    SmallVector<Value> initial = pick(adaptor.getInitial(), carried);

    Operation *loop = spirv::LoopOp::create(
        rewriter, loc,
        TypeRange(ValueRange(pick(adaptor.getInitial(), leaving))),
        spirv::LoopControl::None);
    Block *start = addBlock(rewriter, loop);
    Block *header = addBlock(rewriter, loop, ValueRange(initial));
    Block *inside = addBlock(rewriter, loop);
    Block *latch = addBlock(rewriter, loop);
    // The one exit needs no arguments, for which MSL would have variables.
    bool passesResults = !state.options.keepsSourceForm();
    Block *merge = passesResults ? addMergeBlock(rewriter, loop)
                                 : addBlock(rewriter, loop);

    SmallVector<Operation *> steps;
    if (state.options.keepsSourceForm())
      steps = findSteps(op);
    SmallVector<Value> arguments = adaptor.getInitial();
    for (auto [index, argument] : llvm::zip(carried, header->getArguments()))
      arguments[index] = argument;
    rewriter.mergeBlocks(&body, inside, arguments);

    rewriter.setInsertionPointToEnd(start);
    spirv::BranchOp::create(rewriter, loc, header, initial);
    rewriter.setInsertionPointToEnd(header);
    spirv::BranchOp::create(rewriter, loc, inside);
    SmallVector<Value> next = remap(rewriter, repeat.getValues());
    rewriter.setInsertionPointToEnd(latch);
    Operation *back =
        spirv::BranchOp::create(rewriter, loc, header, pick(next, carried));
    for (Operation *step : steps)
      rewriter.moveOpBefore(step, back);
    SmallVector<Value> last = pick(next, leaving);
    if (!passesResults) {
      rewriter.setInsertionPointToEnd(merge);
      spirv::MergeOp::create(rewriter, loc, std::exchange(last, {}));
    }
    rewriter.setInsertionPoint(repeat);
    rewriter.replaceOpWithNewOp<spirv::BranchConditionalOp>(
        repeat, repeat.getCondition(), latch, ValueRange(), merge, last);

    SmallVector<SmallVector<Value>> results(op.getNumResults());
    for (auto [index, result] : llvm::zip(leaving, loop->getResults()))
      results[index] = {result};
    rewriter.replaceOpWithMultiple(op, std::move(results));
    return success();
  }
};

/// A counted loop tests in its header and steps in its latch, which SPIRV-Cross
/// writes as `for`.
struct ConvertCountedLoop : ToSPIRV<LoopOp> {
  explicit ConvertCountedLoop(ConversionState &state)
      : ToSPIRV(state, /*benefit=*/2) {}

  LogicalResult
  matchAndRewrite(LoopOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    Location loc = op.getLoc();
    Block &body = op.getBody().front();
    RepeatOp repeat = op.getRepeat();
    auto test = repeat.getCondition().getDefiningOp<arith::CmpIOp>();
    if (!op.getCounted() || !test || !test->hasOneUse() ||
        llvm::is_contained(repeat.getValues(), test.getResult()) ||
        !llvm::is_contained(repeat.getValues(), test.getLhs()) ||
        test.getRhs().getParentRegion() == &op.getBody())
      return rewriter.notifyMatchFailure(op, "it is not counted");
    Value counter = test.getLhs();
    size_t position =
        llvm::find(repeat.getValues(), counter) - repeat.getValues().begin();
    // A value that only leaves the loop shares a variable with one that stays.
    SmallVector<unsigned> carried, variables(op.getNumResults());
    DenseMap<Value, unsigned> byNext;
    for (bool isRead : {true, false})
      for (auto [index, next] : llvm::enumerate(repeat.getValues())) {
        if ((!body.getArgument(index).use_empty() || index == position) !=
            isRead)
          continue;
        auto [known, isNew] = byNext.try_emplace(next, carried.size());
        variables[index] = isRead ? carried.size() : known->second;
        if (isRead || isNew)
          carried.push_back(index);
      }
    SmallVector<Value> initial = pick(adaptor.getInitial(), carried);

    Operation *loop =
        spirv::LoopOp::create(rewriter, loc, adaptor.getInitial().getTypes(),
                              spirv::LoopControl::None);
    Block *start = addBlock(rewriter, loop);
    Block *header = addBlock(rewriter, loop, ValueRange(initial));
    SmallVector<Value> arguments = pick(header->getArguments(), variables);
    Block *inside = addBlock(rewriter, loop);
    Block *latch = addBlock(rewriter, loop);
    Block *merge = addBlock(rewriter, loop);
    spirv::MergeOp::create(rewriter, loc, arguments);
    rewriter.setInsertionPointToEnd(start);
    spirv::BranchOp::create(rewriter, loc, header, initial);
    rewriter.setInsertionPointToEnd(header);
    Value holds =
        arith::CmpIOp::create(rewriter, test.getLoc(), test.getPredicate(),
                              arguments[position], test.getRhs());
    spirv::BranchConditionalOp::create(rewriter, loc, holds, inside,
                                       ValueRange(), merge, ValueRange());

    SmallVector<Operation *> steps = findSteps(op, test);
    rewriter.mergeBlocks(&body, inside, arguments);
    rewriter.setInsertionPointToEnd(latch);
    Operation *back = spirv::BranchOp::create(
        rewriter, loc, header,
        pick(remap(rewriter, repeat.getValues()), carried));
    for (Operation *step : steps)
      rewriter.moveOpBefore(step, back);
    rewriter.setInsertionPoint(repeat);
    rewriter.replaceOpWithNewOp<spirv::BranchOp>(repeat, latch);
    rewriter.eraseOp(test);
    rewriter.replaceOp(op, loop);
    return success();
  }
};

struct ConvertDiscard : ToSPIRV<DiscardOp> {
  using ToSPIRV::ToSPIRV;

  LogicalResult
  matchAndRewrite(DiscardOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    if (op->hasAttr(lastDiscardAttrName))
      buildKill(op, rewriter);
    else
      before(op, rewriter).inst("OpDemoteToHelperInvocation", nullptr, {});
    rewriter.eraseOp(op);
    return success();
  }

  /// OpKill ends its block, so it gets a branch of its own.
  void buildKill(DiscardOp op, ConversionPatternRewriter &rewriter) const {
    Location loc = op.getLoc();
    Operation *selection = spirv::SelectionOp::create(
        rewriter, loc, TypeRange(), spirv::SelectionControl::None);
    Block *header = addBlock(rewriter, selection);
    Block *kills = addBlock(rewriter, selection);
    spirv::KillOp::create(rewriter, loc);
    Block *merge = addMergeBlock(rewriter, selection);
    rewriter.setInsertionPointToEnd(header);
    spirv::BranchConditionalOp::create(
        rewriter, loc, state.module.getConstant(rewriter.getBoolAttr(true)),
        kills, ValueRange(), merge, ValueRange());
  }
};
} // namespace

void populateControlFlowToSPIRVPatterns(RewritePatternSet &patterns,
                                        ConversionState &state) {
  addPattern<ConvertIf>(patterns, "convert-if", state);
  addPattern<ConvertLoop>(patterns, "convert-loop", state);
  if (state.options.has(Capability::MetalInterface))
    addPattern<ConvertCountedLoop>(patterns, "convert-counted-loop", state);
  addPattern<ConvertDiscard>(patterns, "convert-discard", state);
}

} // namespace mlir::air
