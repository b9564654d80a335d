// One command line of air-run: its flags, its files and its output.
#ifndef AIR_RUN_COMMAND_H
#define AIR_RUN_COMMAND_H

#include "AirDialect/CommandLine.h"
#include "AirDialect/Run/Runner.h"
#include "Save.h"

#include "llvm/Support/Chrono.h"

#include <deque>

namespace mlir::air {

struct JobReport {
  RunResult result;
  std::string printed;
};

class Command {
public:
  Command();

  /// Replaces what an earlier call parsed.
  llvm::Error parse(llvm::ArrayRef<const char *> arguments);
  JobReport run();

private:
  using Text = llvm::cl::opt<std::string>;
  using List = llvm::cl::list<std::string>;

  llvm::Error run(JobReport &report);
  llvm::Error runFrame(JobReport &report);
  llvm::Error checkFlagsBesideFrame() const;
  llvm::Error loadPass(llvm::ArrayRef<std::string> line, FramePass &pass,
                       std::vector<std::string> &read);
  llvm::Error loadJob(Job &job) const;
  /// The files that the flags name, other than those of DATA.
  std::vector<std::string> listInputs() const;
  llvm::Expected<const InputFile &> open(const std::string &path);
  llvm::Expected<Source> select(const std::string &path, llvm::StringRef name);
  llvm::Error loadShader(const std::string &path, llvm::StringRef name,
                         const std::string &reflectionPath, Shader &shader);
  llvm::Expected<std::vector<Save>>
  planSaves(const Job &job, std::vector<std::string> read) const;
  llvm::Error loadProgram(bool lacksFragment, Program &program);
  llvm::Error writeOutput(const Job &job, llvm::ArrayRef<Save> planned,
                          JobReport &report);

  llvm::cl::OptionCategory category{"Air-run options"};
  CompileFlags compileFlags;
  std::deque<List> jobFlags;
  List inputs;
  Text entry, reflection, compiled, vertex, mesh, object, vertexLibrary,
      vertexReflection;
  List linkLibraries, prints, saves, textureSaves;
  Text imageSave, differenceSave, frame;
  /// What was last parsed.
  std::vector<std::string> words;

  Runner runner;
  /// Kept from job to job, as long as they name it and it has not changed.
  struct OpenFile {
    std::unique_ptr<InputFile> file;
    llvm::sys::TimePoint<> modified;
    bool isInUse = false;
  };
  std::map<std::string, OpenFile> files;

public:
  Text batch;
  llvm::cl::opt<bool> json;
};

} // namespace mlir::air

#endif // AIR_RUN_COMMAND_H
