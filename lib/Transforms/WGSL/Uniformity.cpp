// A graph in which values and points of control depend on one another. It may
// have more edges than WGSL's, and never fewer.
#include "Transforms/WGSL/Uniformity.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "SPIRV/Opcodes.h"
#include "SPIRV/WGSL/Needs.h"
#include "SPIRV/WGSL/Statements.h"

namespace mlir::air {

using spirv::StorageClass;

static bool isBarrier(Operation *op) {
  return isa<UniformLoadOp>(op) || getOpcode(op) == spv::OpControlBarrier;
}

namespace {

class UniformityGraph {
public:
  /// What differs between threads; what only WGSL takes to; what barriers need.
  enum : unsigned { varying, suspect, required };

  explicit UniformityGraph(spirv::ModuleOp module) : effects(module) {}

  LogicalResult add(spirv::FuncOp function) {
    FailureOr<Statements> statements = getStatements(function);
    if (failed(statements))
      return failure();
    current = function;
    visit(*statements, get(function));
    return success();
  }

  /// The branches that a barrier depends on, and that `source` reaches first.
  SmallVector<Operation *> findBranches(unsigned source) const {
    std::vector<bool> controls(nodes.size()), reached(nodes.size());
    spread(required, controls, &Node::controllers,
           [](unsigned) { return true; });
    SmallVector<Operation *> found;
    spread(source, reached, &Node::dependents, [&](unsigned node) {
      if (!controls[node] || !nodes[node].branch)
        return true;
      found.push_back(nodes[node].branch);
      return false;
    });
    return found;
  }

private:
  struct Node {
    SmallVector<unsigned, 2> dependents, controllers;
    Operation *branch = nullptr;
  };
  /// A point of control, and the jumps that may have been taken before it.
  struct Flow {
    unsigned control;
    bool breaks = false, endsCase = false, returns = false;
  };

  void spread(unsigned first, std::vector<bool> &seen,
              SmallVector<unsigned, 2> Node::*edges,
              function_ref<bool(unsigned)> passes) const {
    for (SmallVector<unsigned> pending{first}; !pending.empty();)
      for (unsigned next : nodes[pending.pop_back_val()].*edges)
        if (!seen[next] && (seen[next] = true, passes(next)))
          pending.push_back(next);
  }

  unsigned create() {
    nodes.emplace_back();
    return nodes.size() - 1;
  }
  /// The node of a value, or of the control with which a function starts.
  unsigned get(const void *key) {
    auto [entry, isNew] = numbers.try_emplace(key);
    return isNew ? entry->second = create() : entry->second;
  }
  unsigned get(Value value) {
    return get(skipMerges(value).getAsOpaquePointer());
  }
  unsigned getResultOf(Operation *function) {
    return get(&function->getRegion(0));
  }
  /// A local variable, or a parameter that points to one, stands for its
  /// content.
  unsigned getContent(Value pointer) { return get(getBasePointer(pointer)); }

  void depend(unsigned node, unsigned source) {
    nodes[source].dependents.push_back(node);
  }
  void dependOnValue(unsigned node, Value source) {
    depend(node, get(source));
    if (isa<spirv::PointerType>(source.getType()))
      depend(node, getContent(source));
  }
  void control(unsigned node, unsigned source) {
    depend(node, source);
    nodes[node].controllers.push_back(source);
  }

  std::optional<unsigned> findSource(Operation *op) {
    if (op->getNumResults() == 0 || isa<UniformLoadOp, OpaqueOp>(op))
      return std::nullopt;
    spv::Op opcode = getOpcode(op);
    if (opcode == spv::OpImageRead)
      return suspect;
    if (grammar::isSubgroupInstruction(opcode) ||
        (grammar::isAtomic(opcode) && opcode != spv::OpAtomicLoad))
      return varying;
    if (opcode != spv::OpLoad && opcode != spv::OpAtomicLoad)
      return std::nullopt;
    auto address =
        getBasePointer(op->getOperand(0)).getDefiningOp<spirv::AddressOfOp>();
    if (!address)
      return std::nullopt;
    auto variable =
        symbols.lookup<spirv::GlobalVariableOp>(address.getVariable());
    if (variable.storageClass() == StorageClass::Input)
      return llvm::is_contained(
                 {spirv::BuiltIn::WorkgroupId, spirv::BuiltIn::NumWorkgroups},
                 getBuiltIn(variable))
                 ? std::nullopt
                 : std::optional<unsigned>(varying);
    if (variable.getBinding() && (!isStorageBuffer(variable.getType()) ||
                                  getWGSLAccess(variable) == "read"))
      return std::nullopt;
    return suspect;
  }

  void visitCall(spirv::FunctionCallOp call, unsigned here) {
    auto callee = symbols.lookup<spirv::FuncOp>(call.getCallee());
    Effects own = effects.get(call);
    // Such a callee has no barrier, and keeps nothing of one call for the next.
    bool isSelfContained = !own.writesBuffers && !own.writesPrivate;
    unsigned inputs = create();
    depend(inputs, here);
    if (!isSelfContained)
      control(get(callee), here);
    for (auto [given, taken] :
         llvm::zip(call.getArguments(), callee.getArguments())) {
      dependOnValue(isSelfContained ? inputs : get(taken), given);
      if (isa<spirv::PointerType>(given.getType()) &&
          (own.writesOperands || !isSelfContained)) {
        depend(getContent(given), get(taken));
        depend(getContent(given), inputs);
      }
    }
    for (Value result : call->getResults())
      depend(get(result), getResultOf(callee));
  }

  void visit(Operation *op, Flow &flow) {
    auto dependOnAll = [&](unsigned node) {
      depend(node, flow.control);
      for (Value operand : op->getOperands())
        dependOnValue(node, operand);
    };
    spv::Op opcode = getOpcode(op);
    // For the rest of this list, the variable has nothing of what it held.
    if (opcode == spv::OpStore &&
        getOpcode(op->getOperand(0).getDefiningOp()) == spv::OpVariable) {
      const void *key = op->getOperand(0).getAsOpaquePointer();
      overwritten.emplace_back(key, get(key));
      unsigned fresh = create();
      numbers[key] = fresh;
    }
    if (auto address = dyn_cast<spirv::AddressOfOp>(op))
      numbers[address.getResult().getAsOpaquePointer()] =
          get(address.getVariableAttr().getAsOpaquePointer());
    else if (op->getNumResults() && !isa<spirv::ConstantOp>(op))
      dependOnAll(get(op->getResult(0)));
    if (isBarrier(op))
      nodes[required].controllers.push_back(flow.control);
    else if (auto call = dyn_cast<spirv::FunctionCallOp>(op))
      visitCall(call, flow.control);
    else if ((opcode == spv::OpStore || opcode == spv::OpCopyMemory) &&
             isOwnMemory(op->getOperand(0)))
      dependOnAll(getContent(op->getOperand(0)));
    if (op->hasTrait<OpTrait::IsTerminator>()) {
      dependOnAll(getResultOf(current));
      flow.returns = true;
    }
    if (std::optional<unsigned> source = findSource(op))
      depend(get(op->getResult(0)), *source);
  }

  /// A jump may have left a list after any of its stores, so each reaches the
  /// node that the variable had before.
  void mergeStores(size_t outer) {
    DenseMap<const void *, unsigned> before;
    for (auto [key, node] : ArrayRef(overwritten).drop_front(outer))
      if (auto [first, isNew] = before.try_emplace(key, node); !isNew)
        depend(first->second, node);
    for (auto [key, node] : ArrayRef(overwritten).drop_front(outer))
      if (node == before[key])
        depend(node, std::exchange(numbers[key], node));
    overwritten.truncate(outer);
  }

  /// Control is as it was before, unless some threads may have jumped.
  void visitConstruct(const Statement &statement, Flow &flow) {
    bool isLoop = statement.kind == Statement::Loop;
    unsigned inside = create(), after = create();
    control(inside, flow.control);
    if (!isLoop) {
      unsigned branch = create();
      nodes[branch].branch = statement.op;
      depend(branch, get(statement.op->getOperand(0)));
      control(inside, branch);
    }
    bool hasJumped = false;
    for (const Statements &body : statement.bodies) {
      size_t outer = overwritten.size();
      Flow end = visit(body, inside);
      mergeStores(outer);
      control(isLoop ? inside : after, end.control);
      end.breaks &= !isLoop;
      end.endsCase &= statement.kind == Statement::If;
      hasJumped |= end.breaks || end.endsCase || end.returns;
      flow.breaks |= end.breaks;
      flow.endsCase |= end.endsCase;
      flow.returns |= end.returns;
    }
    control(after, inside);
    if (hasJumped)
      flow.control = after;
  }

  Flow visit(const Statements &statements, unsigned start) {
    Flow flow{start};
    for (const Statement &statement : statements)
      if (statement.kind == Statement::Instruction) {
        visit(statement.op, flow);
      } else if (statement.kind == Statement::Assign) {
        for (auto [to, from] :
             llvm::zip(statement.block->getArguments(), statement.values)) {
          depend(get(to), get(from));
          depend(get(to), flow.control);
        }
      } else if (!statement.bodies.empty()) {
        visitConstruct(statement, flow);
      } else {
        (statement.kind == Statement::EndCase ? flow.endsCase : flow.breaks) =
            true;
      }
    return flow;
  }

  EffectAnalysis effects;
  const SymbolTable &symbols = effects.getSymbols();
  std::vector<Node> nodes{3};
  DenseMap<const void *, unsigned> numbers;
  /// The variables that the open lists have overwritten, with the node before.
  SmallVector<std::pair<const void *, unsigned>> overwritten;
  Operation *current = nullptr;
};

} // namespace

FailureOr<DoubtfulBranches> findDoubtfulBranches(spirv::ModuleOp module) {
  auto find = [](Operation *op) {
    return isBarrier(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!getChosenEntryPoint(module).first || !module.walk(find).wasInterrupted())
    return DoubtfulBranches();
  UniformityGraph graph(module);
  for (auto function : module.getOps<spirv::FuncOp>())
    if (failed(graph.add(function)))
      return failure();
  return DoubtfulBranches{graph.findBranches(UniformityGraph::varying),
                          graph.findBranches(UniformityGraph::suspect)};
}

} // namespace mlir::air
