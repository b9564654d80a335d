// Brings an entry's values into registers. Initializers and most
// calls are inlined, function constants and the globals that are computed from
// them become local variables, and folding, promotion and unrolling take turns.
// With --constant=n=4:
//
//   initializer:  store (load @n) * 2, @size
//   entry:        call @f(load @size)          ==>   the body of @f, with 8
#include "Import/Prepare.h"
#include "AirDialect/Constants.h"
#include "AirDialect/Limits.h"
#include "Dialect/ConstantText.h"
#include "Import/Calls.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Scalar/SROA.h"

using namespace llvm;

namespace mlir::air {

bool containsPointer(llvm::Type *type) {
  return type->isPointerTy() || any_of(type->subtypes(), containsPointer);
}

static Constant *parseScalar(StringRef text, llvm::Type *type, bool isBool) {
  if (type->isFloatingPointTy()) {
    auto real = parseRealConstant(text, type->getFltSemantics());
    return real ? ConstantFP::get(type, *real) : nullptr;
  }
  unsigned bits = type->isIntegerTy() ? type->getIntegerBitWidth() : 0;
  auto number =
      bits ? parseIntegerConstant(text, isBool ? 1 : bits) : std::nullopt;
  return number ? ConstantInt::get(type, number->zext(bits)) : nullptr;
}

static Constant *parseValue(StringRef text, const FunctionConstant &constant) {
  llvm::Type *type = constant.global->getValueType();
  if (text == "undefined")
    return Constant::getNullValue(type);
  auto *vector = dyn_cast<llvm::FixedVectorType>(type);
  SmallVector<Constant *> lanes;
  for (StringRef part : split(text, ','))
    lanes.push_back(parseScalar(part, type->getScalarType(),
                                constant.typeName.starts_with("bool")));
  if (lanes.size() != (vector ? vector->getNumElements() : 1) ||
      is_contained(lanes, nullptr))
    refuse("--constant: '{0}' is no {1}, which is the type of {2}", text,
           constant.typeName, constant.name);
  return vector ? ConstantVector::get(lanes) : lanes[0];
}

static bool isWritten(llvm::Value *pointer) {
  return any_of(pointer->uses(), [](Use &use) {
    User *user = use.getUser();
    if (isa<GEPOperator>(user))
      return isWritten(user);
    return (isa<StoreInst>(user) && use.getOperandNo() == 1) ||
           (isa<MemIntrinsic>(user) && use.getOperandNo() == 0);
  });
}

namespace {
/// Turns function constants, and the globals that initializers compute from
/// them, into local variables of the entry.
class Privatizer {
public:
  Privatizer(const Inlined &inlined, const Options &options,
             PreparedEntry &result)
      : function(*inlined.kept.back()), inlined(inlined), options(options),
        result(result), builder(&function.getEntryBlock().front()) {}

  void run() {
    std::set<std::string> unknown;
    for (const std::string &key : make_first_range(options.constants))
      unknown.insert(key);
    for (const FunctionConstant &constant :
         listFunctionConstants(*function.getParent())) {
      std::optional<StringRef> text;
      for (const std::string &key :
           {utostr(constant.index), constant.name.str()})
        if (auto given = options.constants.find(key);
            given != options.constants.end()) {
          if (text && !isSameConstant(*text, given->second))
            refuse("the constant {0} is given both {1} and {2}", constant.name,
                   *text, given->second);
          text = given->second;
          unknown.erase(key);
        }
      if (constant.global)
        bind(constant, text);
    }
    result.unknownConstants.assign(unknown.begin(), unknown.end());

    for (GlobalVariable &global : function.getParent()->globals()) {
      if (!is_contained({0u, 2u}, global.getAddressSpace()) ||
          !global.hasInitializer() || global.use_empty() ||
          global.isExternallyInitialized())
        continue;
      if ((global.getAddressSpace() == 0 && !global.isConstant()) ||
          isWritten(&global) || containsPointer(global.getValueType()))
        privatized.emplace_back(&global, global.getInitializer());
      else
        global.setConstant(true);
    }
    // An initializer may point to any of the others.
    for (auto [global, value] : privatized) {
      auto *marker = dyn_cast<Instruction>(value);
      builder.SetInsertPoint(marker ? marker->getNextNode()
                                    : &function.getEntryBlock().front());
      builder.CreateStore(value, global);
    }
    convertUsersOfConstantsToInstructions(
        SmallVector<Constant *>(make_first_range(privatized)), &function);
    for (GlobalVariable *global : make_first_range(privatized))
      privatize(*global);
    for (Instruction *instruction : dead)
      instruction->eraseFromParent();
  }

  /// Once the entry is folded, tells the functions the values that are known.
  void publishConstants() {
    for (auto [global, handle] : published) {
      auto *store = cast_or_null<StoreInst>(handle);
      auto *value =
          store ? dyn_cast<Constant>(store->getValueOperand()) : nullptr;
      if (!value)
        continue;
      global->setInitializer(value);
      global->setConstant(true);
      global->setExternallyInitialized(false);
      result.variables.erase(global);
      store->eraseFromParent();
    }
  }

private:
  llvm::Value *readOpen(const FunctionConstant &constant, bool isDefinedTest) {
    llvm::Type *type =
        isDefinedTest ? builder.getInt1Ty() : constant.global->getValueType();
    Function *marker = Function::Create(llvm::FunctionType::get(type, false),
                                        GlobalValue::ExternalLinkage, "",
                                        function.getParent());
    marker->setDoesNotAccessMemory();
    marker->setDoesNotThrow();
    marker->setWillReturn();
    result.openConstants[marker] = {constant, isDefinedTest};
    return builder.CreateCall(marker);
  }

  void bind(const FunctionConstant &constant, std::optional<StringRef> text) {
    llvm::Value *defined = text ? builder.getInt1(*text != "undefined")
                                : readOpen(constant, /*isDefinedTest=*/true);
    SmallVector<User *> users(constant.global->users());
    for (User *user : users)
      if (auto *call = dyn_cast<CallInst>(user);
          call && call->getFunction() == &function &&
          call->getType() == defined->getType() &&
          call->getCalledOperand()->getName() ==
              "air.is_function_constant_defined") {
        call->replaceAllUsesWith(defined);
        dead.insert(call);
      }
    privatized.emplace_back(constant.global,
                            text ? parseValue(*text, constant)
                                 : readOpen(constant, /*isDefinedTest=*/false));
  }

  bool isUsedByFunctions(Constant &constant) const {
    return any_of(constant.users(), [&](User *user) {
      auto *instruction = dyn_cast<Instruction>(user);
      return instruction ? instruction->getFunction() != &function
                         : isa<ConstantExpr>(user) &&
                               isUsedByFunctions(*cast<Constant>(user));
    });
  }

  void privatize(GlobalVariable &global) {
    bool isShared = inlined.kept.size() > 1 && isUsedByFunctions(global);
    if (isShared) {
      result.variables.insert(&global);
      global.setConstant(false);
      // Only initializers write constant memory, so a copy of it stays true.
      if (global.getAddressSpace() == 0 ||
          containsPointer(global.getValueType()))
        return;
    }
    builder.SetInsertPoint(&function.getEntryBlock().front());
    llvm::Value *local =
        builder.CreateAlloca(global.getValueType(), global.getAddressSpace());
    global.replaceUsesWithIf(local, [&](Use &use) {
      auto *user = dyn_cast<Instruction>(use.getUser());
      return user && user->getFunction() == &function;
    });
    if (!isShared)
      return;
    builder.SetInsertPoint(inlined.start);
    published.emplace_back(
        &global,
        builder.CreateStore(builder.CreateLoad(global.getValueType(), local),
                            &global));
  }

  Function &function;
  const Inlined &inlined;
  const Options &options;
  PreparedEntry &result;
  IRBuilder<> builder;
  SmallVector<std::pair<GlobalVariable *, llvm::Value *>> privatized;
  SetVector<Instruction *> dead;
  SmallVector<std::pair<GlobalVariable *, WeakVH>> published;
};
} // namespace

/// Passes each global that the interface names to a call that nothing removes.
static MapVector<GlobalVariable *, CallInst *>
insertProbes(const EntryNode &entry) {
  MapVector<GlobalVariable *, CallInst *> probes;
  IRBuilder<> builder(
      &*entry.function->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Function *sink = nullptr;
  auto probe = [&](GlobalVariable *global) {
    if (!global || !global->getValueType()->isIntegerTy() ||
        probes.contains(global))
      return;
    if (!sink)
      sink = Function::Create(
          llvm::FunctionType::get(builder.getVoidTy(), true),
          GlobalValue::ExternalLinkage, "", entry.function->getParent());
    probes[global] = builder.CreateCall(
        sink, builder.CreateLoad(global->getValueType(), global));
  };
  for (const Node &node : concat<const Node>(entry.inputs, entry.outputs)) {
    probe(node.gate().global(0));
    for (unsigned position : seq(node.size()))
      probe(node.global(position));
    // The fields of a control point and of a mesh have gates of their own.
    if (node.role() == "patch_control_point_input")
      for (const Node &field : node.children())
        probe(field.gate().global(0));
    if (node.role() == "mesh")
      for (unsigned list : {1, 2})
        for (const Node &field :
             node.child(node.afterRole()).child(list).children())
          probe(field.gate().global(0));
  }
  return probes;
}

bool promoteVariables(Function &function) {
  auto hasVariables = [&] {
    return any_of(function.getEntryBlock(), IsaPred<AllocaInst>);
  };
  if (!hasVariables())
    return false;
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return AssumptionAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  SROAPass(SROAOptions::PreserveCFG).run(function, analyses);
  foldConstants(function);
  return hasVariables();
}

/// Metal has such variables for the types whose size only the device knows.
[[noreturn]] static void refuseVariableSize(Function &function) {
  for (Function &callee : *function.getParent())
    if (StringRef feature = getRefusedFeature(callee.getName());
        callee.isDeclaration() && !feature.empty() && !callee.use_empty())
      refuse("{0} are not supported", feature);
  refuse("a thread variable of variable size is not supported");
}

/// SROA needs every variable in the entry block, and time for each byte.
void gatherVariables(Function &function) {
  SmallVector<AllocaInst *> variables;
  for (Instruction &instruction : instructions(function))
    if (auto *variable = dyn_cast<AllocaInst>(&instruction))
      variables.push_back(variable);
  for (AllocaInst *variable : reverse(variables)) {
    auto size = variable->getAllocationSize(function.getDataLayout());
    if (!size || size->isScalable())
      refuseVariableSize(function);
    if (*size > limits::variableBytes)
      refuse("a thread variable has {0} bytes, more than the limit of {1}",
             size->getFixedValue(), limits::variableBytes);
    variable->moveBefore(function.getEntryBlock().begin());
  }
}

static void simplify(Function &function) {
  gatherVariables(function);
  foldConstants(function);
  promoteVariables(function);
}

/// Their cells are only known once the arrays that hold them are values.
static bool hasMatrices(Module &module) {
  return any_of(module, [](Function &callee) {
    return callee.getName().starts_with("air.simdgroup_matrix") ||
           callee.getName().starts_with("air.simdgroup_product");
  });
}

/// Pointers and handles in an array would each need a selector.
static bool hasArrayOfPointers(Function &function) {
  return any_of(function.getEntryBlock(), [](Instruction &instruction) {
    auto *variable = dyn_cast<AllocaInst>(&instruction);
    return variable && containsPointer(variable->getAllocatedType());
  });
}

static void turnArraysIntoValues(Function &function, const Options &options,
                                 bool keepsLoops) {
  if (keepsLoops && !hasArrayOfPointers(function))
    return;
  bool joins = options.multipliesTiles();
  // Promotion can make further trip counts constant.
  for (unsigned round = 0; round < 3 && unrollLoops(function, joins); ++round) {
    do
      foldConstants(function);
    while (unrollLoops(function, joins));
    if (!promoteVariables(function))
      break;
  }
  if (selectArrayElements(function)) {
    foldConstants(function);
    promoteVariables(function);
  }
}

/// Constants go down the calls, and then variables become values from below.
static void prepareFunctions(ArrayRef<Function *> functions,
                             const Options &options, bool keepsLoops) {
  auto isDead = [](Function *function) {
    if (listCalls(*function).empty())
      function->deleteBody();
    return function->isDeclaration();
  };
  for (Function *function : reverse(functions))
    if (!isDead(function)) {
      propagateArguments(*function);
      simplify(*function);
    }
  ValuePassing passing;
  for (Function *function : functions) {
    if (isDead(function))
      continue;
    simplify(*function);
    turnArraysIntoValues(*function, options, keepsLoops);
    dropUnusedArguments(*function);
    passing.run(*function);
    isDead(function);
  }
}

PreparedEntry prepareEntry(const EntryNode &entry, const Options &options) {
  Function &function = *entry.function;
  PreparedEntry result;
  bool keepsLoops =
      options.keepsSourceForm() && !hasMatrices(*function.getParent());
  auto probes = insertProbes(entry);
  Inlined inlined = inlineCalls(entry, options);
  Privatizer privatizer(inlined, options, result);
  privatizer.run();
  // A probe behind an initializer that never returns goes away.
  SmallVector<WeakVH> calls(make_second_range(probes));
  simplify(function);
  if (inlined.kept.size() > 1) {
    privatizer.publishConstants();
    prepareFunctions(inlined.kept.getArrayRef().drop_back(), options,
                     keepsLoops);
    simplify(function);
  }
  turnArraysIntoValues(function, options, keepsLoops);
  shareVariables(function);
  if (inlined.kept.size() > 1) {
    SmallVector<FunctionGroup> reached = listCycles(function);
    for (const FunctionGroup &group : drop_end(reached)) {
      if (group.size() > 1)
        refuse("function tables and function pointers are not supported");
      shareVariables(*group[0]);
      result.functions.push_back(group[0]);
    }
  }

  for (auto [global, handle] : zip(make_first_range(probes), calls)) {
    auto *call = cast_or_null<CallInst>(handle);
    if (!call)
      continue;
    Probe &probe = result.probes[global];
    if (auto *known = dyn_cast<ConstantInt>(call->getOperand(0)))
      probe.value = known->getLimitedValue(INT32_MAX);
    else if (isa<UndefValue>(call->getOperand(0)))
      probe.value = 0;
    probe.dependsOn = result.findConstantsBehind(call->getOperand(0));
    if (!probe.value && options.has(Capability::MetalInterface))
      probe.condition =
          spellCondition(call->getOperand(0), result, probe.reads);
    call->eraseFromParent();
  }
  return result;
}

/// Follows operands, and from a phi the branches before it.
static ConstantNames findConstants(const PreparedEntry &entry,
                                   SetVector<llvm::Value *> &reached) {
  ConstantNames names;
  for (size_t next = 0; next < reached.size(); ++next) {
    auto *instruction = dyn_cast<Instruction>(reached[next]);
    if (!instruction)
      continue;
    if (auto *call = dyn_cast<CallInst>(instruction))
      if (auto open = entry.openConstants.find(call->getCalledFunction());
          open != entry.openConstants.end())
        names.insert(open->second.declaration.name.str());
    reached.insert_range(instruction->operand_values());
    if (auto *phi = dyn_cast<PHINode>(instruction))
      for (BasicBlock *block : phi->blocks())
        for (; block; block = block->getUniquePredecessor())
          if (!reached.insert(block->getTerminator()))
            break;
  }
  return names;
}

ConstantNames PreparedEntry::findConstantsBehind(llvm::Value *value) const {
  SetVector<llvm::Value *> reached;
  reached.insert(value);
  return findConstants(*this, reached);
}

ConstantNames
PreparedEntry::findConstantsGuarding(Instruction &instruction) const {
  DominatorTree tree(*instruction.getFunction());
  SetVector<llvm::Value *> reached;
  for (DomTreeNode *node = tree[instruction.getParent()]; node;
       node = node->getIDom())
    if (BasicBlock *from = node->getBlock()->getUniquePredecessor())
      reached.insert(from->getTerminator());
  return findConstants(*this, reached);
}

} // namespace mlir::air
