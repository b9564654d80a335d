#ifndef AIR_ANALYSIS_SPIRV_VALUENUMBERS_H
#define AIR_ANALYSIS_SPIRV_VALUENUMBERS_H

#include "mlir/IR/Block.h"

namespace mlir::air {

/// Gives equal numbers to values that are certainly equal.
class ValueNumbers {
public:
  /// A longer chain of ops counts as unknown, which keeps the work linear.
  static constexpr unsigned maxDepth = 48;

  /// Finds the loads of the block whose values are known, once.
  void forwardLoads(Block &block);
  /// The stored or earlier value that such a load gives; otherwise `value`.
  Value forward(Value value) const;

  unsigned get(Value value, unsigned depth = 0);
  /// The number for any other description.
  unsigned get(ArrayRef<uint64_t> key);

private:
  void visit(Operation *op);
  void forgetMemory();
  uint64_t &getVersion(Value pointer);

  DenseMap<Value, unsigned> numbers;
  DenseMap<ArrayRef<uint64_t>, unsigned> keys;
  llvm::BumpPtrAllocator keyStorage;
  DenseSet<Block *> visited;
  DenseMap<Value, Value> forwarded;
  /// What a pointer held in a version of its memory. Each function variable has
  /// versions of its own; all other memory shares those of the null value.
  DenseMap<std::pair<unsigned, uint64_t>, Value> contents;
  DenseMap<Value, uint64_t> versions;
  uint64_t lastVersion = 0;
};

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_VALUENUMBERS_H
