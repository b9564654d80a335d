#include "Link/Builder.h"
#include "AirDialect/Limits.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace mlir::air::link {

Type *unwrap(Type *type) {
  while (type->isStructTy() && type->getStructNumElements() == 1)
    type = type->getStructElementType(0);
  return type;
}

static bool isSmall(Type *type, unsigned depth, uint64_t &visited) {
  if (++visited > 2 * limits::valueScalars || depth > limits::nesting)
    return false;
  auto fits = [&](Type *part) { return isSmall(part, depth + 1, visited); };
  if (!type->isArrayTy())
    return all_of(type->subtypes(), fits);
  return all_of(seq(std::clamp<uint64_t>(type->getArrayNumElements(), 1,
                                         2 * limits::valueScalars)),
                [&](uint64_t) { return fits(type->getArrayElementType()); });
}

bool isSmall(Type *type) {
  uint64_t visited = 0;
  return isSmall(type, 0, visited);
}

Builder::Builder(Function &function)
    : IRBuilder(function.getContext()), module(*function.getParent()) {
  if (function.empty())
    BasicBlock::Create(getContext(), "", &function);
  SetInsertPoint(&function.front(), function.front().begin());
}

Builder::Builder(Instruction &next)
    : IRBuilder(&next), module(*next.getModule()) {}

Value *Builder::choose(Value *condition, function_ref<Value *()> then) {
  Instruction *next = &*GetInsertPoint();
  BasicBlock *head = next->getParent();
  Instruction *end =
      SplitBlockAndInsertIfThen(condition, next, /*Unreachable=*/false);
  SetInsertPoint(end);
  Value *value = then();
  SetInsertPoint(next);
  if (!value)
    return nullptr;
  PHINode *merged = CreatePHI(value->getType(), 2);
  merged->addIncoming(value, end->getParent());
  merged->addIncoming(Constant::getNullValue(value->getType()), head);
  return merged;
}

void Builder::when(Value *condition, function_ref<void()> then) {
  choose(condition, [&] {
    then();
    return nullptr;
  });
}

void Builder::repeat(function_ref<Value *()> body) {
  Instruction *next = &*GetInsertPoint();
  BasicBlock *head = next->getParent()->splitBasicBlock(next),
             *tail = head->splitBasicBlock(next);
  Instruction *end = head->getTerminator();
  SetInsertPoint(end);
  Value *again = body();
  CreateCondBr(again, head, tail);
  end->eraseFromParent();
  SetInsertPoint(next);
}

Value *Builder::makeVariable(Type *type) {
  return Builder(*GetInsertBlock()->getParent()).CreateAlloca(type);
}

Type *Builder::getFloats(unsigned lanes) {
  return FixedVectorType::get(getFloatTy(), lanes);
}

Constant *Builder::getFloats(ArrayRef<float> values) {
  return ConstantDataVector::get(getContext(), values);
}

static Value *takeLeaves(Builder &builder, Type *type,
                         ArrayRef<Value *> &leaves) {
  if (!type->isAggregateType())
    return !leaves.empty() && leaves[0]->getType() == type
               ? leaves.consume_front()
               : nullptr;
  Value *whole = PoisonValue::get(type);
  for (unsigned index = 0;
       Type *member = ExtractValueInst::getIndexedType(type, index); ++index) {
    Value *part = takeLeaves(builder, member, leaves);
    if (!part || member->isEmptyTy())
      return nullptr;
    whole = builder.CreateInsertValue(whole, part, index);
  }
  return whole;
}

Value *Builder::assemble(Type *type, ArrayRef<Value *> leaves) {
  Value *whole = takeLeaves(*this, type, leaves);
  return leaves.empty() ? whole : nullptr;
}

Value *Builder::unwrap(Value *value) {
  while (value->getType() != link::unwrap(value->getType()))
    value = CreateExtractValue(value, 0);
  return value;
}

Value *Builder::callAir(const Twine &name, Type *result,
                        ArrayRef<Value *> operands) {
  SmallVector<Type *> types;
  for (Value *operand : operands)
    types.push_back(operand->getType());
  return CreateCall(
      module.getOrInsertFunction(("air." + name).str(),
                                 FunctionType::get(result, types, false)),
      operands);
}

Value *Builder::getSampler(Filter filter) {
  bool isLinear = filter == Filter::Linear;
  StringRef name = isLinear ? "air.link.linear" : "air.link.nearest";
  if (GlobalVariable *known = module.getNamedGlobal(name))
    return known;
  // Zero is clamp_to_zero and nearest. The rest is Metal's defaults: compare
  // `never`, and the greatest half as the last level.
  constexpr uint64_t defaults = 0x807BFF0000080000, linear = 1 << 9 | 1 << 11;
  auto *state = new GlobalVariable(
      module, getInt64Ty(), /*isConstant=*/true, GlobalValue::InternalLinkage,
      getInt64(defaults | (isLinear ? linear : 0)), name, nullptr,
      GlobalValue::NotThreadLocal, ConstantSpace);
  module.getOrInsertNamedMetadata("air.sampler_states")
      ->addOperand(MDNode::get(
          getContext(), {MDString::get(getContext(), "air.sampler_state"),
                         ConstantAsMetadata::get(state)}));
  return state;
}

Value *Builder::getSize(Value *texture) {
  Value *size = PoisonValue::get(getFloats(2));
  for (auto [axis, name] : enumerate(ArrayRef<StringRef>{"width", "height"})) {
    Value *length = callAir("get_" + name + "_texture_2d", getInt32Ty(),
                            {texture, getInt32(0)});
    size = CreateInsertElement(size, CreateUIToFP(length, getFloatTy()), axis);
  }
  return size;
}

Value *Builder::sample(Value *texture, Value *coordinates, Filter filter) {
  Value *zero = ConstantFP::getZero(getFloatTy());
  Value *noOffset =
      Constant::getNullValue(FixedVectorType::get(getInt32Ty(), 2));
  // Level 0 is named, since the threads of a quad need not all be here.
  return CreateExtractValue(
      callAir("sample_texture_2d.v4f32",
              StructType::get(getFloats(4), getInt8Ty()),
              {texture, getSampler(filter), coordinates, getTrue(), noOffset,
               getTrue(), zero, zero, getInt32(0)}),
      0);
}

Value *Builder::normalize(Value *texture, Value *position, bool isFromBottom) {
  Value *size = getSize(texture);
  if (isFromBottom)
    position = flip(position, CreateExtractElement(size, 1));
  return CreateFDiv(position, size);
}

Value *Builder::flip(Value *position, Value *height) {
  return CreateInsertElement(
      position, CreateFSub(height, CreateExtractElement(position, 1)), 1);
}

} // namespace mlir::air::link
