// A call that is being replaced: its operands in turn, and code before it.
#ifndef AIR_LINK_TENSORS_CALL_H
#define AIR_LINK_TENSORS_CALL_H

#include "AirDialect/Options.h"
#include "Link/Builder.h"

namespace mlir::air::link {

/// Thrown where a call cannot be replaced.
struct TensorRefusal {
  std::string message;
};

/// The value of an integer that only depends on constants and on the size of a
/// SIMD-group, also behind calls without arguments.
std::optional<int64_t> evaluateSize(llvm::Value *value, unsigned depth = 0);

class TensorCall : public Builder {
public:
  TensorCall(llvm::CallInst &call, TensorLayout layout);

  [[noreturn]] void refuse(const llvm::Twine &why) const;
  size_t remaining() const { return call.arg_size() - position; }
  void skip(unsigned count);
  /// In 32 bits, with its sign.
  llvm::Value *nextInteger();
  int64_t nextConstant();
  llvm::Value *nextPointer(unsigned space = 0);
  /// The first `count` words of the constant that the next operand points to.
  llvm::SmallVector<int32_t> nextDescriptor(unsigned count);

  llvm::Value *getLane();
  llvm::Value *add(llvm::Value *value, int64_t number) {
    return number ? CreateAdd(value, getInt32(number)) : value;
  }
  llvm::Value *times(llvm::Value *value, int64_t number) {
    return CreateMul(value, getInt32(number));
  }
  llvm::Value *at(llvm::Type *type, llvm::Value *array, int64_t index) {
    return CreateConstGEP1_32(type, array, index);
  }
  llvm::AllocaInst *addVariable(llvm::Type *type);
  using Body = llvm::function_ref<void()>;
  void branch(llvm::Value *condition, Body then, Body otherwise = nullptr);
  /// Runs `body` for 0, 1, ... below the signed `count`.
  void repeat(llvm::Value *count, llvm::function_ref<void(llvm::Value *)> body);

  llvm::CallInst &call;
  const TensorLayout layout;

private:
  llvm::Value *next();

  unsigned position = 0;
};

} // namespace mlir::air::link

#endif // AIR_LINK_TENSORS_CALL_H
