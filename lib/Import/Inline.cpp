#include "Import/Calls.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace mlir::air {

namespace {
/// The inliner simplifies what it copies: an offset from null becomes an
/// integer, and `n == 0 ? s : s / n` the division. Opaque calls stand in for
/// nulls and divisions meanwhile.
class Shields {
public:
  explicit Shields(Module &module) : module(module) {}

  void raise(Function &function) {
    IRBuilder<> builder(module.getContext());
    DenseMap<llvm::Type *, llvm::Value *> nulls;
    for (Instruction &instruction :
         make_early_inc_range(instructions(function))) {
      for (Use &use : instruction.operands()) {
        if (!isa<ConstantPointerNull>(use) || isa<ICmpInst>(instruction))
          continue;
        llvm::Value *&null = nulls[use->getType()];
        builder.SetInsertPoint(
            function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
        if (!null)
          null = builder.CreateCall(getShield(0, use->getType()));
        use.set(null);
      }
      if (!instruction.isIntDivRem())
        continue;
      builder.SetInsertPoint(&instruction);
      instruction.replaceAllUsesWith(builder.CreateCall(
          getShield(instruction.getOpcode(), instruction.getType()),
          {instruction.getOperand(0), instruction.getOperand(1)}));
      instruction.eraseFromParent();
    }
  }

  void lower(const KeptFunctions &kept) {
    for (auto [key, shield] : shields)
      for (User *user : make_early_inc_range(shield->users())) {
        auto *call = cast<CallInst>(user);
        if (!kept.contains(call->getFunction()))
          continue;
        llvm::Value *original = Constant::getNullValue(call->getType());
        if (key.first) {
          auto *division = BinaryOperator::Create(
              Instruction::BinaryOps(key.first), call->getOperand(0),
              call->getOperand(1), "", call->getIterator());
          division->setDebugLoc(call->getDebugLoc());
          original = division;
        }
        call->replaceAllUsesWith(original);
        call->eraseFromParent();
      }
  }

private:
  /// Opcode 0 is a null.
  Function *getShield(unsigned opcode, llvm::Type *type) {
    Function *&shield = shields[{opcode, type}];
    SmallVector<llvm::Type *> operands(opcode ? 2 : 0, type);
    if (!shield)
      shield = Function::Create(llvm::FunctionType::get(type, operands, false),
                                GlobalValue::ExternalLinkage, "", module);
    return shield;
  }

  Module &module;
  MapVector<std::pair<unsigned, llvm::Type *>, Function *> shields;
};
} // namespace

static SmallVector<CallBase *> callInitializers(Instruction &start) {
  GlobalVariable *list = start.getModule()->getNamedGlobal("llvm.global_ctors");
  if (!list || !list->hasInitializer())
    return {};
  IRBuilder<> builder(&start);
  SmallVector<CallBase *> calls;
  for (llvm::Value *row : list->getInitializer()->operands())
    if (auto *initializer = dyn_cast_or_null<Function>(
            cast<Constant>(row)->getAggregateElement(1));
        initializer && initializer->arg_empty())
      calls.push_back(builder.CreateCall(initializer));
  return calls;
}

/// Then no later step needs to know `byval`.
static void copyByValueArguments(Function &function) {
  IRBuilder<> builder(&*function.getEntryBlock().getFirstInsertionPt());
  for (Argument &argument : function.args()) {
    llvm::Type *type = argument.getParamByValType();
    if (!type)
      continue;
    AllocaInst *copy = builder.CreateAlloca(
        type, argument.getType()->getPointerAddressSpace());
    copy->setAlignment(
        std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    argument.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, copy->getAlign(), &argument,
                         argument.getParamAlign(),
                         function.getDataLayout().getTypeAllocSize(type));
    argument.removeAttr(llvm::Attribute::ByVal);
    for (CallInst *call : listCalls(function))
      call->removeParamAttr(argument.getArgNo(), llvm::Attribute::ByVal);
  }
}

/// Inlines the calls, and those that they bring along, except of `kept`.
/// A call that only now becomes direct was not measured, and is not in
/// `direct`.
static void inlineEach(SmallVector<CallBase *> calls,
                       const DenseSet<Function *> &direct,
                       const KeptFunctions &kept) {
  // Last call first: each one splits its block, moving what follows it.
  while (!calls.empty()) {
    CallBase *call = calls.pop_back_val();
    if (Function *callee = getDefinedCallee(*call);
        !callee || kept.contains(callee))
      continue;
    call->setAttributes(
        call->getAttributes().removeFnAttributes(call->getContext()));
    for (unsigned index : seq(call->arg_size()))
      call->removeParamAttr(index, llvm::Attribute::NoAlias);
    InlineFunctionInfo info;
    bool marksLifetimes =
        any_of(make_pointer_range(call->getCalledFunction()->getEntryBlock()),
               isWorthSharing);
    InlineResult result = InlineFunction(*call, info, /*MergeAttributes=*/false,
                                         nullptr, marksLifetimes);
    if (!result.isSuccess())
      refuse("a call cannot be inlined: {0}", result.getFailureReason());
    for (CallBase *inner : info.InlinedCallSites)
      if (Function *callee = getDefinedCallee(*inner);
          callee && direct.contains(callee))
        calls.push_back(inner);
  }
}

Inlined inlineCalls(const EntryNode &node, const Options &options) {
  Function &entry = *node.function;
  IRBuilder<> builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  auto *start = builder.Insert(new FreezeInst(builder.getTrue()));
  SmallVector<CallBase *> initializers = callInitializers(*start);
  SmallVector<FunctionGroup> cycles = listCycles(entry);
  Sizes sizes = measureFunctions(cycles);
  if (cycles.back().size() > 1 || any_of(listCalls(entry), [&](CallInst *call) {
        return call->getFunction() == &entry;
      }))
    refuse("the entry '{0}' calls itself", entry.getName());
  for (Function *function : make_first_range(sizes))
    if (function != &entry)
      copyByValueArguments(*function);
  if (cycles.size() > 1 &&
      removeRecursion(cycles, options.maxCallDepth, node.stage == "fragment"))
    sizes = measureFunctions(listCycles(entry));
  checkNesting(sizes);
  KeptFunctions kept = chooseKeptFunctions(
      node, sizes,
      options.keepsSourceForm() && options.inlining == Inlining::Auto
          ? Inlining::None
          : options.inlining);
  if (sizes.size() == 1)
    return {kept, start};
  // What an initializer writes must show in the entry, so it is inlined whole.
  // This refuses one that would then be past the limit.
  for (CallBase *call : initializers)
    if (Function *callee = getDefinedCallee(*call); callee && kept.size() > 1)
      chooseKeptFunctions(node, measureFunctions(listCycles(*callee)),
                          Inlining::All);

  Shields shields(*entry.getParent());
  SmallVector<Argument *> unaliased;
  DenseSet<Function *> direct;
  for (Function *function : make_first_range(sizes)) {
    shields.raise(*function);
    if (function != &entry &&
        !function->hasAddressTaken(nullptr, false, true,
                                   /*IgnoreLLVMUsed=*/true))
      direct.insert(function);
    // The inliner would spend its time turning these into alias scopes.
    for (Argument &argument : function->args())
      if (argument.hasNoAliasAttr()) {
        argument.removeAttr(llvm::Attribute::NoAlias);
        unaliased.push_back(&argument);
      }
  }
  if (kept.size() > 1)
    inlineEach(initializers, direct, {});
  for (Function *function : kept) {
    SmallVector<CallBase *> calls;
    for (Instruction &instruction : instructions(*function))
      if (getDefinedCallee(instruction))
        calls.push_back(cast<CallBase>(&instruction));
    inlineEach(calls, direct, kept);
  }
  shields.lower(kept);
  if (kept.size() == 1)
    return {kept, start};
  for (Argument *argument : unaliased)
    argument->addAttr(llvm::Attribute::NoAlias);
  for (Function &other : *entry.getParent())
    if (!kept.contains(&other) && !other.isDeclaration())
      other.deleteBody();
  return {kept, start};
}

} // namespace mlir::air
