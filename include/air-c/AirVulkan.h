/* Takes compiled shaders to Vulkan pipelines, binds them and dispatches them;
 * see docs/embedding.md. The library links neither Vulkan nor the compiler.
 *
 * Every function may be called from many threads at once, except that an object
 * must not be in use, by the host or by the device, when it is destroyed. Set
 * `size` to each struct's, so that it can grow. Zero is each default. */
#ifndef AIR_C_AIRVULKAN_H
#define AIR_C_AIRVULKAN_H

#include "air-c/AirReflection.h"

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The modules of one pipeline, its layouts, its constexpr samplers, its
 * constant data, and the pipelines that were made of it. */
typedef struct AirVkProgram AirVkProgram;
/* The descriptor sets and the tables for one set of resources. */
typedef struct AirVkArguments AirVkArguments;

typedef enum AirVkStatus {
  AIR_VK_OK = 0,
  /* The call lacks something, or gives what the shader cannot take. */
  AIR_VK_INVALID = 1,
  /* The shader needs what the device lacks. */
  AIR_VK_UNSUPPORTED = 2,
  /* A call of Vulkan failed, or memory ran out. */
  AIR_VK_FAILED = 3
} AirVkStatus;

/* Why this thread's last call failed. It lasts until the next that fails. */
const char *airVkGetError(void);

typedef struct AirVkDevice {
  size_t size;
  PFN_vkGetInstanceProcAddr getInstanceProcAddr;
  /* Of Vulkan 1.1 or later. */
  VkInstance instance;
  VkPhysicalDevice physicalDevice;
  VkDevice device;
  /* The features and the extensions that the device was created with, by
   * Vulkan's names: "shaderInt64", "VK_EXT_shader_stencil_export". */
  const char *const *enabled;
  size_t enabledCount;
} AirVkDevice;

/* The value of a function constant: the bits of each component. */
typedef struct AirVkConstant {
  uint32_t index;
  uint64_t bits[4];
} AirVkConstant;

typedef struct AirVkShader {
  size_t size;
  const void *code;
  size_t byteCount;
  /* It must outlive the program. */
  const AirReflection *reflection;
  const AirVkConstant *constants;
  size_t constantCount;
} AirVkShader;

typedef struct AirVkProgramInfo {
  size_t size;
  const AirVkDevice *device;
  /* A kernel; or a vertex, mesh or evaluation stage, and a fragment function or
   * none. */
  const AirVkShader *shaders[2];
  /* How many textures, and samplers, each descriptor heap holds. */
  uint32_t heapTextures, heapSamplers;
  VkPipelineCache cache;
  /* The object function of a mesh, or the vertex and the control stage of a
   * patch. */
  const AirVkShader *before[2];
} AirVkProgramInfo;

/* On failure, `*program` is null. */
AirVkStatus airVkProgramCreate(const AirVkProgramInfo *info,
                               AirVkProgram **program);
void airVkProgramDestroy(AirVkProgram *program);

/* For a host that binds on its own. Past the last set, the layout is null. */
VkPipelineLayout airVkProgramGetLayout(const AirVkProgram *program);
VkDescriptorSetLayout airVkProgramGetSetLayout(const AirVkProgram *program,
                                               uint32_t set);

/* Adds the stages and the layout to `state`, and what patches and ordered
 * colour inputs need. The program owns the pipeline. */
AirVkStatus
airVkProgramCreateGraphicsPipeline(AirVkProgram *program,
                                   const VkGraphicsPipelineCreateInfo *state,
                                   VkPipeline *pipeline);

/* One thing that the host binds. Element i of an array is in Metal's slot
 * `resource->slot + i`; `level` is 0 unless the resource has `levels`. */
typedef struct AirVkRequest {
  const AirReflection *shader;
  const AirResource *resource;
  uint32_t element, level;
} AirVkRequest;

/* The host sets the fields that suit the resource. Buffers that have one
 * binding must lie in one VkBuffer. */
typedef struct AirVkBinding {
  /* The shader sees `length` bytes from `offset` on. The VkBuffer must reach
   * the next multiple of 16 past them. */
  VkBuffer buffer;
  VkDeviceSize offset, length;
  /* Of the byte at `offset`, if the shader has "bufferDeviceAddress". */
  VkDeviceAddress address;
  /* Under --guest-addresses: what the guest knows that byte by. */
  uint64_t guestAddress;

  VkImageView view;
  /* VK_IMAGE_LAYOUT_GENERAL unless it is changed. */
  VkImageLayout layout;
  VkBufferView texelView;
  /* The texture's format has no alpha. */
  bool lacksAlpha;
  VkSampler sampler;
  /* Under --late-samplers: Metal's sampler takes pixel coordinates. */
  bool takesPixels;
} AirVkBinding;

typedef struct AirVkAddressRange {
  uint64_t address, length;
  /* Under --guest-addresses, `address` is the guest's and this the device's. */
  VkDeviceAddress deviceAddress;
} AirVkAddressRange;

typedef struct AirVkArgumentsInfo {
  size_t size;
  /* Called before airVkArgumentsCreate returns. It is not asked for constexpr
   * samplers, constant data or the tables. */
  void (*bind)(void *user, const AirVkRequest *request, AirVkBinding *binding);
  void *user;
  /* What pointers in argument buffers may reach under --guard-bounds. */
  const AirVkAddressRange *ranges;
  size_t rangeCount;
  /* Of SPIR-V that did not come from AIR. */
  const void *pushConstants;
  size_t pushConstantBytes;
  /* The pixels in a row of a fragment function's imageblock. */
  uint32_t imageblockWidth;
  /* Of tessellation factors: the bytes from one instance's to the next, and
   * what --scale-factors multiplies them by, or null for 1. */
  uint32_t factorStride;
  const float *factorScale;
} AirVkArgumentsInfo;

/* The program must outlive them. On failure, `*arguments` is null. */
AirVkStatus airVkArgumentsCreate(AirVkProgram *program,
                                 const AirVkArgumentsInfo *info,
                                 AirVkArguments **arguments);
void airVkArgumentsDestroy(AirVkArguments *arguments);

/* Records what a draw needs beside its pipeline: the sets and the push
 * constants. The counts are those of the render pass, 1 or more. */
AirVkStatus airVkCmdBindForDraw(VkCommandBuffer commands,
                                const AirVkArguments *arguments,
                                uint32_t sampleCount, uint32_t viewCount);

typedef struct AirVkThreadgroupBuffer {
  uint32_t slot, length;
} AirVkThreadgroupBuffer;

typedef struct AirVkDispatch {
  size_t size;
  uint32_t threads[3], groupSize[3];
  const AirVkThreadgroupBuffer *threadgroupBuffers;
  size_t threadgroupBufferCount;
} AirVkDispatch;

/* Builds the pipelines of a dispatch ahead of time, one for each size of group.
 * The program keeps them. */
AirVkStatus airVkProgramPrepareDispatch(AirVkProgram *program,
                                        const AirVkDispatch *dispatch);
/* Records Metal's dispatchThreads, and builds the pipelines that it lacks. On
 * failure it has recorded nothing. */
AirVkStatus airVkCmdDispatchThreads(VkCommandBuffer commands,
                                    const AirVkArguments *arguments,
                                    const AirVkDispatch *dispatch);

/* The graphics pipeline of a mesh function, for one size of its groups and of
 * the object function's. `threads` are not read, and `object` is null without
 * an object function. */
AirVkStatus
airVkProgramCreateMeshPipeline(AirVkProgram *program,
                               const VkGraphicsPipelineCreateInfo *state,
                               const AirVkDispatch *object,
                               const AirVkDispatch *mesh, VkPipeline *pipeline);

#ifdef __cplusplus
}
#endif

#endif /* AIR_C_AIRVULKAN_H */
