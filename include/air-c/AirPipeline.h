/* Compiles all stages of a Metal pipeline in one call; see docs/pipelines.md.
 * Enumerations have Metal's values, and zero is each default unless a comment
 * gives Metal's. */
#ifndef AIR_C_AIRPIPELINE_H
#define AIR_C_AIRPIPELINE_H

#include "air-c/AirOpt.h"
#include "air-c/AirPipelineState.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct AirPipeline AirPipeline;

typedef struct AirConstantValue {
  /* Its name or index, and its value, as in --constant. */
  const char *key, *value;
} AirConstantValue;

typedef struct AirFunctionDescriptor {
  /* Null if the pipeline has no such stage. */
  const char *name;
  const AirConstantValue *constants;
  size_t constantCount;
  /* Bit n says that slot n is nil. */
  uint32_t nilBuffers;
  uint64_t nilTextures[2];
  bool lateSamplers;
} AirFunctionDescriptor;

typedef struct AirAttributeDescriptor {
  uint32_t format, offset, bufferIndex;
} AirAttributeDescriptor;

/* Metal's defaults are a stepFunction and a stepRate of 1. */
typedef struct AirBufferLayoutDescriptor {
  uint32_t stride, stepFunction, stepRate;
} AirBufferLayoutDescriptor;

typedef struct AirColorAttachmentDescriptor {
  uint32_t pixelFormat;
  /* Metal's default is 15. */
  uint32_t writeMask;
  bool blendingEnabled;
  uint32_t sourceRGBBlendFactor, destinationRGBBlendFactor, rgbBlendOperation;
  uint32_t sourceAlphaBlendFactor, destinationAlphaBlendFactor,
      alphaBlendOperation;
} AirColorAttachmentDescriptor;

typedef struct AirPipelineDescriptor {
  size_t size;
  AirFunctionDescriptor vertexFunction, fragmentFunction, computeFunction;
  /* The vertex descriptor, or a kernel's stage input descriptor. */
  AirAttributeDescriptor attributes[31];
  AirBufferLayoutDescriptor layouts[31];
  AirColorAttachmentDescriptor colorAttachments[8];
  uint32_t depthAttachmentPixelFormat, stencilAttachmentPixelFormat;
  uint32_t rasterSampleCount;
  bool alphaToCoverageEnabled, alphaToOneEnabled, rasterizationDisabled;

  AirFunctionDescriptor objectFunction, meshFunction, tileFunction;
  uint32_t payloadMemoryLength, tileWidth, tileHeight;
  uint32_t tessellationPartitionMode, tessellationOutputWindingOrder,
      tessellationFactorStepFunction, tessellationControlPointIndexType;
  /* Zero stands for Metal's 16, and for the function's own number. */
  uint32_t maxTessellationFactor, patchControlPoints;
  bool tessellationFactorScaleEnabled;
} AirPipelineDescriptor;

/* `info`, which may be null, has the options of all stages, and no entry.
 * `*pipeline` is set whatever the status; to null only if memory ran out. */
AirStatus airCompilePipeline(AirLibrary *library,
                             const AirPipelineDescriptor *descriptor,
                             const AirCompileInfo *info,
                             AirPipeline **pipeline);
AirStatus airCompilePipelineJSON(AirLibrary *library, const char *json,
                                 size_t byteCount, const AirCompileInfo *info,
                                 AirPipeline **pipeline);

/* These last as long as the pipeline. */

/* In the order in which they run. Null past the last. */
const AirResult *airPipelineGetStage(const AirPipeline *pipeline, size_t index);
/* Null for a kernel, and after a failure. */
const AirPipelineState *airPipelineGetState(const AirPipeline *pipeline);
/* Of all stages. */
const char *airPipelineGetDiagnostics(const AirPipeline *pipeline);
void airPipelineDestroy(AirPipeline *pipeline);

#ifdef __cplusplus
}
#endif

#endif /* AIR_C_AIRPIPELINE_H */
