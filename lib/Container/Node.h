// Reads one node of the !air.* metadata.
#ifndef AIR_CONTAINER_NODE_H
#define AIR_CONTAINER_NODE_H

#include "llvm/IR/Module.h"

namespace mlir::air {

/// A metadata tuple of keys and their operands. A missing one reads as empty.
class Node {
public:
  explicit Node(llvm::Metadata *metadata = nullptr);
  /// The function's row in a list such as `!air.kernel`.
  static Node find(llvm::Function &function, llvm::StringRef list);

  explicit operator bool() const { return tuple; }
  llvm::MDTuple *getTuple() const { return tuple; }
  unsigned size() const { return tuple ? tuple->getNumOperands() : 0; }
  llvm::StringRef text(unsigned position) const;
  std::optional<int64_t> number(unsigned position) const;
  std::optional<uint64_t> unsignedNumber(unsigned position) const;
  llvm::GlobalVariable *global(unsigned position) const;
  llvm::Function *function(unsigned position) const;
  Node child(unsigned position) const { return Node(get(position)); }
  std::vector<Node> children() const;

  /// The position after a key, or one past the end.
  unsigned after(llvm::StringRef key) const;
  bool has(llvm::StringRef key) const { return after(key) <= size(); }
  /// The first of these keys that is there, without its "air.".
  llvm::StringRef oneOf(llvm::ArrayRef<llvm::StringRef> keys) const;

  // Of an input or output:
  /// Without its "air.".
  llvm::StringRef role() const;
  unsigned afterRole() const;
  Node gate() const { return child(after("air.function_constant")); }
  llvm::StringRef name() const { return text(after("air.arg_name")); }
  llvm::StringRef typeName() const { return text(after("air.arg_type_name")); }

private:
  llvm::Metadata *get(unsigned position) const;
  llvm::MDTuple *tuple;
};

/// Whether one of the nodes, or any below them, has the key.
bool mentions(llvm::ArrayRef<Node> roots, llvm::StringRef key);

} // namespace mlir::air

#endif // AIR_CONTAINER_NODE_H
