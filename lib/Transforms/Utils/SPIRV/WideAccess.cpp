// A run that has guards, or may not be aligned, is done in two ways behind one
// test. The guards stay where they were, and find their values loaded:
//
//   x = i < n ? a[i] : 0              if (i % 2 == 0 && i < i + 1 < n)
//   y = i + 1 < n ? a[i + 1] : 7  =>    x', y' = a_as_8_bytes[i / 2]
//                                     else
//                                       x' = i < n ? a[i] : 0
//                                       y' = i + 1 < n ? a[i + 1] : 0
//                                     x = x'
//                                     y = i + 1 < n ? y' : 7
#include "AirDialect/Transforms/SPIRV/WideAccess.h"
#include "AirDialect/Options.h"
#include "Transforms/Utils/SPIRV/EmptyGuards.h"
#include "Transforms/Utils/SPIRV/Hoister.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "Transforms/Utils/SPIRV/VectorAccess.h"

namespace mlir::air {

using Lane = AccessRun::Lane;

static Value getPointer(const Lane &lane) {
  return lane.accesses.front()->getOperand(0);
}

WideAccessBuilder::WideAccessBuilder(Operation *module, ProgramOrder &order)
    : views(module), order(order),
      isPacked(Options::of(module).has(Capability::Pointers)),
      confinesLoads(isFromAir(cast<spirv::ModuleOp>(module))),
      zeros(std::make_unique<TrailingZeros>()) {}

WideAccessBuilder::~WideAccessBuilder() = default;

/// The values that a lane needs where it is fused.
static SmallVector<Value> listInputs(const Lane &lane) {
  SmallVector<Value> inputs(lane.accesses.front()->getOperands());
  if (lane.guard)
    inputs.push_back(lane.guard.condition->get());
  for (const Proviso &proviso : lane.provisos)
    for (OpOperand *input : {proviso.test, proviso.ordered, proviso.stride})
      if (input)
        inputs.push_back(input->get());
  return inputs;
}

AccessRun WideAccessBuilder::takeMovable(const AccessRun &run,
                                         const Lane &anchor) const {
  Hoister shared(order, anchor.getStart());
  auto isMovable = [&](const Lane &lane) {
    // A store's inputs only have to leave its arm.
    Hoister own(order, lane.getStart(), /*readsVariables=*/true);
    Hoister &hoister = run.isOfStores() ? own : shared;
    return llvm::all_of(listInputs(lane),
                        [&](Value input) { return hoister.canHoist(input); });
  };
  return run.takeFront(run.lanes.take_while(isMovable).size());
}

bool WideAccessBuilder::canAddress(const AccessRun &run) const {
  return isPacked ||
         !VectorAccess::needsPointers(run, views.getSymbols(), isPacked) ||
         takeMovable(run, run.getAnchor()).lanes.size() == run.lanes.size();
}

/// Erases a run of stores, or replaces a run of loads by the `loaded` lanes.
void WideAccessBuilder::replaceLanes(RewriterBase &rewriter,
                                     const AccessRun &run, ValueRange loaded,
                                     unsigned position) {
  for (auto [index, lane] : llvm::enumerate(run.lanes)) {
    replaced.insert(&lane);
    for (Operation *access : lane.accesses) {
      SmallVector<Value, 1> *ofArm =
          lane.guard ? &arms[access->getBlock()] : nullptr;
      if (loaded.empty())
        continue;
      Value value = createBitcast(rewriter, access->getLoc(), loaded[index],
                                  getAccessedType(access));
      order.noteBefore(value.getDefiningOp(), position);
      rewriter.replaceAllOpUsesWith(access, value);
      if (ofArm)
        ofArm->push_back(value);
    }
  }
}

/// Last, since the builder stands before one of them.
static void eraseAccesses(RewriterBase &rewriter, const AccessRun &run) {
  for (const Lane &lane : run.lanes)
    for (Operation *access : lane.accesses)
      rewriter.eraseOp(access);
}

void WideAccessBuilder::replace(RewriterBase &rewriter, const AccessRun &run) {
  const Lane &anchor = run.getAnchor();
  rewriter.setInsertionPoint(anchor.getStart());
  SmallVector<Value> stored;
  for (const Lane &lane : run.isOfStores() ? run.lanes : ArrayRef<Lane>())
    stored.push_back(lane.accesses.front()->getOperand(1));
  VectorAccess vectors(rewriter, run, views, isPacked, getPointer(anchor),
                       &anchor - run.lanes.begin());
  Hoister hoister(order, anchor.getStart());
  auto hoistPointer = [&](const Lane &lane) {
    return hoister.hoist(rewriter, getPointer(lane));
  };
  replaceLanes(rewriter, run,
               isPacked ? vectors.access(stored, nullptr)
                        : vectors.access(stored, hoistPointer),
               anchor.order);
  eraseAccesses(rewriter, run);
}

namespace {

/// Builds the test, and the two ways to access some runs.
class Versioner {
public:
  Versioner(OpBuilder &builder, const ProgramOrder &order,
            ArrayRef<WideRun> runs);

  /// What a value of a lane is at the test, or in the arm that is being built.
  Value get(Value value) {
    return ofStores ? outOfArms.lookupOrDefault(value)
                    : hoister->hoist(builder, value);
  }
  void require(Value condition, bool isNegated = false);
  void requireProvisos(const AccessRun &run);
  Value getCondition() const { return condition; }

  /// Builds an arm, whose copies no other can use.
  SmallVector<Value> inArm(function_ref<SmallVector<Value>()> build) {
    Hoister outer = *hoister;
    SmallVector<Value> results = build();
    hoister.emplace(std::move(outer));
    return results;
  }
  /// Accesses the lane as before; returns what it loads, as `type`.
  Value accessAlone(const Lane &lane, Type type);

private:
  OpBuilder &builder;
  Location loc;
  bool ofStores;
  std::optional<Hoister> hoister;
  IRMapping outOfArms;
  DenseSet<std::tuple<unsigned, int64_t, int64_t>> required;
  Value condition;
};

} // namespace

Versioner::Versioner(OpBuilder &builder, const ProgramOrder &order,
                     ArrayRef<WideRun> runs)
    : builder(builder), loc(runs.front().run.front()->getLoc()),
      ofStores(runs.front().run.isOfStores()) {
  const AccessRun &first = runs.front().run;
  for (const Lane &lane : ofStores ? first.lanes : ArrayRef<Lane>()) {
    Hoister own(order, lane.getStart(), /*readsVariables=*/true);
    builder.setInsertionPoint(lane.getStart());
    for (Value input : listInputs(lane))
      outOfArms.map(input, own.hoist(builder, input));
  }
  hoister.emplace(order, first.getAnchor().getStart());
  builder.setInsertionPoint(first.getAnchor().getStart());
}

void Versioner::require(Value part, bool isNegated) {
  if (isNegated)
    part = spirv::LogicalNotOp::create(builder, loc, part);
  condition = condition
                  ? spirv::LogicalAndOp::create(builder, loc, condition, part)
                  : part;
}

void Versioner::requireProvisos(const AccessRun &run) {
  llvm::SmallMapVector<unsigned, std::pair<const Proviso *, const Proviso *>, 4>
      families;
  for (const Lane &lane : run.lanes)
    for (const Proviso &proviso : lane.provisos) {
      auto &[low, high] =
          families.try_emplace(proviso.family, &proviso, &proviso)
              .first->second;
      low = proviso.step < low->step ? &proviso : low;
      high = proviso.step > high->step ? &proviso : high;
    }
  for (auto [low, high] : llvm::make_second_range(families)) {
    if (!required.insert({low->family, low->step, high->step}).second)
      continue;
    if (high->test)
      require(get(high->test->get()), high->isNegated);
    if (Value stride = high->stride ? get(high->stride->get()) : nullptr)
      require(spirv::IEqualOp::create(
          builder, loc, stride,
          createConstantInt(builder, loc, stride.getType(), 1)));
    if (low == high)
      continue;
    Value least = get(low->ordered->get());
    Value most =
        createBitcast(builder, loc, get(high->ordered->get()), least.getType());
    require(createInst(builder, loc,
                       low->isSigned ? "OpSLessThanEqual" : "OpULessThanEqual",
                       builder.getI1Type(), {least, most}));
  }
}

Value Versioner::accessAlone(const Lane &lane, Type type) {
  Operation *access = lane.accesses.front();
  // Outside the guard, where a driver cannot fold the clamping of a position.
  IRMapping operands;
  for (Value operand : access->getOperands())
    operands.map(operand, get(operand));
  auto build = [&]() -> SmallVector<Value> {
    Operation *copy = builder.clone(*access, operands);
    if (ofStores)
      return {};
    return {createBitcast(builder, loc, copy->getResult(0), type)};
  };
  if (!lane.guard)
    return ofStores ? (build(), Value()) : build().front();

  Value test = get(lane.guard.condition->get());
  SmallVector<Value> zero;
  if (!ofStores)
    zero.push_back(spirv::ConstantOp::getZero(type, loc, builder));
  SelectionBuilder selection(builder, loc, ValueRange(zero).getTypes());
  Block *arm = selection.addArm(), *merge = arm->getNextNode();
  if (lane.guard.isNegated)
    spirv::BranchConditionalOp::create(builder, loc, test, merge, zero, arm,
                                       {});
  else
    spirv::BranchConditionalOp::create(builder, loc, test, arm, {}, merge,
                                       zero);
  selection.fillArm(arm, build);
  SmallVector<Value> results = selection.finish();
  return ofStores ? Value() : results.front();
}

/// Tests the alignment before the innermost loop, if that leaves it as it is.
static Value buildMisalignmentOnce(OpBuilder &builder,
                                   const ProgramOrder &order,
                                   TrailingZeros &zeros, const AccessRun &run,
                                   BufferViews &views) {
  Operation *inside = run.front();
  const ProgramOrder::Loop *loop = order.getLoop(inside->getBlock());
  Operation *point = loop ? findLoopStart(order, *loop, inside) : nullptr;
  if (!point)
    return nullptr;
  OpBuilder::InsertionGuard restore(builder);
  builder.setInsertionPoint(point);
  Hoister hoister(order, point);
  return VectorAccess::buildMisalignment(
      builder, run, views, inside->getOperand(0),
      [&](Value index, unsigned bits) {
        return hoister.hoistLowBits(builder, index, bits, *loop, zeros);
      });
}

void WideAccessBuilder::replaceBehindTest(RewriterBase &rewriter,
                                          ArrayRef<WideRun> runs) {
  const AccessRun &first = runs.front().run;
  Location loc = first.front()->getLoc();
  Versioner versioner(rewriter, order, runs);
  std::deque<VectorAccess> vectors;
  SmallVector<Type> types;
  Value misalignment;
  for (const auto &[run, testsAlignment] : runs) {
    versioner.requireProvisos(run);
    Value pointer = versioner.get(getPointer(run.lanes.front()));
    vectors.emplace_back(rewriter, run, views, isPacked, pointer, 0);
    if (!run.isOfStores())
      types.append(vectors.back().getMergedTypes());
    if (!testsAlignment)
      continue;
    Value low = buildMisalignmentOnce(rewriter, order, *zeros, run, views);
    if (!low)
      low = VectorAccess::buildMisalignment(rewriter, run, views, pointer,
                                            nullptr);
    misalignment = misalignment ? spirv::BitwiseOrOp::create(rewriter, loc,
                                                             misalignment, low)
                                : low;
  }
  if (misalignment)
    versioner.require(spirv::IEqualOp::create(
        rewriter, loc, misalignment,
        createConstantInt(rewriter, loc, misalignment.getType(), 0)));
  // As --guard-bounds does, for a driver that loads in an untaken branch.
  auto mayBeOutside = [&](const Lane &lane) {
    return lane.guard ||
           (!findRootVariable(getPointer(lane), views.getSymbols()) &&
            llvm::any_of(lane.provisos, std::mem_fn(&Proviso::stride)));
  };
  for (auto [wide, access] : llvm::zip(runs, vectors))
    if (confinesLoads && !first.isOfStores() &&
        llvm::any_of(wide.run.lanes, mayBeOutside))
      access.confine(versioner.getCondition());

  SelectionBuilder selection(rewriter, loc, types);
  Block *together = selection.addArm(), *apart = selection.addArm();
  spirv::BranchConditionalOp::create(rewriter, loc, versioner.getCondition(),
                                     together, {}, apart, {});
  auto fillArm =
      [&](Block *arm,
          function_ref<SmallVector<Value>(const AccessRun &, VectorAccess &)>
              build) {
        selection.fillArm(arm, [&] {
          return versioner.inArm([&] {
            SmallVector<Value> loaded;
            for (auto [wide, access] : llvm::zip(runs, vectors))
              loaded.append(build(wide.run, access));
            return loaded;
          });
        });
      };
  fillArm(together, [&](const AccessRun &run, VectorAccess &access) {
    SmallVector<Value> stored;
    for (const Lane &lane : run.isOfStores() ? run.lanes : ArrayRef<Lane>())
      stored.push_back(versioner.get(lane.accesses.front()->getOperand(1)));
    return access.access(
        stored,
        [&](const Lane &lane) { return versioner.get(getPointer(lane)); },
        /*merges=*/true);
  });
  fillArm(apart, [&](const AccessRun &run, VectorAccess &access) {
    SmallVector<Value> loaded;
    for (const Lane &lane : run.lanes)
      if (Value value = versioner.accessAlone(lane, access.getLaneType()))
        loaded.push_back(value);
    return run.isOfStores() ? loaded : access.toMerged(loaded);
  });

  SmallVector<Value> merged = selection.finish();
  ArrayRef<Value> rest = merged;
  unsigned position = first.getAnchor().order;
  for (auto [wide, access] : llvm::zip(runs, vectors))
    replaceLanes(rewriter, wide.run,
                 rest.empty() ? SmallVector<Value>() : access.fromMerged(rest),
                 position);
  for (const WideRun &wide : runs)
    eraseAccesses(rewriter, wide.run);
}

void WideAccessBuilder::eraseEmptyGuards() {
  llvm::SetVector<Operation *> conditions;
  DenseSet<Block *> erased;
  for (auto &[arm, zeroOutside] : arms)
    if (!erased.contains(arm))
      eraseEmptyGuard(arm, zeroOutside, erased, conditions);
  eraseWithOperands(llvm::filter_to_vector(conditions, isUnused));
  arms.clear();
}

} // namespace mlir::air
