// One dispatch or draw: its data, its bindings and where it runs.
#ifndef AIRDIALECT_RUN_JOB_H
#define AIRDIALECT_RUN_JOB_H

#include "AirDialect/Options.h"
#include "AirDialect/Run/RenderState.h"
#include "AirDialect/Run/Scene.h"

#include <variant>

namespace mlir::air {

using Extent = std::array<unsigned, 3>;

/// What a shader can change, by the keys that docs/air-run.md describes.
struct Storage {
  std::map<std::string, Array> buffers;
  std::map<std::string, Texture> textures;
};

/// A byte in a buffer of the storage.
struct Place {
  std::string buffer;
  uint64_t offset = 0;
  bool operator==(const Place &) const = default;
};

/// A pointer or a handle in an argument buffer.
struct Embedding {
  enum class Kind { Buffer, Texture, Sampler, Structure };
  std::string owner;
  uint64_t offset = 0;
  Kind kind = Kind::Buffer;
  std::string target;
  uint64_t targetOffset = 0;
};

/// Where a vertex attribute or a kernel's stage_in attribute is fetched from.
struct AttributeLayout {
  /// Takes SLOT:FORMAT:OFFSET:STRIDE[:STEP].
  static llvm::Expected<AttributeLayout> parse(llvm::StringRef text);

  unsigned slot = 0, offset = 0, stride = 0;
  TexelFormat format;
  std::string step;
};

struct Drawing : RenderState {
  unsigned vertices = 0, instances = 1, baseVertex = 0, baseInstance = 0;
  std::optional<std::vector<uint32_t>> indices;
  Primitive primitive = Primitive::Triangle;
  std::map<unsigned, AttributeLayout> attributes;
  bool lacksFragment = false;
  /// Of tessellation factors.
  float factorScale = 1;
  unsigned factorStride = 0;
  Extent objectGroupSize = {1, 1, 1};
  SlotNumbers objectMemory;
};

/// Numbers with commas between them, or an image or a buffer.
using EffectArgument = std::variant<std::string, Array>;

/// What a SwiftUI effect or a Core Image kernel is applied to.
struct EffectInputs {
  bool empty() const { return images.empty() && arguments.empty() && !size; }

  /// For the images that are not among the arguments, in order.
  std::vector<Array> images;
  std::map<std::string, EffectArgument> arguments;
  std::optional<Extent> size;
};

struct Job {
  /// The texture that an effect's image is afterwards.
  static constexpr const char *imageKey = "image";

  static llvm::ArrayRef<OptionInfo> describe();
  /// Applies "flag" or "flag=value", as on air-run's command line without the
  /// dashes. `data`, if given, stands for the flag's DATA.
  llvm::Error set(llvm::StringRef setting, std::optional<Array> data = {});

  /// Whether the keys that the settings mention exist, and offsets lie inside.
  llvm::Error verify() const;
  /// The first byte of what is bound under a key.
  std::optional<Place> findBuffer(const std::string &key) const;

  bool onReference = false, check = false, validate = false;
  std::string adapter;
  unsigned repeats = 0, timeoutSeconds = 60;
  uint64_t maxSteps = 10'000'000;
  std::optional<double> tolerance;

  std::optional<Extent> threads, groups;
  Extent groupSize = {1, 1, 1};
  bool fixedSizes = false;
  SlotNumbers threadgroupMemory;
  NamedValues specializations;
  std::string pushConstants;
  Drawing drawing;
  EffectInputs effect;
  Scene scene;

  /// Where the relative paths of DATA start.
  std::string folder;
  Storage storage;
  std::map<std::string, std::string> aliases;
  std::map<std::string, uint64_t> offsets;
  std::map<std::string, Element> elements;
  std::map<std::string, Sampler> samplers;
  std::vector<Embedding> embeddings;
  /// Each file that data came from, by flag and key: "buffer=0".
  std::multimap<std::string, std::string> dataFiles;
};

} // namespace mlir::air

#endif // AIRDIALECT_RUN_JOB_H
