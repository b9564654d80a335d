// Runs through the graph as if it were executed, and copies nothing. A block is
// emitted once all edges to it are, in the innermost region that holds all
// those edges. If control may have gone elsewhere, it is emitted under a flag
// that its edges set:
//
//   ^a: cond_br %p, ^b, ^c          A
//   ^b: cond_br %q, ^c, ^d          %toC = air.if %p { B; air.yield %q }
//   ^c: br ^d                 ==>          else { air.yield true }
//   ^d: return                      air.if %toC { C }
//                                   D
//
// Flags and block arguments are variables, whose values are merged after each
// if. A loop's body is emitted in the same way, and repeats if an edge to one
// of its headers has been taken. `LoopForest` says which blocks it holds.
#include "AirDialect/Analysis/LoopForest.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"
#include "Transforms/Utils/Threads/EscapingValues.h"

#include "mlir/Transforms/RegionUtils.h"

namespace mlir::air {

#define GEN_PASS_DEF_STRUCTURIZE
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// Deeper code is a flat row of ifs, so that a chain of early exits stays
/// shallow.
constexpr unsigned maxDepth = 24;

static void makeExit(OpBuilder &builder, Location loc, Region &body,
                     ValueRange results) {
  if (isa<EntryOp>(body.getParentOp()))
    ReturnOp::create(builder, loc, results);
  else
    YieldOp::create(builder, loc, results);
}

namespace {
using Loop = LoopForest::Loop;

class Structurizer {
public:
  Structurizer(EntryOp entry, const LoopForest &forest, Block *exit)
      : e(entry), forest(forest), exit(exit) {}

  void run() {
    Region &body = *exit->getParent();
    Block *first = &body.front();
    for (Block &block : body) {
      firstVariable[&block] = variables.size();
      variables.append(1 + block.getNumArguments(), {&block});
      for (Block *successor : block.getSuccessors())
        if (!isBackEdge(&block, successor))
          ++targets[getTarget(successor)].missingEdges;
    }
    e.setInsertionPoint(first->getTerminator());
    inScope(nullptr, [&] { emitTerminator(first); });
    e.setInsertionPoint(first->getTerminator());
    makeExit(e, e.loc, body, getArguments(exit));
    first->getTerminator()->erase();
    for (Block &block : llvm::drop_begin(body))
      block.dropAllReferences();
    while (&body.back() != first)
      body.back().erase();
  }

private:
  /// A block, or the first header of a loop, that edges lead to.
  struct Target {
    unsigned missingEdges = 0, edges = 0, firstEdgeTime = 0;
  };
  /// A region that is being emitted.
  struct Scope {
    Loop *loop;
    unsigned startTime, openBefore;
    /// The blocks that go in it and miss no more edges.
    std::deque<Block *> ready;
  };
  struct Variable {
    Block *block;
    /// Null is false for a flag, and undefined for an argument.
    Value value = nullptr;
  };
  using Changes = llvm::SmallMapVector<unsigned, Value, 4>;

  Block *getTarget(Block *block) const {
    Loop *loop = forest.getHeadedLoop(block);
    return loop ? loop->headers[0] : block;
  }

  bool isBackEdge(Block *from, Block *to) const {
    Loop *loop = forest.getHeadedLoop(to), *inner = forest.getLoop(from);
    return loop && inner && inner->isIn(loop);
  }

  void assign(unsigned variable, Value value) {
    log.emplace_back(variable, std::exchange(variables[variable].value, value));
  }

  Term getFlag(Block *block) {
    Value flag = variables[firstVariable[block]].value;
    return flag ? e(flag) : e.boolean(false);
  }

  Values getArguments(Block *block) {
    Values values;
    for (BlockArgument argument : block->getArguments()) {
      Value value =
          variables[firstVariable[block] + 1 + argument.getArgNumber()].value;
      values.push_back(value ? value : e.undef(argument.getType()));
    }
    return values;
  }

  /// Records that control goes this way. The last edge to a block makes it
  /// ready, in the innermost scope that has seen the first.
  void takeEdges(Block *from, Block *to, ValueRange arguments, unsigned count) {
    unsigned variable = firstVariable[to];
    assign(variable, e.boolean(true));
    for (Value argument : arguments)
      assign(++variable, argument);
    open += count;
    if (isBackEdge(from, to)) {
      backEdges[forest.getHeadedLoop(to)] += count;
      return;
    }
    Target &target = targets[getTarget(to)];
    if (!target.edges)
      target.firstEdgeTime = time;
    target.edges += count;
    if ((target.missingEdges -= count) || to == exit)
      return;
    Loop *headed = forest.getHeadedLoop(to);
    Loop *home = headed ? headed->parent : forest.getLoop(to);
    llvm::find_if(llvm::reverse(scopes), [&](Scope &scope) {
      return scope.loop == home && scope.startTime <= target.firstEdgeTime;
    })->ready.push_back(getTarget(to));
  }

  /// Emits `start`, and then every block that only it leads to.
  void inScope(Loop *loop, function_ref<void()> start) {
    Scope &scope = scopes.emplace_back(Scope{loop, ++time, open});
    start();
    while (!scope.ready.empty()) {
      Block *block = scope.ready.front();
      scope.ready.pop_front();
      Loop *headed = forest.getHeadedLoop(block);
      auto emit = [&] { headed ? emitLoop(headed) : emitBlock(block); };
      Term reached = getFlag(block);
      open -= targets[block].edges;
      // No edge of this scope leads elsewhere, so all threads come here.
      if (open == scope.openBefore) {
        emit();
        continue;
      }
      if (headed)
        for (Block *header : llvm::drop_begin(headed->headers))
          reached = reached | getFlag(header);
      emitIf(reached, emit, [] {});
    }
    scopes.pop_back();
  }

  /// Builds one arm, and takes back its assignments.
  Changes emitArm(Block *arm, function_ref<void()> body) {
    OpBuilder::InsertionGuard restore(e);
    e.setInsertionPointToEnd(arm);
    size_t mark = log.size();
    if (scopes.size() < maxDepth)
      inScope(scopes.back().loop, body);
    else
      body();
    Changes changes;
    for (auto [variable, old] : llvm::drop_begin(log, mark))
      if (!done.contains(variables[variable].block))
        changes.insert({variable, variables[variable].value});
    while (log.size() > mark) {
      auto [variable, old] = log.pop_back_val();
      variables[variable].value = old;
    }
    return changes;
  }

  /// Emits both arms, and merges the variables that they assign.
  void emitIf(Value condition, function_ref<void()> then,
              function_ref<void()> otherwise) {
    Location loc = e.loc;
    std::unique_ptr<Block> arms[] = {std::make_unique<Block>(),
                                     std::make_unique<Block>()};
    Changes changes[] = {emitArm(arms[0].get(), then),
                         emitArm(arms[1].get(), otherwise)};
    e.loc = loc;
    llvm::SmallSetVector<unsigned, 8> changed;
    for (Changes &arm : changes)
      changed.insert_range(llvm::make_first_range(arm));

    bool isEmpty = arms[0]->empty() && arms[1]->empty();
    SmallVector<unsigned> merged;
    Values yields[2];
    for (unsigned variable : changed) {
      Variable old = variables[variable];
      if (done.contains(old.block))
        continue;
      bool isFlag = variable == firstVariable[old.block];
      Value values[2];
      bool isAvailable = isFlag;
      for (auto [value, arm] : llvm::zip(values, changes)) {
        value = arm.contains(variable) ? arm[variable] : old.value;
        if (!value && isFlag)
          value = e.boolean(false);
        isAvailable &= value == old.value || (value && matchInteger(value));
      }
      // A value that only one arm has is brought out with the others, later.
      if (!values[0] || !values[1] || isSameValue(values[0], values[1])) {
        assign(variable, values[0] ? values[0] : values[1]);
      } else if (isEmpty || isAvailable) {
        assign(variable, e(condition).select(values[0], values[1]));
      } else {
        merged.push_back(variable);
        yields[0].push_back(values[0]);
        yields[1].push_back(values[1]);
      }
    }
    if (isEmpty)
      return;
    countStatistic("ifs");
    auto op = e.make<IfOp>(TypeRange(ValueRange(yields[0])), condition);
    for (auto [region, arm, values] :
         llvm::zip(op->getRegions(), arms, yields)) {
      region.push_back(arm.release());
      OpBuilder builder = OpBuilder::atBlockEnd(&region.front());
      YieldOp::create(builder, loc, values);
    }
    for (auto [variable, result] : llvm::zip(merged, op.getResults()))
      assign(variable, result);
  }

  /// What an iteration starts from: which header runs, and its arguments.
  /// Headers share places, or values would swap between them on each iteration,
  /// which crashes NVIDIA's compiler. `places` gets that of each argument.
  Values getLoopState(Loop *loop, DenseMap<Value, unsigned> &places) {
    Values state;
    if (loop->headers.size() > 1) {
      Term chosen = e.i32(0);
      for (auto [number, header] :
           llvm::drop_begin(llvm::enumerate(loop->headers)))
        chosen = getFlag(header).select(e.i32(number), chosen);
      state.push_back(chosen);
    }
    DenseMap<std::pair<Type, unsigned>, unsigned> shared;
    for (Block *header : loop->headers) {
      DenseMap<Type, unsigned> counts;
      for (auto [argument, value] :
           llvm::zip(header->getArguments(), getArguments(header))) {
        auto [place, isNew] = shared.try_emplace(
            {value.getType(), counts[value.getType()]++}, state.size());
        places[argument] = place->second;
        if (isNew)
          state.push_back(value);
        else
          state[place->second] =
              getFlag(header).select(value, state[place->second]);
      }
    }
    return state;
  }

  void emitLoop(Loop *loop) {
    countStatistic("loops");
    countStatistic("irreducible-loops", loop->headers.size() > 1);
    DenseMap<Value, unsigned> places;
    e.loop(getLoopState(loop, places), [&](Values &state) {
      Values runs;
      for (Block *header : loop->headers) {
        if (loop->headers.size() > 1)
          runs.push_back(e(state[0]).eq(runs.size()));
        for (BlockArgument argument : header->getArguments())
          argument.replaceAllUsesWith(state[places[argument]]);
        for (unsigned index : llvm::seq(1 + header->getNumArguments()))
          assign(firstVariable[header] + index, nullptr);
      }
      inScope(loop, [&] {
        if (runs.empty())
          return emitOps(loop->headers[0]);
        for (auto [header, isCurrent] : llvm::zip(loop->headers, runs))
          emitIf(isCurrent, [&] { emitOps(header); }, [] {});
      });
      Term repeats = e.boolean(false);
      for (Block *header : loop->headers)
        repeats = repeats | getFlag(header);
      state = getLoopState(loop, places);
      return repeats;
    });
    open -= backEdges[loop];
    done.insert_range(loop->headers);
  }

  void emitBlock(Block *block) {
    for (auto [argument, value] :
         llvm::zip(block->getArguments(), getArguments(block)))
      argument.replaceAllUsesWith(value);
    done.insert(block);
    emitOps(block);
  }

  void emitOps(Block *block) {
    e.getBlock()->getOperations().splice(e.getInsertionPoint(),
                                         block->getOperations(), block->begin(),
                                         block->back().getIterator());
    emitTerminator(block);
  }

  void emitTerminator(Block *block) {
    auto branch = cast<BranchOpInterface>(block->back());
    e.loc = branch.getLoc();
    auto take = [&](unsigned edge) {
      takeEdges(block, branch->getSuccessor(edge),
                branch.getSuccessorOperands(edge).getForwardedOperands(), 1);
    };
    if (branch->getNumSuccessors() == 1)
      return take(0);
    if (auto choice = dyn_cast<cf::SwitchOp>(*branch))
      return emitSwitch(choice);
    emitIf(branch->getOperand(0), [&] { take(0); }, [&] { take(1); });
  }

  /// A row of ifs.
  void emitSwitch(cf::SwitchOp branch) {
    Block *block = branch->getBlock();
    Term condition = e(branch.getFlag());
    // Cases that do the same share an if. The default is edge 0.
    struct Group {
      unsigned edge, count;
      Value condition;
    };
    SmallVector<Group> groups{{0, 1, nullptr}};
    DenseMap<Block *, unsigned> groupOf{{branch->getSuccessor(0), 0}};
    Term matches = e.boolean(false);
    SmallVector<Values> operands{branch.getDefaultOperands()};
    unsigned first = 1 + operands[0].size();
    for (int32_t size : branch.getCaseOperandSegments())
      operands.push_back(branch->getOperands().slice(
          std::exchange(first, first + size), size));
    unsigned edge = 0;
    for (APInt value : branch.getCaseValues()->getValues<APInt>()) {
      auto [known, isNew] =
          groupOf.try_emplace(branch->getSuccessor(++edge), groups.size());
      if (isNew || operands[groups[known->second].edge] != operands[edge]) {
        known->second = groups.size();
        groups.push_back({edge, 0, e.boolean(false)});
      }
      Group &group = groups[known->second];
      ++group.count;
      if (group.edge)
        group.condition = e(group.condition) |
                          condition.eq(e.constant(
                              IntegerAttr::get(condition.getType(), value)));
    }
    for (const Group &group : llvm::drop_begin(groups))
      matches = matches | group.condition;
    groups[0].condition = ~matches;
    for (const Group &group : groups)
      emitIf(
          group.condition,
          [&] {
            takeEdges(block, branch->getSuccessor(group.edge),
                      operands[group.edge], group.count);
          },
          [] {});
  }

  Emitter e;
  const LoopForest &forest;
  Block *exit;
  DenseMap<Block *, Target> targets;
  DenseMap<Loop *, unsigned> backEdges;
  /// A block's flag, followed by its arguments.
  DenseMap<Block *, unsigned> firstVariable;
  SmallVector<Variable> variables;
  /// Each assignment's variable and old value.
  SmallVector<std::pair<unsigned, Value>> log;
  /// The blocks whose variables are no longer needed.
  DenseSet<Block *> done;
  std::deque<Scope> scopes;
  /// Edges that were taken to blocks that are not yet emitted.
  unsigned open = 0, time = 0;
};
} // namespace

static Block *mergeReturns(Region &body, TypeRange results) {
  OpBuilder builder(body.getContext());
  Block *exit =
      builder.createBlock(&body, body.end(), results,
                          SmallVector<Location>(results.size(), body.getLoc()));
  for (Block &block : llvm::drop_end(body))
    if (Operation &end = block.back(); isa<ReturnOp, YieldOp>(end)) {
      builder.setInsertionPoint(&end);
      cf::BranchOp::create(builder, end.getLoc(), exit, end.getOperands());
      end.erase();
    }
  builder.setInsertionPointToEnd(exit);
  makeExit(builder, body.getLoc(), body, exit->getArguments());
  return exit;
}

static SmallVector<Type> getResultTypes(Region &body) {
  auto function = dyn_cast<FunctionOp>(body.getParentOp());
  if (auto entry = dyn_cast<EntryOp>(body.getParentOp()))
    return sharesResults(entry.getStage())
               ? SmallVector<Type>()
               : llvm::to_vector(entry.getResultTypes());
  if (YieldOp yield = function.getYield())
    return llvm::to_vector(yield->getOperandTypes());
  // It never returns.
  return function->use_empty()
             ? SmallVector<Type>()
             : llvm::to_vector(function->user_begin()->getResultTypes());
}

static LogicalResult structurize(EntryOp entry, Region &body) {
  SmallVector<Type> results = getResultTypes(body);
  IRRewriter rewriter(entry);
  (void)eraseUnreachableBlocks(rewriter, body);
  for (Block &block : body)
    if (!isa<ReturnOp, YieldOp, cf::BranchOp, cf::CondBranchOp, cf::SwitchOp>(
            block.back()))
      return block.back().emitOpError("cannot be structurized");
  Block *exit = mergeReturns(body, results);
  LoopForest forest;
  if (failed(forest.analyze(body)))
    return failure();
  Structurizer(entry, forest, exit).run();
  return success();
}

static LogicalResult structurize(EntryOp entry) {
  countStatistic("ifs", 0);
  countStatistic("loops", 0);
  if (isStructured(entry))
    return success();
  for (Region *body : listBodies(entry))
    if (!body->hasOneBlock() && failed(structurize(entry, *body)))
      return failure();
  exportEscapingValues(entry);
  removeDeadCode(entry);
  return success();
}

namespace {
struct Structurize : EntryPass<impl::StructurizeBase<Structurize>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    return structurize(entry);
  }
};
} // namespace

} // namespace mlir::air
