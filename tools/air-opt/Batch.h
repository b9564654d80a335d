// Compiles many entries or files into a folder.
#ifndef AIR_OPT_BATCH_H
#define AIR_OPT_BATCH_H

#include "AirDialect/CommandLine.h"

namespace mlir::air {

/// The entries that match any of the globs, or all if there is none. A file
/// without entries is one source.
llvm::Expected<std::vector<Source>>
selectSources(llvm::ArrayRef<std::unique_ptr<InputFile>> files,
              llvm::ArrayRef<std::string> globs);

/// Writes each source's code and reflection, and index.json. It is an error if
/// any source is refused.
llvm::Error compileBatch(llvm::ArrayRef<Source> sources, const Request &request,
                         llvm::StringRef folder, unsigned jobs);

} // namespace mlir::air

#endif // AIR_OPT_BATCH_H
