// What air-opt says of a library, as text to print.
#ifndef AIR_OPT_INSPECT_H
#define AIR_OPT_INSPECT_H

#include "Batch.h"

namespace mlir::air {

enum class InfoFormat { Text, JSON };

/// Writes `--info` to `output`. With a request, it also says what that refuses.
llvm::Error writeInfo(llvm::ArrayRef<Source> sources, InfoFormat format,
                      const Request *request, unsigned jobs,
                      const std::string &output);

/// Names each embedded source file as `extractSources` would.
llvm::Error listSources(const InputFile &file, const std::string &output);
llvm::Error extractSources(const InputFile &file, llvm::StringRef folder);

} // namespace mlir::air

#endif // AIR_OPT_INSPECT_H
