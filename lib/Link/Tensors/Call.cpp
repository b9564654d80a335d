#include "Link/Tensors/Call.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace mlir::air::link {

std::optional<int64_t> evaluateSize(Value *value, unsigned depth) {
  constexpr unsigned maxDepth = 12;
  auto *instruction = dyn_cast<Instruction>(value);
  if (!value->getType()->isIntegerTy() || depth > maxDepth)
    return std::nullopt;
  if (auto *constant = dyn_cast<ConstantInt>(value))
    return constant->getValue().trySExtValue();
  if (auto *call = dyn_cast<CallInst>(value)) {
    Function *callee = call->getCalledFunction();
    if (callee && callee->getName().starts_with("air.get_simdgroup_size"))
      return 32;
    auto *end = callee && callee->size() == 1
                    ? dyn_cast<ReturnInst>(&callee->front().back())
                    : nullptr;
    return end ? evaluateSize(end->getReturnValue(), depth + 1) : std::nullopt;
  }
  if (!isa_and_present<BinaryOperator, CastInst>(instruction))
    return std::nullopt;
  SmallVector<Constant *> operands;
  for (Value *operand : instruction->operands()) {
    std::optional<int64_t> known = evaluateSize(operand, depth + 1);
    if (!known)
      return std::nullopt;
    operands.push_back(ConstantInt::getSigned(operand->getType(), *known,
                                              /*ImplicitTrunc=*/true));
  }
  Constant *folded = ConstantFoldInstOperands(instruction, operands,
                                              instruction->getDataLayout());
  return folded ? evaluateSize(folded) : std::nullopt;
}

TensorCall::TensorCall(CallInst &call, TensorLayout layout)
    : Builder(*call.getFunction()), call(call), layout(layout) {
  SetInsertPoint(&call);
}

void TensorCall::refuse(const Twine &why) const {
  throw TensorRefusal{
      ("'" + call.getCalledOperand()->getName() + "' " + why).str()};
}

constexpr StringLiteral malformed =
    "is declared with types that no known AIR version uses";

Value *TensorCall::next() {
  if (!remaining())
    refuse(malformed);
  return call.getArgOperand(position++);
}

void TensorCall::skip(unsigned count) {
  while (count--)
    next();
}

Value *TensorCall::nextInteger() {
  Value *value = next();
  if (!value->getType()->isIntegerTy())
    refuse(malformed);
  return CreateSExtOrTrunc(value, getInt32Ty());
}

int64_t TensorCall::nextConstant() {
  std::optional<int64_t> number = evaluateSize(next());
  if (!number || !isInt<32>(*number))
    refuse("needs a constant as its operand " + Twine(position));
  return *number;
}

Value *TensorCall::nextPointer(unsigned space) {
  Value *value = next();
  if (value->getType() != getPtrTy(space))
    refuse(malformed);
  return value;
}

/// Apple's compiler passes a copy, which it makes just before the call.
static GlobalVariable *findOriginal(Value *pointer, Instruction &user) {
  for (Instruction *before = user.getPrevNode();
       before && isa<AllocaInst>(pointer); before = before->getPrevNode()) {
    auto *copy = dyn_cast<MemCpyInst>(before);
    if (copy && copy->getDest() == pointer)
      return dyn_cast<GlobalVariable>(copy->getSource());
    if (auto *store = dyn_cast<StoreInst>(before);
        store && store->getPointerOperand()->stripInBoundsOffsets() == pointer)
      return nullptr;
  }
  return dyn_cast<GlobalVariable>(pointer);
}

SmallVector<int32_t> TensorCall::nextDescriptor(unsigned count) {
  GlobalVariable *global =
      findOriginal(nextPointer()->stripPointerCasts(), call);
  if (!global || !global->isConstant() || !global->hasInitializer())
    refuse("needs a constant descriptor");
  SmallVector<int32_t> words;
  for (unsigned index : seq(count)) {
    Constant *word =
        ConstantFoldLoadFromConst(global->getInitializer(), getInt32Ty(),
                                  APInt(64, 4 * index), module.getDataLayout());
    if (!isa_and_present<ConstantInt>(word))
      refuse("needs a constant descriptor");
    words.push_back(int32_t(cast<ConstantInt>(word)->getSExtValue()));
  }
  return words;
}

Value *TensorCall::getLane() {
  return callAir("get_thread_index_in_simdgroup.u.i32", getInt32Ty(), {});
}

AllocaInst *TensorCall::addVariable(Type *type) {
  return Builder(*call.getFunction()).CreateAlloca(type);
}

void TensorCall::branch(Value *condition, Body then, Body otherwise) {
  BasicBlock::iterator rest = GetInsertPoint();
  Instruction *ends[2];
  SplitBlockAndInsertIfThenElse(condition, rest, &ends[0], &ends[1]);
  for (auto [end, body] : zip(ends, std::array{then, otherwise})) {
    SetInsertPoint(end);
    if (body)
      body();
  }
  SetInsertPoint(&*rest);
}

void TensorCall::repeat(Value *count, function_ref<void(Value *)> body) {
  branch(CreateICmpSGT(count, getInt32(0)), [&] {
    auto [inside, counter] =
        SplitBlockAndInsertSimpleForLoop(count, GetInsertPoint());
    SetInsertPoint(inside);
    body(counter);
  });
}

} // namespace mlir::air::link
