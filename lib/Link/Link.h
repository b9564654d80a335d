// Makes an entry's LLVM module whole, before the compiler imports it or the
// reference runs it. See docs/linking.md.
#ifndef AIR_LINK_LINK_H
#define AIR_LINK_LINK_H

#include "AirDialect/Library.h"
#include "AirDialect/Options.h"

namespace mlir::air {

/// Of an empty function that is called where Metal's result is undefined. The
/// value says what has happened, for the reference's fault.
constexpr llvm::StringLiteral faultAttribute = "air.fault";

/// Of an entry that reads or writes the slots of a cooperative tensor without
/// asking for their coordinates. The value names the layout that it was given.
constexpr llvm::StringLiteral tensorLayoutAttribute = "air.tensor_layout";

/// One row of metadata: the names of the functions that intersection function
/// tables can hold.
constexpr llvm::StringLiteral linkedIntersectionsName = "air.linked";

/// Brings in what the module uses from its own library or from the others, and
/// makes its calls direct. A visible function or a Core Image kernel becomes a
/// kernel or a fragment function of the same name. What no library defines
/// stays a declaration, since function constants may yet remove its uses.
///
/// Gives a warning for each option that the entry has no use for.
llvm::Expected<std::vector<std::string>>
linkEntry(llvm::Module &module, Definition entry,
          llvm::ArrayRef<DefinitionFinder> others, const Options &options);

} // namespace mlir::air

#endif // AIR_LINK_LINK_H
