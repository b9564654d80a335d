// `matmul2d` and `convolution2d`.
#ifndef AIR_LINK_TENSORS_PRODUCTS_H
#define AIR_LINK_TENSORS_PRODUCTS_H

#include "Link/Tensors/Views.h"

namespace mlir::air::link {

struct Matmul {
  enum Operand { Left, Right, Destination };

  /// From the descriptor that the next operand points to, or from the seven
  /// operands that are its fields.
  static Matmul nextDescriptor(TensorCall &call);
  static Matmul nextFields(TensorCall &call);
  /// Whether the lanes hold an input as it is after its transposition, which
  /// they do with pairs. With quads they hold it as it is stored.
  bool isHeldTransposed(const TensorCall &call, Operand operand) const;
  Cooperative getTensor(TensorCall &call, Operand operand,
                        int64_t threads) const;

  /// A `k` of -1 is the operands' extent.
  int64_t m, n, k;
  bool transposesLeft, transposesRight;
  int64_t mode;
};

struct Convolution {
  static Convolution nextDescriptor(TensorCall &call);
  /// A row for each pixel, and a column for each channel.
  Cooperative getDestination(TensorCall &call, int64_t threads) const;
  /// The x, the y and the image of a row of that.
  llvm::SmallVector<llvm::Value *, 3> getPixel(TensorCall &call,
                                               llvm::Value *row) const;

  /// Channels, width, height and images. Those of the source may be -1.
  llvm::SmallVector<int32_t, 4> destination, source;
  llvm::SmallVector<int32_t, 2> kernel, stride, dilation;
  int64_t mode;
};

/// `operands` is the end of the function's name, as "dv_f16_dv_f16_f32".
void runMatmul(TensorCall &call, llvm::StringRef operands);
void runConvolution(TensorCall &call, llvm::StringRef operands);

} // namespace mlir::air::link

#endif // AIR_LINK_TENSORS_PRODUCTS_H
