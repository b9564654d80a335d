// What the reference and the Vulkan runner have in common.
#ifndef AIR_RUN_EXECUTION_H
#define AIR_RUN_EXECUTION_H

#include "AirDialect/Error.h"
#include "AirDialect/Run/Runner.h"

#include "llvm/Support/MathExtras.h"

namespace mlir::air {

/// An error with a status other than Status::Error.
struct StatusError : llvm::ErrorInfo<StatusError> {
  StatusError(Status status, std::string text)
      : status(status), text(std::move(text)) {}
  void log(llvm::raw_ostream &stream) const override { stream << text; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static inline char ID; // NOLINT(readability-identifier-naming)
  Status status;
  std::string text;
};

template <typename... Args>
llvm::Error makeRefusal(const char *format, Args &&...args) {
  return llvm::make_error<StatusError>(
      Status::Refused,
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

/// Sets the status and the message from the error, if there is one.
void report(llvm::Error error, RunResult &result);

/// The entry's module, linked as the compiler links it.
llvm::Expected<std::unique_ptr<llvm::Module>>
loadLinked(const Source &source, const Request &request,
           llvm::LLVMContext &context);

inline bool isMesh(const Shader &shader) {
  return shader.source.entry && shader.source.entry->stage == "mesh";
}

/// What one run leaves behind.
struct Execution {
  Storage storage;
  /// By buffer: its address in this run, and the shader's type for it.
  std::map<std::string, uint64_t> addresses;
  std::map<std::string, Element> declaredElements;
  std::string warnings;
  std::vector<double> milliseconds;

  // Only the reference knows these.
  /// By buffer and byte: the type of a float whose store began there, I8 for
  /// an integer, else U8.
  std::map<std::string, std::vector<Element>> storedFloats;
  /// By buffer and byte: a number for the instruction that last wrote it, or 0.
  std::map<std::string, std::vector<uint16_t>> writers;
  bool wrote = false, ranAtomics = false;
  /// The device may have counted more than --max-iterations.
  bool mayBeCut = false;
  /// The first data race, if races were looked for.
  std::string race;
  /// A value that a race left open was read, and may have gone anywhere.
  bool raceSpreads = false;
  /// By buffer and byte: whether two threads wrote it in no fixed order.
  std::map<std::string, std::vector<bool>> contested;
};

inline uint64_t getVolume(const Extent &size) {
  return llvm::SaturatingMultiply(uint64_t(size[0]) * size[1],
                                  uint64_t(size[2]));
}

struct Grid {
  static llvm::Expected<Grid> of(const Job &job);
  Extent threads, groups, groupSize;
};

struct RenderTargets {
  static constexpr unsigned maxColors = RenderState::maxColors;
  static llvm::Expected<RenderTargets> of(const Job &job);
  static std::string getColorKey(unsigned index) {
    return "color" + std::to_string(index);
  }
  static bool isTarget(llvm::StringRef key);
  /// The pixels in a row of an imageblock, which are whole tiles.
  unsigned getImageblockWidth(const Size3 &tile) const {
    return llvm::alignTo(size[0], tile ? (*tile)[0] : 1);
  }
  Extent size;
  unsigned samples;
  /// The job's, or else the whole of the targets.
  Viewport viewport;
  Scissor scissor;
};

/// The key of a buffer that Metal has no slot for; empty for another slot.
llvm::StringRef getReservedKey(unsigned slot);
/// Of the job's targets, or else what the options say.
unsigned countSamples(const Job &job, const Options &options);
/// Fails unless the buffer "imageblock" holds that many structs.
llvm::Error checkImageblock(const Job &job, uint64_t count,
                            uint64_t structBytes);

inline bool holds(Compare compare, double a, double b) {
  // The enumerators' bits mean less, equal and greater.
  return int(compare) >> (a < b ? 0 : a == b ? 1 : 2) & 1;
}

/// Puts the job's own bytes back where `value` was embedded and still is.
void restoreEmbedded(const Job &job, const Embedding &embedding, uint64_t value,
                     Storage &storage);

/// The value that a function constant is given, unless that is "undefined".
std::optional<std::string> findConstant(const NamedValues &values,
                                        llvm::StringRef name, unsigned index);

} // namespace mlir::air

#endif // AIR_RUN_EXECUTION_H
