// Builds the LLVM code that linking adds to a module.
#ifndef AIR_LINK_BUILDER_H
#define AIR_LINK_BUILDER_H

#include "llvm/IR/IRBuilder.h"

namespace mlir::air::link {

enum AddressSpace : unsigned { Device = 1, ConstantSpace = 2 };

enum class Filter { Nearest, Linear };

/// What is inside any structs of one member.
llvm::Type *unwrap(llvm::Type *type);

/// Whether a value of the type is within the limits, so that it can be walked.
bool isSmall(llvm::Type *type);

class Builder : public llvm::IRBuilder<> {
public:
  /// Inserts at the start of the function, which gets a block if it has none.
  explicit Builder(llvm::Function &function);

  llvm::Type *getFloats(unsigned lanes);
  llvm::Constant *getFloats(llvm::ArrayRef<float> values);
  /// A value of the type, made of these scalars; null if they do not fit it.
  llvm::Value *assemble(llvm::Type *type, llvm::ArrayRef<llvm::Value *> leaves);
  /// Inserts before the instruction.
  explicit Builder(llvm::Instruction &next);

  /// Runs `then` only if the condition holds. Gives its value, or else zero.
  llvm::Value *choose(llvm::Value *condition,
                      llvm::function_ref<llvm::Value *()> then);
  void when(llvm::Value *condition, llvm::function_ref<void()> then);
  /// Runs `body` until it gives false.
  void repeat(llvm::function_ref<llvm::Value *()> body);
  /// At the start of the function.
  llvm::Value *makeVariable(llvm::Type *type);

  llvm::Value *unwrap(llvm::Value *value);
  llvm::Value *callAir(const llvm::Twine &name, llvm::Type *result,
                       llvm::ArrayRef<llvm::Value *> operands);

  /// A constexpr sampler that is transparent outside the image.
  llvm::Value *getSampler(Filter filter);
  /// In pixels, as floats.
  llvm::Value *getSize(llvm::Value *texture);
  llvm::Value *sample(llvm::Value *texture, llvm::Value *coordinates,
                      Filter filter);
  /// The normalized coordinates of a position in pixels, which is counted from
  /// the top left or from the bottom left.
  llvm::Value *normalize(llvm::Value *texture, llvm::Value *position,
                         bool isFromBottom);
  /// Gives (x, height - y).
  llvm::Value *flip(llvm::Value *position, llvm::Value *height);

  llvm::Module &module;
};

} // namespace mlir::air::link

#endif // AIR_LINK_BUILDER_H
