// Metal 4's tensors, and the products and convolutions that Apple's driver
// supplies for them. See docs/matrices.md.
#ifndef AIR_LINK_TENSORS_TENSORS_H
#define AIR_LINK_TENSORS_TENSORS_H

#include "AirDialect/Options.h"

#include "llvm/IR/Function.h"

namespace mlir::air::link {

/// Replaces their calls in the entry's module by loads, stores and products of
/// 16x16 matrices, and gives their variables a size.
llvm::Error lowerTensors(llvm::Function &entry, TensorLayout layout);

} // namespace mlir::air::link

#endif // AIR_LINK_TENSORS_TENSORS_H
