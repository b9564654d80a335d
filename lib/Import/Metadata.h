// Reads the !air.* metadata of a module.
#ifndef AIR_IMPORT_METADATA_H
#define AIR_IMPORT_METADATA_H

#include "Import/Refusal.h"

#include "llvm/IR/Module.h"

namespace mlir::air {

/// A metadata tuple of keys and their operands. A missing one reads as empty.
class Node {
public:
  explicit Node(const llvm::Metadata *metadata = nullptr);

  unsigned size() const { return tuple ? tuple->getNumOperands() : 0; }
  llvm::StringRef text(unsigned position) const;
  std::optional<int64_t> number(unsigned position) const;
  llvm::GlobalVariable *global(unsigned position) const;
  llvm::Function *function(unsigned position) const;
  Node child(unsigned position) const { return Node(get(position)); }
  std::vector<Node> children() const;

  /// The position after a key, or one past the end.
  unsigned after(llvm::StringRef key) const;
  bool has(llvm::StringRef key) const { return after(key) <= size(); }
  /// Whether this node or any below it has the key.
  bool mentions(llvm::StringRef key) const;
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
  const llvm::Metadata *get(unsigned position) const;
  const llvm::MDTuple *tuple;
};

struct EntryNode {
  llvm::Function *function;
  llvm::StringRef stage;
  Node node;
  std::vector<Node> inputs, outputs;

  /// The attribute node that starts with this key, or an empty one.
  Node attribute(llvm::StringRef key) const;
};
std::optional<EntryNode> lookUpEntryNode(llvm::Module &module,
                                         llvm::StringRef name);
/// The same, but refuses an entry that is not there or has no body.
EntryNode findEntryNode(llvm::Module &module, llvm::StringRef name);

// These refuse what import would pass over, since it may change the meaning.
void checkAttributes(const EntryNode &entry);
void checkKeys(const Node &inputOrOutput);

struct FunctionConstant {
  llvm::GlobalVariable *global;
  llvm::StringRef typeName, name;
  unsigned index;
  bool required;
};
std::vector<FunctionConstant> listFunctionConstants(llvm::Module &module);

} // namespace mlir::air

#endif // AIR_IMPORT_METADATA_H
