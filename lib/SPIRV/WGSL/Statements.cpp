// One walk follows the branches. An edge to a merge, a continue target or a
// loop's header ends the list that it is in; any other block goes on with it.
#include "SPIRV/WGSL/Statements.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::air {

/// WGSL promises 127 levels of braces, and browsers count two for a statement.
constexpr unsigned maxDepth = 60;

Value skipMerges(Value value) {
  while (
      isa_and_present<spirv::SelectionOp, spirv::LoopOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getRegion(0).back().back().getOperand(
        cast<OpResult>(value).getResultNumber());
  return value;
}

/// A jump that the end of its list would make anyway.
static void dropLast(Statements &list, Statement::Kind kind) {
  if (!list.empty() && list.back().kind == kind)
    list.pop_back();
}

static unsigned getDepth(const Statements &list) {
  unsigned most = 0;
  for (const Statement &statement : list)
    for (const Statements &body : statement.bodies)
      most = std::max(most, getDepth(body) + 1 +
                                (statement.kind == Statement::Switch));
  return most;
}

/// `if c { continue; } rest` becomes `if c {} else { rest }`, at most `room`
/// levels deep. WGSL takes threads that continue apart never to meet again.
static void nestAfterContinues(Statements &list, unsigned room) {
  dropLast(list, Statement::Continue);
  auto continues = [](const Statements &body) {
    return !body.empty() && body.back().kind == Statement::Continue;
  };
  auto skips = llvm::find_if(list, [&](const Statement &statement) {
    return statement.kind == Statement::If &&
           (&statement == &list.back() ||
            llvm::any_of(statement.bodies, continues));
  });
  if (skips == list.end() || !room)
    return;
  std::move(std::next(skips), list.end(),
            std::back_inserter(skips->bodies[continues(skips->bodies[0])]));
  list.erase(std::next(skips), list.end());
  for (Statements &body : list.back().bodies)
    nestAfterContinues(body, room - 1);
}

namespace {

struct Construct {
  Statement::Kind kind = Statement::If;
  Block *merge = nullptr;
  /// Of a loop. A continue target with one edge to it is an ordinary block.
  Block *header = nullptr, *continuing = nullptr;
  Construct *outer = nullptr;
  bool isMerged = false, isContinuing = false, usesFlag = false;
};

class Structurer {
public:
  explicit Structurer(spirv::FuncOp function) : function(function) {
    for (Block &block : function)
      for (LabelOp label : block.getOps<LabelOp>())
        labelled[label.getNumber()] = &block;
  }

  FailureOr<Statements> run() {
    Statements all;
    follow(&function.front(), all);
    if (problem.empty())
      return all;
    return emitError(function.getLoc(), problem);
  }

private:
  /// None if the block is no header.
  std::optional<Construct> findConstruct(Block *block) const {
    Operation *parent = block->getParentOp();
    Construct found{.merge = &block->getParent()->back(), .outer = innermost};
    if (isa<spirv::SelectionOp>(parent) && block->isEntryBlock())
      return found;
    if (auto loop = dyn_cast<spirv::LoopOp>(parent);
        loop && loop.getHeaderBlock() == block) {
      found.continuing = loop.getContinueBlock();
    } else if (auto headers = block->getOps<HeaderOp>();
               parent == function && !headers.empty()) {
      HeaderOp header = *headers.begin();
      found.merge = labelled.lookup(header.getMerge());
      if (!header.getContinueTarget())
        return found;
      found.continuing = labelled.lookup(*header.getContinueTarget());
    } else {
      return std::nullopt;
    }
    found.kind = Statement::Loop;
    found.header = block;
    if (found.continuing == block ||
        (found.continuing && found.continuing->hasOneUse()))
      found.continuing = nullptr;
    return found;
  }

  void follow(Block *block, Statements &list) {
    while (block && problem.empty()) {
      if (!visited.insert(block).second) {
        problem = "WGSL cannot say control flow that is not structured";
        return;
      }
      std::optional<Construct> construct = findConstruct(block);
      block = construct && construct->kind == Statement::Loop
                  ? addLoop(*construct, list)
                  : addBlock(block, construct, list);
    }
  }

  void complainOfDepth() {
    problem = "WGSL cannot nest more than " + std::to_string(maxDepth) +
              " ifs and loops; an `else if` nests, and a switch counts twice";
  }

  void nest(Block *block, Statements &body) {
    llvm::SaveAndRestore deeper(depth, depth + 1);
    if (depth > maxDepth)
      complainOfDepth();
    follow(block, body);
  }

  /// The block that the list goes on with, or null after a jump.
  Block *arrive(Block *target, Statements &list) {
    bool leavesSwitch = false;
    for (Construct *around = innermost; around; around = around->outer) {
      bool isLoop = around->kind == Statement::Loop;
      if (target == around->merge) {
        if (isLoop)
          addBreak(*around, leavesSwitch, list);
        else if (around->kind == Statement::Switch && !leavesSwitch)
          list.push_back({Statement::EndCase});
        else if (around != innermost)
          problem = "WGSL cannot leave two ifs or switches at once";
        around->isMerged = true;
        return nullptr;
      }
      if (isLoop && target != around->header &&
          (target != around->continuing || around->isContinuing))
        return target;
      if (isLoop) {
        if (!around->isContinuing)
          list.push_back({Statement::Continue});
        return nullptr;
      }
      leavesSwitch |= around->kind == Statement::Switch;
    }
    return target;
  }

  void addBreak(Construct &loop, bool leavesSwitch, Statements &list) {
    bool usesFlag = leavesSwitch || loop.isContinuing;
    list.push_back({.kind = Statement::Break, .usesFlag = usesFlag});
    for (Construct *left = innermost; left != loop.outer; left = left->outer)
      left->usesFlag |= usesFlag;
  }

  Block *takeEdge(Operation *branch, unsigned index, Statements &list) {
    Block *target = branch->getSuccessor(index);
    if (!target->args_empty())
      list.push_back({Statement::Assign, branch, target,
                      cast<BranchOpInterface>(branch)
                          .getSuccessorOperands(index)
                          .getForwardedOperands()});
    return arrive(target, list);
  }

  Block *leave(const Construct &construct, Statements &list) {
    innermost = construct.outer;
    return construct.isMerged ? arrive(construct.merge, list) : nullptr;
  }

  Block *addLoop(Construct loop, Statements &list) {
    innermost = &loop;
    unsigned exitsBefore = exits, barriersBefore = barriers;
    Statement made{.kind = Statement::Loop,
                   .op = loop.header->getTerminator(),
                   .bodies = std::vector<Statements>(2)};
    ++depth;
    Block *next = addBlock(loop.header, std::nullopt, made.bodies[0]);
    --depth;
    nest(next, made.bodies[0]);
    dropLast(made.bodies[0], Statement::Continue);
    loop.isContinuing = true;
    ++depth;
    nest(loop.continuing, made.bodies[1]);
    --depth;
    if (barriers != barriersBefore && problem.empty()) {
      nestAfterContinues(made.bodies[0], maxDepth);
      if (depth + 1 + getDepth(made.bodies[0]) > maxDepth)
        complainOfDepth();
    }
    if (!loop.isMerged && exits == exitsBefore)
      problem = "WGSL has no loop that cannot end";
    made.usesFlag = loop.usesFlag;
    list.push_back(std::move(made));
    return leave(loop, list);
  }

  void addExit() {
    ++exits;
    for (Construct *around = innermost; around; around = around->outer)
      if (around->isContinuing)
        problem = "WGSL cannot leave a function from the step of a loop";
  }

  Block *addBlock(Block *block, std::optional<Construct> selection,
                  Statements &list) {
    for (Operation &op : *block) {
      barriers += getOpcode(&op) == spv::OpControlBarrier;
      if (op.getNumRegions() && !op.getRegion(0).empty())
        follow(&op.getRegion(0).front(), list);
      else if (!op.getNumSuccessors() && !op.getNumRegions() &&
               !isa<LabelOp, HeaderOp, spirv::MergeOp>(op))
        list.push_back({Statement::Instruction, &op});
    }
    Operation *branch = &block->back();
    if (auto choice = dyn_cast<spirv::SwitchOp>(branch))
      return addSwitch(choice,
                       selection.value_or(Construct{.outer = innermost}), list);
    if (!branch->getNumSuccessors()) {
      if (!isa<spirv::MergeOp>(branch))
        addExit();
      return nullptr;
    }
    if (branch->getNumSuccessors() == 1)
      return takeEdge(branch, 0, list);
    return addIf(branch, selection, list);
  }

  Block *addIf(Operation *branch, std::optional<Construct> &selection,
               Statements &list) {
    if (selection)
      innermost = &*selection;
    Statement made{.kind = Statement::If,
                   .op = branch,
                   .bodies = std::vector<Statements>(2)};
    Block *arms[2], *next = nullptr;
    for (unsigned index : {0, 1})
      arms[index] = takeEdge(branch, index, made.bodies[index]);
    // What follows a jump that may not be taken needs no `else`.
    for (unsigned index : {0, 1})
      if (const Statements &other = made.bodies[1 - index];
          !selection && arms[index] && !other.empty() &&
          other.back().kind != Statement::Assign)
        next = std::exchange(arms[index], nullptr);
    if (arms[0] && arms[0] == arms[1]) {
      next = arms[0];
      arms[0] = arms[1] = nullptr;
    }
    for (unsigned index : {0, 1})
      nest(arms[index], made.bodies[index]);
    list.push_back(std::move(made));
    if (!selection)
      return next;
    follow(next, list);
    return leave(*selection, list);
  }

  Block *addSwitch(spirv::SwitchOp op, Construct construct, Statements &list) {
    construct.kind = Statement::Switch;
    innermost = &construct;
    // By target, the number of its edge and its labels.
    llvm::MapVector<Block *, std::pair<unsigned, SmallVector<uint32_t, 1>>>
        cases;
    if (std::optional<DenseIntElementsAttr> literals = op.getLiterals())
      for (auto [index, literal, target] :
           llvm::enumerate(*literals, op.getTargets()))
        if (target != op.getDefaultTarget()) {
          cases[target].first = index + 1;
          cases[target].second.push_back(
              literal.zextOrTrunc(32).getZExtValue());
        }
    cases[op.getDefaultTarget()] = {};
    Statement made{Statement::Switch, op};
    ++depth;
    for (const auto &[edge, labels] : llvm::make_second_range(cases)) {
      made.labels.push_back(labels);
      Statements &body = made.bodies.emplace_back();
      nest(takeEdge(op, edge, body), body);
      dropLast(body, Statement::EndCase);
    }
    --depth;
    made.usesFlag = construct.usesFlag;
    list.push_back(std::move(made));
    return leave(construct, list);
  }

  spirv::FuncOp function;
  DenseMap<uint64_t, Block *> labelled;
  DenseSet<Block *> visited;
  Construct *innermost = nullptr;
  unsigned depth = 0, exits = 0, barriers = 0;
  std::string problem;
};

} // namespace

FailureOr<Statements> getStatements(spirv::FuncOp function) {
  if (function.isExternal())
    return emitError(function.getLoc(), "WGSL cannot link the function ")
           << function.getName();
  return Structurer(function).run();
}

} // namespace mlir::air
