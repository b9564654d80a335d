// Fusion compares addresses as values of one function. Translators hide them in
// variables and behind helpers, so those that an address or a bounds test is
// made of are promoted or inlined first, and the rest of the code stays as it
// is:
//
//   r1 = r0 + 4;              r1 = r0 + 4;
//   x = word(r1);      =>     x = words[(r0 + 4) >> 2];
//   y = shade(r2);            y = shade(r2);
#include "Transforms/Utils/SPIRV/ExposeAddresses.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "AirDialect/Transforms/SPIRV/FuseWideAccesses.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/Hoister.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

namespace {
struct ReplaceKnownLoad : OpRewritePattern<spirv::LoadOp> {
  ReplaceKnownLoad(MLIRContext *context, const KnownLoads &loads)
      : OpRewritePattern(context), loads(loads) {}

  LogicalResult matchAndRewrite(spirv::LoadOp op,
                                PatternRewriter &rewriter) const override {
    Value known = loads.getValue(op);
    if (!known)
      return rewriter.notifyMatchFailure(op, "its place may have been written");
    rewriter.replaceOp(op, known);
    return success();
  }

  const KnownLoads &loads;
};

/// `a ? b : a`, as a branch and a phi, is `a && b`; `a ? a : b` is `a || b`.
struct FlattenShortCircuit : OpRewritePattern<spirv::BranchConditionalOp> {
  using OpRewritePattern::OpRewritePattern;
  static constexpr unsigned maxOps = 16;

  LogicalResult matchAndRewrite(spirv::BranchConditionalOp op,
                                PatternRewriter &rewriter) const override {
    auto header = dyn_cast_or_null<HeaderOp>(op->getPrevNode());
    Block *arm = op.getTrueBlock(), *merge = op.getFalseBlock();
    auto exit = dyn_cast<spirv::BranchOp>(arm->back());
    if (!header || header.getContinueTarget() || !exit ||
        exit.getTarget() != merge || !arm->hasOneUse() ||
        arm->getNumArguments() || merge->getNumArguments() != 1 ||
        !merge->getArgument(0).getType().isInteger(1) ||
        !llvm::hasNItems(merge->getUses(), 2))
      return rewriter.notifyMatchFailure(op, "it is no && or ||");
    auto label = dyn_cast<LabelOp>(merge->front());
    if (!label || label.getNumber() != header.getMerge())
      return rewriter.notifyMatchFailure(op, "its ways meet elsewhere");
    // For ||, the branch is on the negation of what it passes on.
    Value first = op.getFalseBlockArguments().front();
    auto negation = op.getCondition().getDefiningOp<spirv::LogicalNotOp>();
    bool isAnd = first == op.getCondition();
    if (!isAnd && (!negation || negation.getOperand() != first))
      return rewriter.notifyMatchFailure(op, "it is no && or ||");
    if (!llvm::hasNItemsOrLess(*arm, maxOps) ||
        !llvm::all_of(arm->without_terminator(),
                      [](Operation &each) { return canLeaveArm(&each); }))
      return rewriter.notifyMatchFailure(op,
                                         "its second part needs the branch");

    Block *block = op->getBlock();
    rewriter.eraseOp(header);
    rewriter.eraseOp(op);
    rewriter.mergeBlocks(arm, block);
    rewriter.setInsertionPoint(exit);
    Value second = exit.getTargetOperands().front();
    Value both = isAnd ? Value(spirv::LogicalAndOp::create(
                             rewriter, exit.getLoc(), first, second))
                       : spirv::LogicalOrOp::create(rewriter, exit.getLoc(),
                                                    first, second);
    rewriter.eraseOp(exit);
    rewriter.eraseOp(label);

    // The merge block may hold a long row of these already, so its ops stay.
    rewriter.replaceAllUsesWith(merge->getArgument(0), both);
    merge->eraseArgument(0);
    for (BlockArgument argument : block->getArguments())
      merge->addArgument(argument.getType(), argument.getLoc());
    rewriter.moveBlockBefore(merge, block);
    rewriter.replaceAllUsesWith(block, merge);
    rewriter.inlineBlockBefore(block, merge, merge->begin(),
                               merge->getArguments());
    return success();
  }
};
} // namespace

void populateShortCircuitPatterns(RewritePatternSet &patterns) {
  addPattern<FlattenShortCircuit>(patterns, "short-circuit",
                                  patterns.getContext());
}

void populateKnownLoadPatterns(RewritePatternSet &patterns,
                               const KnownLoads &loads) {
  addPattern<ReplaceKnownLoad>(patterns, "known-load", patterns.getContext(),
                               loads);
}

/// The same for all pointers into one variable.
static const void *identifyRoot(Value pointer) {
  Value root = getRootPointer(pointer);
  auto address = root.getDefiningOp<spirv::AddressOfOp>();
  return address ? address.getVariableAttr().getAsOpaquePointer()
                 : root.getAsOpaquePointer();
}

/// The loads and calls that the function's addresses and their guards may be
/// made of, and the calls that access buffers. None, unless there are two
/// accesses.
static SmallVector<Operation *> findSlice(spirv::FuncOp function,
                                          Helpers &helpers) {
  llvm::SetVector<Value> values;
  llvm::SetVector<Operation *> found;
  DenseMap<const void *, SmallVector<Value>> stored;
  unsigned accesses = 0;
  function.walk([&](Operation *op) {
    if (auto store = dyn_cast<spirv::StoreOp>(op);
        store && isOwnMemory(store.getPtr()))
      stored[identifyRoot(store.getPtr())].push_back(store.getValue());
    unsigned count = helpers.countAccesses(op);
    if (!count)
      return;
    accesses += count;
    if (isBufferAccess(op)) {
      values.insert(op->getOperand(0));
    } else {
      found.insert(op);
      values.insert_range(op->getOperands());
    }
    if (Guard guard = Guard::of(op->getBlock()))
      values.insert(guard.condition->get());
  });
  if (accesses < 2)
    return {};

  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    if (auto all = isOwnMemory(value) ? stored.find(identifyRoot(value))
                                      : stored.end();
        all != stored.end())
      values.insert_range(std::exchange(all->second, {}));
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<spirv::LoadOp, spirv::FunctionCallOp>(op))
      found.insert(op);
    if (op)
      values.insert_range(op->getOperands());
  }
  return found.takeVector();
}

static void flattenShortCircuits(const Pass &pass, spirv::ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  populateShortCircuitPatterns(patterns);
  PatternDriver driver(pass, module, std::move(patterns));
  // From the last, so that an inner one is flat when its outer one is tried.
  for (auto function : module.getOps<spirv::FuncOp>())
    for (Block *block : llvm::to_vector(
             llvm::make_pointer_range(llvm::reverse(function.getBody()))))
      driver.apply(&block->back());
}

/// Returns whether any call was inlined.
static bool inlineHelpers(const Pass &pass, spirv::ModuleOp module,
                          Helpers &helpers) {
  DenseSet<Attribute> called;
  module.walk([&](spirv::FunctionCallOp call) {
    called.insert(call.getCalleeAttr().getAttr());
  });
  if (called.empty())
    return false;
  RewritePatternSet patterns(module.getContext());
  populateInlineHelperPatterns(patterns, helpers);
  PatternDriver driver(pass, module, std::move(patterns));
  bool hasInlined = false;
  // A helper stays as it is, so that it can be inlined in its turn.
  for (auto function : module.getOps<spirv::FuncOp>())
    if (!called.contains(function.getSymNameAttr()) ||
        !helpers.isHelper(function))
      for (Operation *op : findSlice(function, helpers))
        hasInlined |= isa<spirv::FunctionCallOp>(op) && driver.apply(op);
  return hasInlined;
}

/// Erases the helpers that nothing but other such helpers names.
static void eraseUnusedHelpers(spirv::ModuleOp module, Helpers &helpers) {
  SymbolTable symbols(module);
  llvm::SetVector<Operation *> live;
  for (Operation &op : *module.getBody())
    if (!isa<spirv::FuncOp>(op) || !helpers.wasInlined(&op))
      live.insert(&op);
  for (size_t next = 0; next < live.size(); ++next)
    live[next]->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (Operation *symbol = symbols.lookup(name.getAttr()))
          live.insert(symbol);
      });
    });
  for (auto function :
       llvm::make_early_inc_range(module.getOps<spirv::FuncOp>()))
    if (!live.contains(function))
      function.erase();
}

void exposeAddresses(const Pass &pass, Operation *op,
                     AnalysisManager analyses) {
  auto module = cast<spirv::ModuleOp>(op);
  // The lowering has inlined every call, and promoted what it could.
  if (isFromAir(module))
    return;
  flattenShortCircuits(pass, module);
  if (Helpers helpers(module); inlineHelpers(pass, module, helpers))
    eraseUnusedHelpers(module, helpers);
  analyses.invalidate({});

  RewritePatternSet patterns(module.getContext());
  populateKnownLoadPatterns(patterns, analyses.getAnalysis<KnownLoads>());
  PatternDriver driver(pass, module, std::move(patterns));
  Helpers helpers(module);
  llvm::SetVector<Operation *> pointers;
  for (auto function : module.getOps<spirv::FuncOp>())
    for (Operation *op : findSlice(function, helpers))
      if (auto load = dyn_cast<spirv::LoadOp>(op))
        if (Operation *pointer = load.getPtr().getDefiningOp();
            driver.apply(load) && isAccessChain(pointer))
          pointers.insert(pointer);
  eraseWithOperands(llvm::filter_to_vector(pointers, isUnused));
  analyses.invalidate({});
}

} // namespace mlir::air
