#include "Import/Prepare.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace mlir::air {

Function *getDefinedCallee(Instruction &instruction) {
  auto *call = dyn_cast<CallBase>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && !callee->isDeclaration() ? callee : nullptr;
}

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

  void lower(Function &function) {
    for (auto [key, shield] : shields)
      for (User *user : make_early_inc_range(shield->users())) {
        auto *call = cast<CallInst>(user);
        if (call->getFunction() != &function)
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

static void callInitializers(Function &function) {
  GlobalVariable *list =
      function.getParent()->getNamedGlobal("llvm.global_ctors");
  if (!list || !list->hasInitializer())
    return;
  IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (llvm::Value *row : list->getInitializer()->operands())
    if (auto *initializer = dyn_cast_or_null<Function>(
            cast<Constant>(row)->getAggregateElement(1));
        initializer && initializer->arg_empty())
      builder.CreateCall(initializer);
}

void inlineCalls(Function &function) {
  callInitializers(function);
  SmallVector<Function *> functions = checkSizes(function);
  if (functions.size() == 1)
    return;
  DenseSet<Function *> measured(from_range, functions);
  Shields shields(*function.getParent());
  for (Function *reached : functions) {
    shields.raise(*reached);
    // The inliner would spend its time turning these into alias scopes.
    for (Argument &argument : reached->args())
      argument.removeAttr(llvm::Attribute::NoAlias);
  }

  // Last call first: each one splits its block, moving what follows it.
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(function))
    if (getDefinedCallee(instruction))
      calls.push_back(cast<CallBase>(&instruction));
  while (!calls.empty()) {
    CallBase *call = calls.pop_back_val();
    call->setAttributes(
        call->getAttributes().removeFnAttributes(function.getContext()));
    for (unsigned index : seq(call->arg_size()))
      call->removeParamAttr(index, llvm::Attribute::NoAlias);
    InlineFunctionInfo info;
    InlineResult result = InlineFunction(*call, info, /*MergeAttributes=*/false,
                                         nullptr, /*InsertLifetime=*/false);
    if (!result.isSuccess())
      refuse("a call cannot be inlined: {0}", result.getFailureReason());
    for (CallBase *inner : info.InlinedCallSites)
      // One that has only now become direct was not measured.
      if (Function *callee = getDefinedCallee(*inner);
          callee && measured.contains(callee) && callee != &function &&
          !callee->hasAddressTaken(nullptr, false, true,
                                   /*IgnoreLLVMUsed=*/true))
        calls.push_back(inner);
  }
  shields.lower(function);
}

} // namespace mlir::air
