// --make-barriers-uniform. It builds the graph of WGSL's uniformity analysis,
// in which values and points of control depend on one another, and cuts it at
// each branch that a barrier depends on:
//
//   if (buffer[0] > 1) {        if (is_first_thread) { agreed = buffer[0] > 1;
//   }
//     barrier();           =>   if (workgroupUniformLoad(&agreed)) {
//   }                             barrier();
//                               }
#include "AirDialect/Analysis/SPIRV/Effects.h"
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "SPIRV/Opcodes.h"
#include "SPIRV/WGSL/Needs.h"
#include "SPIRV/WGSL/Statements.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "Transforms/Utils/SPIRV/StageVariables.h"

namespace mlir::air {

#define GEN_PASS_DEF_MAKEBARRIERSUNIFORM
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

using spirv::StorageClass;

static bool isBarrier(Operation *op) {
  return isa<UniformLoadOp>(op) || getOpcode(op) == spv::OpControlBarrier;
}

namespace {

class UniformityGraph {
public:
  /// What differs between threads; what only WGSL takes to; what barriers need.
  enum : unsigned { varying, suspect, required };

  explicit UniformityGraph(spirv::ModuleOp module) : symbols(module) {}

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
    control(get(callee), here);
    for (auto [given, taken] :
         llvm::zip(call.getArguments(), callee.getArguments())) {
      depend(get(taken), get(given));
      if (isa<spirv::PointerType>(given.getType()))
        depend(getContent(given), get(taken));
    }
    for (Value result : call->getResults())
      depend(get(result), getResultOf(callee));
  }

  void visit(Operation *op, Flow &flow) {
    auto dependOnAll = [&](unsigned node) {
      depend(node, flow.control);
      for (Value operand : op->getOperands())
        depend(node, get(operand));
    };
    spv::Op opcode = getOpcode(op);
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
      Flow end = visit(body, inside);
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

  SymbolTable symbols;
  std::vector<Node> nodes{3};
  DenseMap<const void *, unsigned> numbers;
  Operation *current = nullptr;
};

/// Hands values from the first thread to all.
class Broadcaster {
public:
  explicit Broadcaster(spirv::ModuleOp module) : builder(module.getContext()) {
    SymbolTable symbols(module);
    Type word = builder.getI32Type();
    agreed = addGlobal(symbols, "agreed", word, StorageClass::Workgroup);
    isFirst = addGlobal(symbols, "is_first_thread", builder.getI1Type(),
                        StorageClass::Private);
    Location loc = module.getLoc();
    builder.setInsertionPointToStart(
        &symbols
             .lookup<spirv::FuncOp>(getChosenEntryPoint(module).first.getFn())
             .front());
    Value index = loadBuiltIn(builder, loc, module,
                              spirv::BuiltIn::LocalInvocationIndex, word);
    Value holds = spirv::IEqualOp::create(
        builder, loc, index, createConstantInt(builder, loc, word, 0));
    spirv::StoreOp::create(builder, loc, createReference(builder, loc, isFirst),
                           holds);
  }

  void broadcast(OpOperand &condition) {
    Location loc = condition.getOwner()->getLoc();
    builder.setInsertionPoint(condition.getOwner());
    Type word = builder.getI32Type(), type = condition.get().getType();
    Value zero = createConstantInt(builder, loc, word, 0);
    Value own = type.isInteger(1)
                    ? spirv::SelectOp::create(
                          builder, loc, condition.get(),
                          createConstantInt(builder, loc, word, 1), zero)
                    : createBitcast(builder, loc, condition.get(), word);
    Value place = createReference(builder, loc, agreed);
    Value stores = spirv::LoadOp::create(
        builder, loc, createReference(builder, loc, isFirst));
    SelectionBuilder selection(builder, loc, {});
    Block *first = selection.addArm(), *others = selection.addArm();
    spirv::BranchConditionalOp::create(builder, loc, stores, first, {}, others,
                                       {});
    selection.fillArm(first, [&] {
      spirv::StoreOp::create(builder, loc, place, own);
      return SmallVector<Value>();
    });
    selection.fillArm(others, [] { return SmallVector<Value>(); });
    selection.finish();
    Value all = UniformLoadOp::create(builder, loc, word, place);
    condition.set(type.isInteger(1)
                      ? spirv::INotEqualOp::create(builder, loc, all, zero)
                      : createBitcast(builder, loc, all, type));
  }

private:
  OpBuilder builder;
  spirv::GlobalVariableOp agreed, isFirst;
};

struct MakeBarriersUniform
    : impl::MakeBarriersUniformBase<MakeBarriersUniform> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (failed(run(module)))
        return signalPassFailure();
  }

  static LogicalResult run(spirv::ModuleOp module) {
    auto find = [](Operation *op) {
      return isBarrier(op) ? WalkResult::interrupt() : WalkResult::advance();
    };
    if (!getChosenEntryPoint(module).first ||
        !module.walk(find).wasInterrupted())
      return success();
    UniformityGraph graph(module);
    for (auto function : module.getOps<spirv::FuncOp>())
      if (failed(graph.add(function)))
        return failure();
    llvm::SetVector<Operation *> branches(
        llvm::from_range, graph.findBranches(UniformityGraph::varying));
    if (!branches.empty() && !isFromAir(module))
      return emitError(branches[0]->getLoc(),
                       "WGSL has no barrier under a condition that may differ "
                       "between threads");
    branches.insert_range(graph.findBranches(UniformityGraph::suspect));
    countStatistic("broadcast-conditions", branches.size());
    if (branches.empty())
      return success();
    Broadcaster broadcaster(module);
    for (Operation *branch : branches)
      broadcaster.broadcast(branch->getOpOperand(0));
    return success();
  }
};

} // namespace
} // namespace mlir::air
