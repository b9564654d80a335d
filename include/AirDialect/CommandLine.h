// What air-opt and air-run share: compile flags, errors and file output.
#ifndef AIRDIALECT_COMMANDLINE_H
#define AIRDIALECT_COMMANDLINE_H

#include "AirDialect/Compiler.h"
#include "AirDialect/Text.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::air {

/// An open file or folder, and its entries if it holds AIR.
struct InputFile {
  /// "-" is standard input.
  static llvm::Expected<std::unique_ptr<InputFile>>
  open(llvm::StringRef path, bool withEntries = true);
  /// What `withEntries` adds.
  llvm::Error listEntries();
  /// An empty name selects the only entry.
  llvm::Expected<Source> select(llvm::StringRef entryName) const;
  /// Lets the request link to its functions.
  llvm::Error addTo(Request &request) const;

  std::unique_ptr<llvm::MemoryBuffer> buffer;
  InputKind kind;
  std::optional<Library> library;
};

/// Registers a flag for every option and pass. Create it before parsing.
class CompileFlags {
public:
  /// `omitted` names options to which the tool gives a meaning of its own.
  explicit CompileFlags(llvm::cl::OptionCategory &category,
                        llvm::ArrayRef<llvm::StringRef> omitted = {});
  ~CompileFlags();

  /// Loads the plugins and parses the command line; a bad one is a one-line
  /// error. `--help` lists the category first.
  llvm::Error parse(int argc, const char *const *argv,
                    llvm::StringRef overview);

  /// The options and passes that were given.
  llvm::Expected<Request> getRequest() const;

  /// As the function `checkOutputs`, with the files that these flags name
  /// added: response files, plugins and the crash reproducer.
  llvm::Error checkOutputs(std::vector<std::string> inputs,
                           std::vector<std::string> outputs) const;

private:
  struct Flags;
  std::unique_ptr<Flags> flags;
};

/// A flag that MLIR has registered, and keeps to itself.
template <typename Value>
llvm::cl::opt<Value> &getMLIROption(llvm::StringRef name) {
  return *static_cast<llvm::cl::opt<Value> *>(
      llvm::cl::getRegisteredOptions().at(name));
}

/// Refuses an output that is one of the inputs, and two outputs that are one
/// file, however they are spelled and whether or not they exist. "-" is
/// standard input or output. Empty paths, devices and pipes always pass.
llvm::Error checkOutputs(llvm::ArrayRef<std::string> inputs,
                         llvm::ArrayRef<std::string> outputs);

/// Writes all of the files or none. "-" is standard output.
llvm::Error
writeFiles(llvm::ArrayRef<std::pair<std::string, llvm::StringRef>> files);

/// Runs a tool on a large stack, prints its error and gives its exit status.
int runTool(llvm::StringRef name, llvm::function_ref<llvm::Error()> body);

} // namespace mlir::air

#endif // AIRDIALECT_COMMANDLINE_H
