// The integers that stand for pointers and handles.
//
// As a value, a pointer is a selector, which names its root, and an offset. As
// 8 bytes it is `(selector << 40) + offset`, with a top byte that no device
// address has; or its device address, if the program can tell the difference.
// Bytes that name no root are kept as the offset of `AddressRoot`, so copying
// any data as a pointer changes nothing.
#ifndef AIR_TRANSFORMS_UTILS_MEMORY_POINTERPARTS_H
#define AIR_TRANSFORMS_UTILS_MEMORY_POINTERPARTS_H

#include "AirDialect/Analysis/PointerAnalysis.h"
#include "Transforms/Utils/Memory/BufferTable.h"

namespace mlir::air {

struct Parts {
  Term selector, offset;
};

class PointerParts {
public:
  static constexpr unsigned maxRoots = 1 << 16;
  static uint32_t getSelector(unsigned root);

  /// Gives each merge of pointers the type of its parts.
  PointerParts(Emitter &e, ArrayRef<Operation *> ops,
               const PointerAnalysis &analysis);

  /// The type that a value had before merges were changed.
  Type getType(Value value) const {
    return originalTypes.lookup_or(value, value.getType());
  }
  SmallVector<unsigned, 2> getMemory(Value pointer) const;
  unsigned getOffsetBits(Value value) const {
    return wide.contains(value) ? 64 : 32;
  }
  Parts get(Value value);
  void set(Value value, Parts known);
  /// Gives a merge the parts of an operand, in place of the operand.
  void passOn(OpOperand &use);

  /// To and from the two words of a pointer's 8 bytes.
  Term encode(Value value);
  Parts decode(Value value, Term words);
  Term compare(CompareOp op);

  /// Runs `body` for the root that the selector names, or else a neighbour.
  Values dispatch(Term selector, ArrayRef<unsigned> roots,
                  function_ref<Values(unsigned)> body);
  /// Whether `--alias-raw-words` will reach the root through its address.
  bool isByAddress(unsigned root) const;
  void refuse(const Twine &message);

  Emitter &e;
  const PointerAnalysis &analysis;
  Options options;
  BufferTable table;
  bool isRefused = false;

private:
  void findWideOffsets(ArrayRef<Operation *> ops);
  Term getOnlySelector(Value value);
  Term toWords(Value value, function_ref<bool(unsigned)> isAddress);
  Term isNull(Value value);

  /// The pointers whose offsets have 64 bits.
  llvm::SetVector<Value> wide;
  DenseMap<Value, Type> originalTypes;
  DenseMap<Value, Parts> parts;
};

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_MEMORY_POINTERPARTS_H
