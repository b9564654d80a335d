// Runs jobs on Vulkan, on the CPU reference, or on both to compare them.
#ifndef AIRDIALECT_RUN_RUNNER_H
#define AIRDIALECT_RUN_RUNNER_H

#include "AirDialect/Compiler.h"
#include "AirDialect/Run/Job.h"

namespace mlir::air {

namespace vulkan {
class Adapter;
struct Residents;
} // namespace vulkan

struct Shader {
  Source source;
  /// What Vulkan runs in place of the source.
  std::optional<Source> compiled;
  /// If not empty, the code is SPIR-V to run as it is, and this describes it.
  std::string reflection;
};

struct Program {
  /// The kernel or the fragment function. A draw without one ignores it.
  Shader main;
  /// Or a post-tessellation or a mesh function.
  std::optional<Shader> vertex;
  Request request;
  /// What launches the mesh function.
  std::optional<Shader> object;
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
  /// Where the buffers lay on the device, if the shader uses addresses.
  std::map<std::string, uint64_t> addresses;
  std::vector<double> milliseconds;
  /// The driver is still at work on this job, which was given up.
  bool isDriverBusy = false;
  /// Of the first texture that a check found to differ: the reference's in
  /// grey, and the texels that differ in red.
  std::optional<Texture> difference;
};

/// One draw or dispatch of a frame. Its job reaches a shared buffer by an alias
/// of that name.
struct FramePass {
  std::string name;
  Program program;
  Job job;
  /// By the job's key: the shared texture that it is, and the one that a
  /// multisample target is resolved into.
  std::map<std::string, std::string> textures, resolves;
  /// By the job's key: what the texture is filled with first.
  std::map<std::string, Texel> clears;
};

struct Frame {
  /// What the passes share, by name.
  Storage storage;
  std::vector<FramePass> passes;
};

/// Runs one job after another, on one thread at a time, and keeps the Vulkan
/// device between them.
class Runner {
public:
  Runner();
  ~Runner();

  RunResult run(const Program &program, const Job &job);
  /// A check gives both sides the device's results of the passes before, so
  /// that no pass answers for another. The times are those of whole frames.
  RunResult run(const Frame &frame);

private:
  llvm::Error run(const Program &program, const Job &job, RunResult &result,
                  const std::shared_ptr<vulkan::Residents> &residents = {});
  /// The job's scene is in its buffers.
  llvm::Error runLoaded(const Program &program, const Job &job,
                        RunResult &result,
                        const std::shared_ptr<vulkan::Residents> &residents);
  llvm::Error run(const Frame &frame, RunResult &result);
  /// Adds what the pass needs of a device to what the residents' must have.
  llvm::Error addNeeds(const FramePass &pass, vulkan::Residents &residents,
                       RunResult &result);
  llvm::Error openAdapter(const Job &job, RunResult &result);

  Compiler compiler;
  std::unique_ptr<vulkan::Adapter> adapter;
};

} // namespace mlir::air

#endif // AIRDIALECT_RUN_RUNNER_H
