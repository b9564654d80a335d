// What the files of Translator share.
#ifndef AIR_EMBED_PARTS_H
#define AIR_EMBED_PARTS_H

#include "AirDialect/Error.h"
#include "AirDialect/Isolation.h"
#include "AirDialect/Translator.h"

#include <unistd.h>

namespace mlir::air {

/// What one compilation at a time uses, kept for the next.
struct Translator::Slot {
  Compiler compiler;
  std::optional<Worker> helper;
  pid_t owner = getpid();
  /// While it waits with a helper; see `putSlot`.
  std::shared_ptr<void> permit;
};

/// As much of an input as the compilation of one entry needs.
struct Translator::Excerpt {
  /// Opens the module, unless it is MLIR or SPIR-V.
  llvm::Error open();
  llvm::Expected<Source> select() { return translator->select(entry); }

  std::string module;
  /// The packed locations of its varyings, if it was taken out of a library.
  std::string varyings;
  /// The entry's name without its place, and the metallib that has it.
  std::string entry;
  const Library *owner = nullptr;
  std::unique_ptr<Translator> translator;
};

using Fields = std::vector<std::string>;

/// A message to or from a helper.
std::string pack(llvm::ArrayRef<llvm::StringRef> fields);

/// How often a waiting caller looks at its deadline and its cancel flag.
constexpr int pollMilliseconds = 2;

/// Fails if the translation is cancelled or past its deadline.
llvm::Error checkLimits(const Translation &translation);

/// The value of the last flag of this name.
std::optional<llvm::StringRef> findFlag(const Translation &translation,
                                        llvm::StringRef name);

} // namespace mlir::air

#endif // AIR_EMBED_PARTS_H
