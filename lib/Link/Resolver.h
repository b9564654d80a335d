// Copies definitions from libraries into a module, each when it is needed.
#ifndef AIR_LINK_RESOLVER_H
#define AIR_LINK_RESOLVER_H

#include "AirDialect/Library.h"

#include "llvm/Linker/Linker.h"

namespace mlir::air::link {

class Resolver {
public:
  Resolver(llvm::Module &module, const Library &own,
           llvm::ArrayRef<DefinitionFinder> others);

  /// The module's definition of the name, or else that of the first library
  /// that has one; null if none has.
  llvm::Expected<llvm::GlobalValue *> require(llvm::StringRef name);
  /// Of all the libraries, each once.
  llvm::Expected<std::vector<std::string>> listIntersectionFunctions() const;
  /// Requires what the module uses and only declares, and what that does.
  llvm::Error resolveDeclarations();

private:
  llvm::Error bringIn(Definition definition);
  llvm::Error resolve(llvm::StringRef declared);

  llvm::Module &module;
  std::vector<DefinitionFinder> finders;
  std::optional<llvm::Linker> linker;
};

} // namespace mlir::air::link

#endif // AIR_LINK_RESOLVER_H
