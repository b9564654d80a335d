// Reads the !air.* metadata of a module.
#ifndef AIR_IMPORT_METADATA_H
#define AIR_IMPORT_METADATA_H

#include "Container/Node.h"
#include "Import/Refusal.h"

namespace mlir::air {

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
