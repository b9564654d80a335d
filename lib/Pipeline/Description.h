// A pipeline as Metal describes it.
#ifndef AIR_PIPELINE_DESCRIPTION_H
#define AIR_PIPELINE_DESCRIPTION_H

#include "Pipeline/Enumerations.h"

#include "llvm/Support/JSON.h"

#include <map>

namespace mlir::air::metal {

constexpr unsigned colorCount = 8;

struct Function {
  std::string name;
  /// What the description says of this stage alone, as air-opt's flags.
  std::vector<std::string> flags;
};

struct Attribute {
  const VertexFormat *format;
  unsigned offset, slot, stride, rate;
  const StepFunction *step;
};

struct ColorAttachment {
  struct Equation {
    const BlendFactor *source, *destination;
    const Enumerator *operation;
  };
  bool isAlphaOnly() const { return format->name == "A8Unorm"; }

  const Enumerator *format;
  bool blends;
  Equation rgb, alpha;
  /// In Vulkan's bits.
  uint32_t writeMask;
};

struct Description {
  static llvm::Expected<Description> read(const llvm::json::Value &json);

  /// A kernel, a tile function, or the functions of a draw.
  std::optional<Function> kernel, tile, vertex, object, mesh, fragment;
  /// As air-opt's flags, which only a post-tessellation function reads.
  std::vector<std::string> tessellation;
  /// Zero unless they are given.
  unsigned payloadBytes = 0, tileWidth = 0, tileHeight = 0;
  std::map<unsigned, Attribute> attributes;
  std::vector<ColorAttachment> colors;
  const Enumerator *depth = depthFormats, *stencil = depthFormats;
  unsigned samples = 1;
  bool alphaToCoverage = false, alphaToOne = false, rasterizes = true;
};

} // namespace mlir::air::metal

#endif // AIR_PIPELINE_DESCRIPTION_H
