// Compiles many entries or files into a folder.
#ifndef AIR_OPT_BATCH_H
#define AIR_OPT_BATCH_H

#include "AirDialect/CommandLine.h"
#include "Reporter.h"

namespace mlir::air {

struct BatchInput {
  std::string path;
  /// Null if it cannot be opened, for this reason.
  std::unique_ptr<InputFile> file;
  std::string fault;
};

/// One input's fault, even a crash of LLVM's reader, is not another's.
llvm::Expected<std::vector<BatchInput>>
openInputs(llvm::ArrayRef<std::string> paths, unsigned jobs);

/// Fails, with each fault, if none could be opened.
llvm::Error requireOpenInput(llvm::ArrayRef<BatchInput> inputs);

/// Adds the fault of each input that could not be opened.
llvm::Error reportUnopened(llvm::Error errors,
                           llvm::ArrayRef<BatchInput> inputs);

/// One line, which is never empty.
std::string getReason(llvm::Error refusal);

/// The entries that match any of the globs, or all if there is none. A file
/// without entries is one source, named as the file is.
llvm::Expected<std::vector<Source>>
selectSources(llvm::ArrayRef<BatchInput> inputs,
              llvm::ArrayRef<std::string> globs);

struct Batch {
  llvm::ArrayRef<BatchInput> inputs;
  llvm::ArrayRef<Source> sources;
  llvm::StringRef folder;
  unsigned jobs;
  /// Every file that the run reads.
  llvm::ArrayRef<std::string> readPaths;
  const CompileFlags &flags;
  const Reporter &reporter;
};

/// Writes each source's code and reflection, and index.json. It is an error if
/// any input or source is refused. The report is of those that are not.
llvm::Error compileBatch(const Batch &batch, const Request &request);

} // namespace mlir::air

#endif // AIR_OPT_BATCH_H
