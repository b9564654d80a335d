// A compiled pipeline's state as JSON, with Vulkan's names for its values.
#include "AirDialect/Pipeline.h"
#include "Pipeline/Enumerations.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace mlir::air {

constexpr int formatVersion = 1;

template <typename Row, size_t Size>
static StringRef getName(const Row (&rows)[Size], uint32_t vulkan) {
  return std::ranges::find(rows, vulkan, &Row::vulkan)->vulkanName;
}

static json::Value describe(const AirVertexBinding &binding) {
  return json::Object{{"binding", binding.binding},
                      {"stride", binding.stride},
                      {"inputRate", binding.inputRate
                                        ? "VK_VERTEX_INPUT_RATE_INSTANCE"
                                        : "VK_VERTEX_INPUT_RATE_VERTEX"},
                      {"divisor", binding.divisor},
                      {"slot", binding.slot}};
}

static json::Value describe(const AirVertexAttribute &attribute) {
  return json::Object{
      {"location", attribute.location},
      {"binding", attribute.binding},
      {"format", getName(metal::vertexFormats, attribute.format)},
      {"offset", attribute.offset}};
}

static json::Value describe(const AirAttachment &attachment) {
  using metal::blendFactors, metal::blendOperations;
  const AirBlendState &blend = attachment.blend;
  return json::Object{
      {"format", getName(metal::colorFormats, attachment.format)},
      {"alphaInRed", bool(attachment.alphaInRed)},
      {"blendEnable", bool(blend.blendEnable)},
      {"srcColorBlendFactor", getName(blendFactors, blend.srcColorBlendFactor)},
      {"dstColorBlendFactor", getName(blendFactors, blend.dstColorBlendFactor)},
      {"colorBlendOp", getName(blendOperations, blend.colorBlendOp)},
      {"srcAlphaBlendFactor", getName(blendFactors, blend.srcAlphaBlendFactor)},
      {"dstAlphaBlendFactor", getName(blendFactors, blend.dstAlphaBlendFactor)},
      {"alphaBlendOp", getName(blendOperations, blend.alphaBlendOp)},
      {"colorWriteMask", blend.colorWriteMask}};
}

std::string CompiledPipeline::toJSON() const {
  auto describeAll = [](const auto &items) {
    return json::Array(
        map_range(items, [](const auto &item) { return describe(item); }));
  };
  json::Object object{
      {"version", formatVersion},
      {"stages", json::Array(map_range(stages, std::mem_fn(&Stage::name)))}};
  if (stages[0].name != "kernel") {
    object["bindings"] = describeAll(bindings);
    object["attributes"] = describeAll(attributes);
    object["attachments"] = describeAll(attachments);
    object["features"] = json::Array(features);
    object["depthFormat"] = getName(metal::depthFormats, state.depthFormat);
    object["stencilFormat"] = getName(metal::depthFormats, state.stencilFormat);
    object["rasterizationSamples"] = state.rasterizationSamples;
    object["alphaToCoverageEnable"] = bool(state.alphaToCoverageEnable);
    object["alphaToOneEnable"] = bool(state.alphaToOneEnable);
    object["rasterizerDiscardEnable"] = bool(state.rasterizerDiscardEnable);
  }
  return formatv("{0:2}\n", json::Value(std::move(object)));
}

} // namespace mlir::air
