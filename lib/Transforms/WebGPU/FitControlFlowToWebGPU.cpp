#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "SPIRV/Queries.h"

#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITCONTROLFLOWTOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

namespace {

/// A block that a switch goes to.
struct Case {
  Block *block;
  SmallVector<Value> arguments;
  SmallVector<APInt> literals;
  /// The blocks of another case that fall into this one.
  SmallVector<Block *> fallers;
};

/// A switch, with each case after the one that falls into it.
struct Switch {
  spirv::SwitchOp op;
  SmallVector<Case> cases;
};

/// wgpu passes a value from one block to another through a variable, which can
/// hold no pointer or handle.
struct RepeatPointerAtUse : RewritePattern {
  explicit RepeatPointerAtUse(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  static bool isFar(Value value, Operation *user) {
    Operation *source = value.getDefiningOp();
    if (!source || !(isa<spirv::PointerType>(value.getType()) ||
                     isHandleType(value.getType())))
      return false;
    Block *home = source->getBlock();
    return !home->isEntryBlock() && !home->findAncestorOpInBlock(*user) &&
           (isAccessChain(source) ||
            llvm::is_contained(
                {spv::OpCopyObject, spv::OpImage, spv::OpSampledImage},
                getOpcode(source)) ||
            isa<spirv::AddressOfOp>(source) ||
            (isa<spirv::LoadOp>(source) && isHandleType(value.getType())));
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    bool hasChanged = false;
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isFar(operand.get(), op))
        continue;
      rewriter.setInsertionPoint(op);
      Operation *copy = rewriter.clone(*operand.get().getDefiningOp());
      rewriter.modifyOpInPlace(op, [&] { operand.set(copy->getResult(0)); });
      (void)matchAndRewrite(copy, rewriter);
      hasChanged = true;
    }
    return success(hasChanged);
  }
};

} // namespace

/// Returns nothing for a switch that wgpu reads as it is.
static std::optional<Switch> analyze(spirv::SwitchOp op, Block *merge,
                                     DominanceInfo &dominance) {
  Block *header = op->getBlock();
  llvm::MapVector<Block *, Case> cases;
  bool isPlain = true;
  if (std::optional<DenseIntElementsAttr> literals = op.getLiterals())
    for (auto [literal, target, arguments] :
         llvm::zip(*literals, op.getTargets(), op.getTargetOperands())) {
      auto [known, isNew] = cases.try_emplace(target, Case{target, arguments});
      known->second.literals.push_back(literal);
      isPlain &= isNew && target != merge;
    }
  Block *otherwise = op.getDefaultTarget();
  isPlain &=
      cases.try_emplace(otherwise, Case{otherwise, op.getDefaultOperands()})
          .second;

  DenseMap<Block *, Block *> next;
  for (auto &[block, target] : cases) {
    if (block == merge)
      continue;
    for (Block *from : block->getPredecessors()) {
      // A case may be the header of a loop.
      if (from == header || dominance.dominates(block, from))
        continue;
      DominanceInfoNode *node = dominance.getNode(from);
      while (node->getIDom() && node->getIDom()->getBlock() != header)
        node = node->getIDom();
      next[node->getBlock()] = block;
      target.fallers.push_back(from);
    }
  }
  if (isPlain && next.empty())
    return std::nullopt;
  Switch result{op};
  for (auto &[first, target] : cases)
    if (target.fallers.empty())
      for (Block *block = first;
           cases.contains(block) && result.cases.size() <= cases.size();
           block = next.lookup(block))
        result.cases.push_back(cases[block]);
  // Only an invalid module has cases that fall in a circle, or into one case.
  if (result.cases.size() != cases.size())
    result.cases.clear();
  return result;
}

/// Whether the switch itself goes to the case.
static Value buildIsChosen(OpBuilder &builder, Switch &whole,
                           const Case &target) {
  Location loc = whole.op.getLoc();
  Value selector = whole.op.getSelector(), any;
  auto addLiterals = [&](const Case &from) {
    for (const APInt &literal : from.literals) {
      Value equals = spirv::IEqualOp::create(
          builder, loc, selector,
          createConstantInt(builder, loc, selector.getType(),
                            literal.getZExtValue()));
      any =
          any ? spirv::LogicalOrOp::create(builder, loc, any, equals) : equals;
    }
  };
  if (target.block != whole.op.getDefaultTarget()) {
    addLiterals(target);
    return any;
  }
  for (const Case &other : whole.cases)
    if (&other != &target)
      addLiterals(other);
  return spirv::LogicalNotOp::create(builder, loc, any);
}

/// Each case gets a gate: a block that takes the case's arguments, and whether
/// the case before fell through. A gate is the header of an if around its case,
/// and the merge block of the gate before it. Returns the first.
static Block *buildGates(Switch &whole, ArrayRef<Case> chain,
                         uint32_t &freeLabel) {
  Location loc = whole.op.getLoc();
  OpBuilder builder(whole.op);
  Type flag = builder.getI1Type();
  Value no = spirv::ConstantOp::getZero(flag, loc, builder);
  Value yes = spirv::ConstantOp::getOne(flag, loc, builder);

  Block *header = whole.op->getBlock();
  SmallVector<Block *> gates;
  auto after = std::next(header->getIterator());
  for (const Case &target : chain) {
    Block *gate = builder.createBlock(header->getParent(), after);
    gates.push_back(gate);
    if (target.fallers.empty())
      continue;
    for (Type type : target.block->getArgumentTypes())
      gate->addArgument(type, loc);
    gate->addArgument(flag, loc);
    for (Block *from : target.fallers) {
      auto branch = cast<BranchOpInterface>(from->getTerminator());
      for (BlockOperand &edge : branch->getBlockOperands())
        if (edge.get() == target.block) {
          edge.set(gate);
          branch.getSuccessorOperands(edge.getOperandNumber()).append(yes);
        }
    }
  }

  for (auto [index, target, gate] : llvm::enumerate(chain, gates)) {
    builder.setInsertionPointToEnd(gate);
    if (index)
      LabelOp::create(builder, loc, freeLabel++);
    ValueRange arguments = index ? ValueRange(gate->getArguments().drop_back())
                                 : ValueRange(target.arguments);
    // What no other case has taken is the last one's.
    if (gate == gates.back()) {
      spirv::BranchOp::create(builder, loc, target.block, arguments);
      break;
    }
    Value enters = buildIsChosen(builder, whole, target);
    if (index)
      enters = spirv::LogicalOrOp::create(builder, loc, enters,
                                          gate->getArguments().back());
    SmallVector<Value> passed = chain[index + 1].arguments;
    passed.push_back(no);
    HeaderOp::create(builder, loc, freeLabel, nullptr, ArrayRef<int32_t>{0});
    spirv::BranchConditionalOp::create(builder, loc, enters, target.block,
                                       arguments, gates[index + 1], passed);
  }
  return gates.front();
}

/// Switches on the number of a chain of cases that fall into one another.
static void rewriteByChains(Switch &whole, uint32_t &freeLabel) {
  Location loc = whole.op.getLoc();
  OpBuilder builder(whole.op);
  Value number = createConstantInt(builder, loc, builder.getI32Type(), 0);
  Block *otherwise = nullptr;
  SmallVector<Block *> targets;
  for (ArrayRef<Case> rest = whole.cases; !rest.empty();) {
    size_t length = 1;
    while (length < rest.size() && !rest[length].fallers.empty())
      ++length;
    ArrayRef<Case> chain = rest.take_front(length);
    rest = rest.drop_front(length);
    Block *gate = buildGates(whole, chain, freeLabel);
    if (llvm::any_of(chain, [&](const Case &target) {
          return target.block == whole.op.getDefaultTarget();
        })) {
      otherwise = gate;
      continue;
    }
    targets.push_back(gate);
    for (const Case &target : chain)
      number = spirv::SelectOp::create(
          builder, loc, buildIsChosen(builder, whole, target),
          createConstantInt(builder, loc, number.getType(), targets.size()),
          number);
  }
  spirv::SwitchOp::create(
      builder, loc, number, otherwise, ValueRange(),
      llvm::to_vector(llvm::seq<int32_t>(1, targets.size() + 1)), targets,
      SmallVector<ValueRange>(targets.size()));
  whole.op.erase();
}

static LogicalResult rewriteSwitches(spirv::FuncOp function) {
  DenseMap<uint32_t, Block *> labelled;
  uint32_t freeLabel = 0;
  SmallVector<spirv::SwitchOp> ops;
  function.walk([&](Operation *op) {
    if (auto label = dyn_cast<LabelOp>(op)) {
      labelled[label.getNumber()] = op->getBlock();
      freeLabel = std::max(freeLabel, label.getNumber() + 1);
    } else if (auto header = dyn_cast<HeaderOp>(op)) {
      freeLabel = std::max({freeLabel, header.getMerge() + 1,
                            header.getContinueTarget().value_or(0) + 1});
    } else if (auto branch = dyn_cast<spirv::SwitchOp>(op)) {
      ops.push_back(branch);
    }
  });
  DominanceInfo dominance(function);
  SmallVector<Switch> switches;
  for (spirv::SwitchOp op : ops) {
    if (!dominance.isReachableFromEntry(op->getBlock()))
      continue;
    auto headers = op->getBlock()->getOps<HeaderOp>();
    Block *merge = headers.empty()
                       ? &op->getParentRegion()->back()
                       : labelled.lookup((*headers.begin()).getMerge());
    std::optional<Switch> found = analyze(op, merge, dominance);
    if (!found)
      continue;
    if (headers.empty() || found->cases.empty())
      return emitError(op.getLoc(), "WebGPU has no switch of this shape");
    switches.push_back(std::move(*found));
  }
  for (Switch &whole : switches)
    rewriteByChains(whole, freeLabel);
  return success();
}

namespace {

struct FitControlFlowToWebGPU
    : impl::FitControlFlowToWebGPUBase<FitControlFlowToWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      for (auto function : module.getOps<spirv::FuncOp>())
        if (failed(rewriteSwitches(function)))
          return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    patterns.add<RepeatPointerAtUse>(&getContext());
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

} // namespace
} // namespace mlir::air
