// A descriptor becomes a description, so that both are checked in one place.
#include "air-c/AirPipeline.h"
#include "AirDialect/Pipeline.h"
#include "CAPI/Objects.h"

#include <deque>

using namespace llvm;
using namespace mlir::air;
using namespace capi;

struct AirPipeline {
  CompiledPipeline compiled;
  std::deque<AirResult> stages;
  std::string diagnostics;
};

static std::string toText(const char *text) {
  return json::isUTF8(orEmpty(text)) ? orEmpty(text).str()
                                     : json::fixUTF8(text);
}

static json::Array listBits(ArrayRef<uint64_t> words) {
  json::Array bits;
  for (unsigned bit = 0; bit < 64 * words.size(); ++bit)
    if (words[bit / 64] >> bit % 64 & 1)
      bits.push_back(bit);
  return bits;
}

static json::Value describe(const AirFunctionDescriptor &function) {
  json::Object constants;
  for (size_t index = 0; function.constants && index < function.constantCount;
       ++index)
    constants[toText(function.constants[index].key)] =
        toText(function.constants[index].value);
  return json::Object{{"name", toText(function.name)},
                      {"constant_values", std::move(constants)},
                      {"nil_buffers", listBits(uint64_t(function.nilBuffers))},
                      {"nil_textures", listBits(function.nilTextures)},
                      {"late_samplers", function.lateSamplers}};
}

static json::Value describe(const AirColorAttachmentDescriptor &color) {
  return json::Object{
      {"pixel_format", color.pixelFormat},
      {"write_mask", color.writeMask},
      {"blending_enabled", color.blendingEnabled},
      {"source_rgb_blend_factor", color.sourceRGBBlendFactor},
      {"destination_rgb_blend_factor", color.destinationRGBBlendFactor},
      {"rgb_blend_operation", color.rgbBlendOperation},
      {"source_alpha_blend_factor", color.sourceAlphaBlendFactor},
      {"destination_alpha_blend_factor", color.destinationAlphaBlendFactor},
      {"alpha_blend_operation", color.alphaBlendOperation}};
}

static json::Value describeInputs(const AirPipelineDescriptor &pipeline) {
  json::Array attributes, layouts;
  for (const AirAttributeDescriptor &attribute : pipeline.attributes)
    attributes.push_back(json::Object{{"format", attribute.format},
                                      {"offset", attribute.offset},
                                      {"buffer_index", attribute.bufferIndex}});
  for (const AirBufferLayoutDescriptor &layout : pipeline.layouts)
    layouts.push_back(json::Object{{"stride", layout.stride},
                                   {"step_function", layout.stepFunction},
                                   {"step_rate", layout.stepRate}});
  return json::Object{{"attributes", std::move(attributes)},
                      {"layouts", std::move(layouts)}};
}

static json::Value describe(const AirPipelineDescriptor &pipeline) {
  json::Object object;
  for (auto [key, function] :
       {std::pair{"vertex_function", &pipeline.vertexFunction},
        {"fragment_function", &pipeline.fragmentFunction},
        {"object_function", &pipeline.objectFunction},
        {"mesh_function", &pipeline.meshFunction},
        {"tile_function", &pipeline.tileFunction},
        {"compute_function", &pipeline.computeFunction}})
    if (function->name)
      object[key] = describe(*function);
  if (pipeline.computeFunction.name) {
    object["stage_input_descriptor"] = describeInputs(pipeline);
    return object;
  }
  ArrayRef colors(pipeline.colorAttachments);
  while (!colors.empty() && !colors.back().pixelFormat)
    colors = colors.drop_back();
  object["color_attachments"] = json::Array(
      map_range(colors, [](const auto &color) { return describe(color); }));
  object["raster_sample_count"] = std::max(pipeline.rasterSampleCount, 1u);
  // Where one does not belong, it is an error unless it is zero.
  for (auto [key, number] :
       {std::pair{"tile_width", pipeline.tileWidth},
        {"tile_height", pipeline.tileHeight},
        {"payload_memory_length", pipeline.payloadMemoryLength},
        {"tessellation_partition_mode", pipeline.tessellationPartitionMode},
        {"tessellation_output_winding_order",
         pipeline.tessellationOutputWindingOrder},
        {"tessellation_factor_step_function",
         pipeline.tessellationFactorStepFunction},
        {"tessellation_control_point_index_type",
         pipeline.tessellationControlPointIndexType},
        {"max_tessellation_factor", pipeline.maxTessellationFactor},
        {"patch_control_points", pipeline.patchControlPoints}})
    if (number)
      object[key] = number;
  if (pipeline.tessellationFactorScaleEnabled)
    object["tessellation_factor_scale_enabled"] = true;
  if (pipeline.tileFunction.name)
    return object;
  if (!pipeline.meshFunction.name)
    object["vertex_descriptor"] = describeInputs(pipeline);
  object["depth_attachment_pixel_format"] = pipeline.depthAttachmentPixelFormat;
  object["stencil_attachment_pixel_format"] =
      pipeline.stencilAttachmentPixelFormat;
  object["alpha_to_coverage_enabled"] = pipeline.alphaToCoverageEnabled;
  object["alpha_to_one_enabled"] = pipeline.alphaToOneEnabled;
  object["rasterization_enabled"] = !pipeline.rasterizationDisabled;
  return object;
}

static AirStatus compileWith(
    AirLibrary *library, const AirCompileInfo *info, AirPipeline **out,
    function_ref<Expected<CompiledPipeline>(const Translation &)> compile) try {
  if (!out)
    return AIR_FAILED;
  *out = nullptr;
  auto pipeline = std::make_unique<AirPipeline>();
  CompiledPipeline &compiled = pipeline->compiled;
  AirResult *outcome = nullptr;
  AirStatus status = report(&outcome, [&]() -> Expected<Artifact> {
    Expected<Translation> common = getTranslation(library, info);
    if (Error error =
            common ? compile(*common).moveInto(compiled) : common.takeError())
      return error;
    return Artifact();
  });
  pipeline->diagnostics = airResultGetDiagnostics(outcome);
  airResultDestroy(outcome);
  for (CompiledPipeline::Stage &stage : compiled.stages) {
    pipeline->diagnostics += stage.artifact.diagnostics;
    pipeline->stages.emplace_back().artifact = std::move(stage.artifact);
  }
  AirPipelineState &state = compiled.state;
  state.bindings = compiled.bindings.data();
  state.bindingCount = compiled.bindings.size();
  state.attributes = compiled.attributes.data();
  state.attributeCount = compiled.attributes.size();
  state.attachments = compiled.attachments.data();
  state.attachmentCount = compiled.attachments.size();
  state.features = compiled.features.data();
  state.featureCount = compiled.features.size();
  *out = pipeline.release();
  return status;
} catch (const std::exception &) {
  return AIR_FAILED;
}

AirStatus airCompilePipeline(AirLibrary *library,
                             const AirPipelineDescriptor *descriptor,
                             const AirCompileInfo *info,
                             AirPipeline **pipeline) {
  return compileWith(library, info, pipeline, [&](const Translation &common) {
    return compilePipeline(describe(readInfo(descriptor)), *library->translator,
                           common);
  });
}

AirStatus airCompilePipelineJSON(AirLibrary *library, const char *json,
                                 size_t byteCount, const AirCompileInfo *info,
                                 AirPipeline **pipeline) {
  return compileWith(library, info, pipeline, [&](const Translation &common) {
    return compilePipelineText({json, json ? byteCount : 0},
                               *library->translator, common);
  });
}

const AirResult *airPipelineGetStage(const AirPipeline *pipeline,
                                     size_t index) {
  return pipeline && index < pipeline->stages.size() ? &pipeline->stages[index]
                                                     : nullptr;
}

const AirPipelineState *airPipelineGetState(const AirPipeline *pipeline) {
  return pipeline && pipeline->compiled.state.rasterizationSamples
             ? &pipeline->compiled.state
             : nullptr;
}

const char *airPipelineGetDiagnostics(const AirPipeline *pipeline) {
  return pipeline ? pipeline->diagnostics.c_str() : "";
}

void airPipelineDestroy(AirPipeline *pipeline) { delete pipeline; }
