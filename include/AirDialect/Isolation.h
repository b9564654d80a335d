// Keeps a damaged input from taking more than its own job down. LLVM's bitcode
// reader can crash on one, or ask for gigabytes.
#ifndef AIRDIALECT_ISOLATION_H
#define AIRDIALECT_ISOLATION_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace mlir::air {

/// For a tool, on the thread that does its work. From now on, a crash or a lack
/// of memory ends the process with one line and status 1, and LLVM's readers
/// get time and memory in proportion to their input.
void containFailures(llvm::StringRef toolName);

/// Another process, which answers one request at a time. It is started when it
/// is needed, and again after it has died.
class Worker {
public:
  using Service = std::function<std::string(llvm::StringRef request)>;

  /// Forks. The caller must have no other running thread.
  explicit Worker(Service service) : service(std::move(service)) {}
  /// Spawns a program that calls `serve(0, ...)`, with no environment.
  explicit Worker(std::vector<std::string> command)
      : command(std::move(command)) {}
  Worker(const Worker &) = delete;
  ~Worker() { stop(); }

  llvm::Error send(llvm::StringRef request);
  /// Whether `receive` would not have to wait for the work.
  bool isReady(int withinMilliseconds) const;
  /// The error of a worker that died says why.
  llvm::Expected<std::string> receive();
  /// Kills it, at once.
  void stop();

  /// The worker's side: answers requests until the other side is gone.
  [[noreturn]] static void serve(int socket, const Service &service);

  /// Runs `task(0)` to `task(count - 1)` in forked workers, and `collect` here
  /// as each ends.
  static llvm::Error
  runAll(size_t count, unsigned workers,
         llvm::function_ref<std::string(size_t)> task,
         llvm::function_ref<void(size_t, llvm::Expected<std::string>)> collect);

private:
  llvm::Error start();

  Service service;
  std::vector<std::string> command;
  int socket = -1, process = -1;
};

} // namespace mlir::air

#endif // AIRDIALECT_ISOLATION_H
