// Visible function tables, whose functions --function-table names.
#ifndef AIR_LINK_TABLES_H
#define AIR_LINK_TABLES_H

#include "AirDialect/Options.h"
#include "Container/Node.h"
#include "Link/Resolver.h"

#include "llvm/IR/Instructions.h"

namespace mlir::air::link {

/// A table is its number, from 1, as a pointer.
class Tables {
public:
  /// Gives the entry's parameters their tables, and links those functions.
  llvm::Error bind(llvm::Function &entry, const Options &options,
                   Resolver &resolver, std::vector<std::string> &warnings);
  /// Replaces the intrinsics that take a table.
  llvm::Error lowerQueries(llvm::Function &entry) const;

private:
  /// Gives the new table's number.
  llvm::Expected<uint64_t> add(llvm::StringRef names, Resolver &resolver);
  llvm::Error bindParameter(llvm::Argument &parameter, Node node,
                            const Options &options, Resolver &resolver,
                            NamedValues &unused);
  llvm::Error callDirectly(llvm::CallInst &lookup) const;
  bool isLeftOpen(llvm::CallInst &query, llvm::Function &entry) const;
  llvm::Value *answer(llvm::CallInst &query, llvm::StringRef verb) const;

  /// With null for an empty place.
  std::vector<std::vector<llvm::Function *>> tables;
  bool lacksGated = false;
};

} // namespace mlir::air::link

#endif // AIR_LINK_TABLES_H
