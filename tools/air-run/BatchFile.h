// The lines of --batch, and their words.
#ifndef AIR_RUN_BATCHFILE_H
#define AIR_RUN_BATCHFILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace mlir::air {

/// Hands on each line as soon as it has come. "-" is standard input.
llvm::Error readLines(const std::string &path,
                      llvm::function_ref<llvm::Error(llvm::StringRef)> take);

/// Follows a POSIX shell's quoting, and expands nothing.
llvm::Expected<std::vector<std::string>> splitWords(llvm::StringRef line);

} // namespace mlir::air

#endif // AIR_RUN_BATCHFILE_H
