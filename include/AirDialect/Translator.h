// The compiler inside another program: what the C API and Python share.
#ifndef AIRDIALECT_TRANSLATOR_H
#define AIRDIALECT_TRANSLATOR_H

#include "AirDialect/Compiler.h"

#include <chrono>
#include <mutex>

namespace mlir::air {

class Translator;

struct Translation {
  std::string entry;
  /// Options and passes, as on air-opt's command line.
  std::vector<std::string> flags;
  /// Where the function of --link-vertex is, if not beside the entry.
  Translator *vertexLibrary = nullptr;
  /// As --link-library.
  std::vector<Translator *> linkLibraries;

  /// These end it with std::errc::timed_out and std::errc::operation_canceled.
  std::optional<std::chrono::steady_clock::time_point> deadline;
  /// Asked now and then, on the calling thread.
  std::function<bool()> isCancelled;

  /// What the artifact's report holds; the filter is `ReportOptions::all`.
  bool countsStatistics = false;
  std::string remarksFilter;
};

/// One input in memory, which any number of threads may compile from at once.
class Translator {
public:
  /// The bytes must outlive it. `helper` is empty, or the path of air-opt.
  static llvm::Expected<std::unique_ptr<Translator>>
  open(llvm::StringRef bytes, llvm::StringRef helper = "");
  ~Translator();

  llvm::ArrayRef<Entry> getEntries() const;
  llvm::ArrayRef<std::string> getWarnings() const {
    return library ? library->getWarnings() : llvm::ArrayRef<std::string>();
  }
  llvm::Expected<Artifact> compile(const Translation &translation);
  /// 64 hexadecimal digits that follow from the version, the inputs, the entry
  /// and the flags.
  llvm::Expected<std::string> getCacheKey(const Translation &translation);

  /// For those who call the compiler themselves. With a helper, the source is
  /// bitcode that the helper has read, verified and written afresh.
  llvm::Expected<Source> select(llvm::StringRef entry);
  llvm::Expected<Request> getRequest(const Translation &translation);

  /// What `air-opt --helper` does.
  [[noreturn]] static void serveAsHelper();

private:
  struct Excerpt;
  struct Slot;
  struct Task;

  Translator();
  std::unique_ptr<Slot> takeSlot();
  void putSlot(std::unique_ptr<Slot> slot);
  llvm::Expected<Artifact> compileHere(const Translation &translation);
  void keepUntilDone(std::shared_ptr<Task> task);

  llvm::Expected<std::vector<std::string>>
  askHelper(llvm::ArrayRef<llvm::StringRef> request, const Translation &limits);
  llvm::Error listInHelper();
  llvm::Expected<Excerpt> extract(llvm::StringRef entry) const;
  llvm::Expected<Source> selectInHelper(llvm::StringRef entry);
  static llvm::Expected<std::string>
  answer(llvm::ArrayRef<std::string> request);
  llvm::Expected<Artifact> compileInHelper(const Translation &translation);
  llvm::Expected<std::string>
  compileForHost(llvm::ArrayRef<std::string> request);

  bool holdsAir() const { return library || !listed.empty(); }
  /// Those that linking searches, in order.
  llvm::Expected<std::vector<Translator *>>
  listLinked(const Translation &translation);
  llvm::Expected<Definition> findDefinition(llvm::StringRef name);
  /// For a helper, which opens the fields again. They must outlive the result.
  /// Of a bundle, `part` may choose one library.
  std::string packDefinitions(const Library *part) const;
  static llvm::Expected<std::unique_ptr<Translator>>
  openDefinitions(llvm::ArrayRef<std::string> fields);

  llvm::StringRef getDigest();

  llvm::StringRef bytes;
  std::once_flag digested;
  std::string digest;
  std::string helper;
  std::optional<Library> library;
  /// Of a module that only the helper has read: its entries and their stages.
  std::vector<Entry> listed;
  std::set<std::string> stages;

  std::mutex lock;
  /// What `select` has had from the helper, by entry.
  std::map<std::string, std::unique_ptr<Excerpt>> rewritten;
  /// The same for `findDefinition`, with null for what is not there.
  std::map<std::string, std::unique_ptr<Excerpt>> defined;
  std::vector<std::unique_ptr<Slot>> idleSlots;
  std::vector<std::shared_ptr<Task>> abandoned;
};

/// Runs `body` on a stack that is large enough for the compiler, and waits.
llvm::Error runOnLargeStack(llvm::function_ref<llvm::Error()> body);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSLATOR_H
