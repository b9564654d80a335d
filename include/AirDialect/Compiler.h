// The one compile function behind the tools and the APIs.
#ifndef AIRDIALECT_COMPILER_H
#define AIRDIALECT_COMPILER_H

#include "AirDialect/Library.h"
#include "AirDialect/Options.h"
#include "AirDialect/Report.h"

#include <functional>

struct AirReflection;

namespace mlir {
class DialectRegistry;
class MLIRContext;
class PassManager;
class TimingScope;
} // namespace mlir

namespace mlir::air {

enum class OutputKind { MLIR, SPIRV, MSL, AIR, LLVM, WGSL };

struct OutputFormat {
  /// For `--emit`, and for files.
  llvm::StringLiteral name, extension, help;
  /// Whether it is lowered, and so has reflection.
  bool isLowered;
};

/// In the order of `OutputKind`.
constexpr OutputFormat outputFormats[] = {
    {"mlir", ".mlir", "The IR after the passes named", false},
    {"spirv", ".spv", "A SPIR-V module (.spv)", true},
    {"msl", ".metal", "Metal source (.metal)", true},
    {"air", ".air", "The entry's bitcode, unchanged (.air)", false},
    {"llvm", ".ll", "The entry's LLVM text (.ll)", false},
    {"wgsl", ".wgsl", "WebGPU's shading language (.wgsl)", true}};

inline const OutputFormat &getFormat(OutputKind kind) {
  return outputFormats[int(kind)];
}

/// A file to compile: an entry of a library, or MLIR or SPIR-V.
struct Source {
  llvm::MemoryBufferRef buffer;
  const Library *library = nullptr;
  const Entry *entry = nullptr;
  /// Of MLIR or SPIR-V: the entry that the user named, if any.
  std::string entryName;
};

/// A pass or pipeline, as its flag gives it.
struct NamedPass {
  /// Empty for `--pass-pipeline`, whose text is then in `options`.
  std::string name, options;
};

struct Request {
  /// Applies a flag, with or without its dashes, that is an option, a pass or
  /// `--pass-pipeline`. Every tool and API reads its flags with this.
  llvm::Error apply(llvm::StringRef flag);
  static bool isPassFlag(llvm::StringRef name);
  /// Whether `--guard-bounds` is among the passes, or their options.
  bool guardsBounds() const;

  Options options;
  /// How many of the settings are the user's. Those that a runner then adds to
  /// describe its device get no warning where they do not apply.
  size_t userSettings = SIZE_MAX;
  OutputKind output = OutputKind::SPIRV;
  /// Whether MLIR output is bytecode.
  bool emitsBytecode = false;
  /// For output that is lowered, AIR that these leave goes through the default
  /// pipeline.
  std::vector<NamedPass> passes;
  /// The vertex function that a fragment function takes its locations from.
  std::optional<Source> linkedVertex;
  /// Where to look, after the entry's own library, for what it does not define.
  std::vector<DefinitionFinder> libraries;
  /// Called on each pass manager before it runs, to add instrumentation.
  std::function<llvm::Error(PassManager &)> instrument;
  TimingScope *timing = nullptr;
  ReportOptions report;
  /// Runs the pipeline that a crash reproducer records.
  bool runsReproducer = false;
  /// If false, diagnostics go to the handlers of `Compiler::getContext`.
  bool collectsDiagnostics = true;
  /// A vertex function and the fragment function that is linked to it meet no
  /// others, so their varyings are numbered from 0, and not for their library.
  bool isPair = false;
};

struct Artifact {
  /// SPIR-V words, MSL or MLIR text, or bitcode.
  std::string code;
  /// JSON; empty if the code is not lowered.
  std::string reflection;
  /// Warnings and remarks, one to a line.
  std::string diagnostics;
  /// The warnings again, without their file and entry.
  std::vector<std::string> warnings;
  Report report;
  /// The reflection as structs; null if another process has compiled the code.
  std::shared_ptr<const AirReflection> typedReflection;
};

/// A refusal. Its message is the diagnostics, one to a line.
class CompileError : public llvm::ErrorInfo<CompileError> {
public:
  CompileError(std::string reason, std::string diagnostics)
      : reason(std::move(reason)), diagnostics(std::move(diagnostics)) {}
  void log(llvm::raw_ostream &stream) const override { stream << diagnostics; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }
  static inline char ID; // NOLINT(readability-identifier-naming)

  /// The first error, without its file and entry.
  std::string reason;
  std::string diagnostics;
};

/// Registers the dialects that an input may have.
void registerDialects(DialectRegistry &registry);

/// Compiles one source after another, on one thread at a time.
class Compiler {
public:
  Compiler();
  ~Compiler();

  /// The error of a refusal holds its diagnostics.
  llvm::Expected<Artifact> compile(const Source &source,
                                   const Request &request);

  /// The context of the next compilation. It is replaced now and then, since it
  /// keeps every attribute that it has seen.
  MLIRContext &getContext();

private:
  std::unique_ptr<MLIRContext> context;
  size_t bytesThroughContext = 0;
};

} // namespace mlir::air

#endif // AIRDIALECT_COMPILER_H
