// A function pointer is a number from 1, and a call through one is a switch:
//
//   %f = select %c, @a, @b          %f = select %c, inttoptr 1, inttoptr 2
//   call %f(%x)               ==>   switch (ptrtoint %f)
//                                     1: call @a(%x)   2: call @b(%x)
#include "Link/Calls.h"
#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "Link/Builder.h"
#include "Link/Link.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace llvm;

namespace mlir::air::link {

bool haveSameShape(Type *first, Type *second) {
  if (first == second)
    return true;
  if (first->getTypeID() != second->getTypeID() ||
      !isa<FunctionType, StructType, ArrayType>(first) || !isSmall(first) ||
      (first->isFunctionTy() &&
       (first->isFunctionVarArg() || second->isFunctionVarArg())) ||
      (first->isArrayTy() &&
       first->getArrayNumElements() != second->getArrayNumElements()))
    return false;
  return equal(first->subtypes(), second->subtypes(), haveSameShape);
}

Value *toNumber(IRBuilderBase &builder, Value *pointer) {
  if (Operator::getOpcode(pointer) == Instruction::IntToPtr)
    return builder.CreateZExtOrTrunc(cast<User>(pointer)->getOperand(0),
                                     builder.getInt64Ty());
  return builder.CreatePtrToInt(pointer, builder.getInt64Ty());
}

SmallVector<CallInst *> listIntrinsicCalls(Module &module,
                                           function_ref<bool(StringRef)> test) {
  SmallVector<CallInst *> calls;
  for (Function &callee : module)
    if (callee.isDeclaration() && test(callee.getName()))
      for (User *user : callee.users())
        if (auto *call = dyn_cast<CallInst>(user);
            call && call->getCalledFunction() == &callee)
          calls.push_back(call);
  return calls;
}

bool hasOperands(CallInst &call, ArrayRef<Type *> types) {
  return call.getFunctionType()->params() == types;
}

Error complainOfTypes(CallInst &call) {
  return makeError(
      "'{0}' is declared with types that no known AIR version uses",
      call.getCalledOperand()->getName());
}

static Function *getNullFault(Module &module) {
  constexpr StringLiteral name = "air.link.null";
  if (Function *known = module.getFunction(name);
      known && known->hasFnAttribute(faultAttribute))
    return known;
  LLVMContext &context = module.getContext();
  Function *fault =
      Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                       GlobalValue::InternalLinkage, name, module);
  fault->addFnAttr(faultAttribute, "called null, or what is no function of "
                                   "the call's type");
  fault->addFnAttr(Attribute::AlwaysInline);
  ReturnInst::Create(context, BasicBlock::Create(context, "", fault));
  return fault;
}

void callByIndex(CallInst &call, Value *index, ArrayRef<Function *> callees) {
  BasicBlock *before = call.getParent(),
             *after = before->splitBasicBlock(&call);
  before->getTerminator()->eraseFromParent();
  IRBuilder<> builder(&call);
  PHINode *result = call.getType()->isVoidTy()
                        ? nullptr
                        : builder.CreatePHI(call.getType(), callees.size() + 1);
  auto addCase = [&](Function *callee) {
    auto *block =
        BasicBlock::Create(call.getContext(), "", call.getFunction(), after);
    builder.SetInsertPoint(block);
    CallInst *direct =
        callee ? builder.Insert(cast<CallInst>(call.clone()))
               : builder.CreateCall(getNullFault(*call.getModule()));
    if (callee)
      direct->setCalledOperand(callee);
    if (result)
      result->addIncoming(callee ? static_cast<Value *>(direct)
                                 : Constant::getNullValue(call.getType()),
                          block);
    builder.CreateBr(after);
    return block;
  };
  SwitchInst *choice =
      SwitchInst::Create(index, addCase(nullptr), callees.size(), before);
  DenseMap<Function *, BasicBlock *> cases;
  for (auto [number, callee] : enumerate(callees)) {
    if (!callee)
      continue;
    BasicBlock *&block = cases[callee];
    if (!block)
      block = addCase(callee);
    choice->addCase(
        ConstantInt::get(cast<IntegerType>(index->getType()), number), block);
  }
  if (result)
    call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

/// Whether code can come by the address. LLVM's own lists, such as that of the
/// initializers, do not count.
static bool isAddressUse(Use &use) {
  if (auto *call = dyn_cast<CallBase>(use.getUser()))
    return !call->isCallee(&use);
  SetVector<User *> users;
  users.insert(use.getUser());
  for (size_t next = 0; next < users.size(); ++next) {
    User *user = users[next];
    if (isa<Instruction>(user) ||
        (isa<GlobalVariable>(user) && !user->getName().starts_with("llvm.")))
      return true;
    if (isa<ConstantAggregate, ConstantExpr>(user))
      users.insert_range(user->users());
  }
  return false;
}

/// The same bytes, with an integer for each pointer that was made from one.
static Constant *withoutPointers(Constant *data, unsigned depth) {
  if (Operator::getOpcode(data) == Instruction::IntToPtr &&
      data->getOperand(0)->getType()->isIntegerTy(64))
    return cast<Constant>(data->getOperand(0));
  if (!isa<ConstantArray, ConstantStruct>(data) || depth > limits::nesting)
    return data;
  SmallVector<Constant *> members;
  for (Value *member : data->operand_values())
    members.push_back(withoutPointers(cast<Constant>(member), depth + 1));
  if (equal(members, data->operand_values()))
    return data;
  auto *record = dyn_cast<StructType>(data->getType());
  return ConstantStruct::getAnon(members, record && record->isPacked());
}

Error lowerFunctionPointers(Module &module) {
  for (GlobalAlias &alias : make_early_inc_range(module.aliases()))
    if (isa<Function>(alias.getAliasee())) {
      alias.replaceAllUsesWith(alias.getAliasee());
      alias.eraseFromParent();
    }
  Type *word = Type::getInt64Ty(module.getContext());
  std::vector<Function *> numbered = {nullptr};
  SmallVector<CallInst *> calls;
  for (Function &function : module) {
    if (any_of(function.uses(), isAddressUse))
      numbered.push_back(&function);
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallInst>(&instruction);
          call && !isa<Function, InlineAsm>(call->getCalledOperand()))
        calls.push_back(call);
  }
  if (uint64_t(calls.size()) * numbered.size() > limits::instructions)
    return makeError("the calls through function pointers are past the limit "
                     "of {0} instructions",
                     limits::instructions);
  for (auto [number, function] : drop_begin(enumerate(numbered)))
    function->replaceUsesWithIf(
        ConstantExpr::getIntToPtr(ConstantInt::get(word, number),
                                  function->getType()),
        isAddressUse);
  if (numbered.size() > 1)
    for (GlobalVariable &global : module.globals())
      if (global.hasInitializer())
        global.replaceInitializer(withoutPointers(global.getInitializer(), 0));

  for (CallInst *call : calls) {
    std::vector<Function *> callees = numbered;
    for (Function *&callee : drop_begin(callees))
      if (!haveSameShape(callee->getFunctionType(), call->getFunctionType()))
        callee = nullptr;
    IRBuilder<> builder(call);
    callByIndex(*call, toNumber(builder, call->getCalledOperand()), callees);
  }
  return Error::success();
}

static Value *reshape(IRBuilderBase &builder, Value *value, Type *type) {
  if (value->getType() == type)
    return value;
  Value *result = PoisonValue::get(type);
  for (unsigned index :
       seq<unsigned>(type->isArrayTy() ? type->getArrayNumElements()
                                       : type->getStructNumElements()))
    result = builder.CreateInsertValue(
        result,
        reshape(builder, builder.CreateExtractValue(value, index),
                ExtractValueInst::getIndexedType(type, index)),
        index);
  return result;
}

Error matchCallTypes(Module &module) {
  for (Function &callee : module)
    for (Use &use : make_early_inc_range(callee.uses())) {
      auto *call = dyn_cast<CallInst>(use.getUser());
      FunctionType *type = callee.getFunctionType();
      if (!call || !call->isCallee(&use) || call->getFunctionType() == type)
        continue;
      if (!haveSameShape(call->getFunctionType(), type))
        return makeError("'{0}' is called as {1}, but it is {2}",
                         callee.getName(), to_string(*call->getFunctionType()),
                         to_string(*type));
      IRBuilder<> builder(call);
      SmallVector<Value *> arguments;
      for (auto [argument, wanted] : zip(call->args(), type->params()))
        arguments.push_back(reshape(builder, argument, wanted));
      call->replaceAllUsesWith(reshape(
          builder, builder.CreateCall(&callee, arguments), call->getType()));
      call->eraseFromParent();
    }
  return Error::success();
}

} // namespace mlir::air::link
