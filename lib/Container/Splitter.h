// Cuts single entries out of a module that has many, so that compiling them
// all reads the module once.
#ifndef AIR_CONTAINER_SPLITTER_H
#define AIR_CONTAINER_SPLITTER_H

#include "llvm/IR/Module.h"

namespace mlir::air {

class Splitter {
public:
  explicit Splitter(const llvm::Module &whole);

  /// The function with all that it reaches, in the context of the whole. This
  /// takes time in proportion to the result.
  std::unique_ptr<llvm::Module> extract(const llvm::Function &entry) const;

private:
  struct Row {
    llvm::StringRef list;
    llvm::MDNode *node;
  };

  /// Rows of named metadata, by the global they describe. Those of null go
  /// into every part.
  llvm::DenseMap<const llvm::GlobalValue *, llvm::SmallVector<Row, 1>> rows;
};

} // namespace mlir::air

#endif // AIR_CONTAINER_SPLITTER_H
