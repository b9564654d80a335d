// Runs jobs on Vulkan, on the CPU reference, or on both to compare them.
#ifndef AIRDIALECT_RUN_RUNNER_H
#define AIRDIALECT_RUN_RUNNER_H

#include "AirDialect/Compiler.h"
#include "AirDialect/Run/Job.h"

namespace mlir::air {

namespace vulkan {
class Adapter;
} // namespace vulkan

struct Shader {
  Source source;
  /// What Vulkan runs in place of the source.
  std::optional<Source> compiled;
  /// If not empty, the code is SPIR-V to run as it is, and this describes it.
  std::string reflection;
};

struct Program {
  /// The kernel or the fragment function.
  Shader main;
  std::optional<Shader> vertex;
  Request request;
};

enum class Status {
  Ok,
  Equal,
  Unwritten,
  Different,
  Undetermined,
  Fault,
  Refused,
  Error
};

llvm::StringRef getName(Status status);

struct RunResult {
  Status status = Status::Ok;
  std::string message, warnings, device;
  /// After the run; the device's, if both ran.
  Storage storage;
  std::vector<double> milliseconds;
  /// The driver is still at work on this job, which was given up.
  bool isDriverBusy = false;
};

/// Runs one job after another, on one thread at a time, and keeps the Vulkan
/// device between them.
class Runner {
public:
  Runner();
  ~Runner();

  RunResult run(const Program &program, const Job &job);

private:
  llvm::Error run(const Program &program, const Job &job, RunResult &result);
  llvm::Error openAdapter(const Job &job, RunResult &result);

  Compiler compiler;
  std::unique_ptr<vulkan::Adapter> adapter;
};

} // namespace mlir::air

#endif // AIRDIALECT_RUN_RUNNER_H
