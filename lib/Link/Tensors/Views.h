// Tensors in memory, and those that SIMD-groups hold in their lanes.
#ifndef AIR_LINK_TENSORS_VIEWS_H
#define AIR_LINK_TENSORS_VIEWS_H

#include "Link/Tensors/Call.h"

namespace mlir::air::link {

enum class Element { F32, F16, BF16, I8, I32, FP8 };

/// From a word of a function's name, and from an operand.
std::optional<Element> parseElement(llvm::StringRef word);
Element nextElement(TensorCall &call);
llvm::Type *getStoredType(Element element, llvm::LLVMContext &context);

/// What the variable of a tensor holds. Its layout is ours to choose.
struct Tensor {
  struct Axis {
    /// A slice keeps the data, and has its first index as `origin`.
    llvm::Value *extent, *stride, *origin;
  };
  static constexpr unsigned maxRank = 16;
  static unsigned getBytes(unsigned rank) { return 32 + 12 * rank; }
  static Tensor load(TensorCall &call, llvm::Value *variable, unsigned rank);
  void store(TensorCall &call, llvm::Value *variable) const;

  /// One of the two is null.
  llvm::Value *inDevice, *inThreadgroup;
  /// One power of two for each 32 cells of a row, in rows without gaps.
  llvm::Value *scales, *scalesInRow;
  llvm::SmallVector<Axis, 4> axes;
};

/// A matrix whose columns are the first axis of a tensor.
struct MatrixView {
  /// Takes a tensor and its kind. `place` is "dv" or "tg".
  MatrixView(TensorCall &call, llvm::StringRef place, Element element,
             unsigned rank);

  /// Lets nothing be read at `count` and beyond.
  void bound(TensorCall &call, unsigned axis, int64_t count);

  Tensor tensor;
  llvm::Value *data;
  Element element;
  bool isScaled = false;
  /// The indices of a row along the other axes.
  std::function<llvm::SmallVector<llvm::Value *, 3>(llvm::Value *row)>
      getIndices;
};

/// 16x16 cells of a matrix, of which each lane holds eight.
struct Fragment {
  static constexpr unsigned side = 16, slots = 8;
  const MatrixView *view;
  llvm::Value *row, *column;
};

/// Each as a vector. A cell outside its tensor is zero. Eight-bit numbers come
/// as halves, and scaled ones as floats.
llvm::SmallVector<llvm::Value *>
loadFragments(TensorCall &call, llvm::ArrayRef<Fragment> fragments,
              bool forProduct);
/// Cells outside the tensor are left out.
void storeFragments(TensorCall &call, llvm::ArrayRef<Fragment> fragments,
                    llvm::ArrayRef<llvm::Value *> values);

/// A cooperative tensor. Each SIMD-group holds a rectangle of fragments, row
/// after row, in an array of each thread.
struct Cooperative {
  Cooperative(TensorCall &call, int64_t rows, int64_t columns, int64_t threads);

  unsigned countFragments() const { return down * across; }
  unsigned countSlots() const { return Fragment::slots * countFragments(); }
  /// The row and the column at which this SIMD-group's rectangle starts.
  std::pair<llvm::Value *, llvm::Value *> getCorner(TensorCall &call) const;
  std::pair<llvm::Value *, llvm::Value *> locate(TensorCall &call,
                                                 llvm::Value *slot) const;
  llvm::SmallVector<Fragment> listFragments(TensorCall &call,
                                            const MatrixView &view) const;

  /// These take a thread's array, and the type of its cells.
  llvm::Value *pointTo(TensorCall &call, llvm::Value *array, llvm::Type *cell,
                       unsigned fragment, unsigned slot) const;
  llvm::Value *read(TensorCall &call, llvm::Value *array, llvm::Type *cell,
                    unsigned fragment) const;
  /// Converts the floats of `value`.
  void write(TensorCall &call, llvm::Value *array, llvm::Type *cell,
             unsigned fragment, llvm::Value *value) const;

  unsigned rows, columns, groups;
  unsigned groupsAcross = 1, down = 0, across = 0;
};

/// Between two types of floats; any other must stay what it is.
llvm::Value *convertCells(TensorCall &call, llvm::Value *value,
                          llvm::Type *cell);

} // namespace mlir::air::link

#endif // AIR_LINK_TENSORS_VIEWS_H
