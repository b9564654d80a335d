/* What a compiled shader asks of its host. The fields are the keys of the
 * reflection file, which docs/host-interface.md explains.
 *
 * No string is null. Lists hold pointers, so that every struct can grow at its
 * end, and enumerations grow there too. */
#ifndef AIR_C_AIRREFLECTION_H
#define AIR_C_AIRREFLECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A number that does not apply. */
#define AIR_NONE UINT32_MAX

/* Buffers that Metal has no slot for; see docs/stages.md. */
enum {
  AIR_SLOT_IMAGEBLOCK = 32,
  AIR_SLOT_FACTORS = 33,
  AIR_SLOT_CONTROL_POINT_INDICES = 34,
  AIR_SLOT_CANDIDATES = 35
};

typedef enum AirStage {
  AIR_STAGE_OTHER,
  AIR_STAGE_KERNEL,
  AIR_STAGE_VERTEX,
  AIR_STAGE_FRAGMENT,
  AIR_STAGE_OBJECT,
  AIR_STAGE_MESH,
  AIR_STAGE_TESSELLATION_CONTROL,
  AIR_STAGE_TESSELLATION_EVALUATION
} AirStage;

typedef enum AirResourceKind {
  AIR_RESOURCE_OTHER,
  AIR_RESOURCE_BUFFER,
  AIR_RESOURCE_THREADGROUP_BUFFER,
  AIR_RESOURCE_TEXTURE,
  AIR_RESOURCE_SAMPLER,
  AIR_RESOURCE_COLOR_INPUT,
  AIR_RESOURCE_BUFFER_TABLE,
  AIR_RESOURCE_ADDRESS_RANGES,
  AIR_RESOURCE_CONSTANT_DATA
} AirResourceKind;

typedef enum AirAccess {
  AIR_ACCESS_NONE,
  AIR_ACCESS_SAMPLE,
  AIR_ACCESS_READ,
  AIR_ACCESS_WRITE,
  AIR_ACCESS_READ_WRITE
} AirAccess;

typedef enum AirShape {
  AIR_SHAPE_NONE,
  AIR_SHAPE_1D,
  AIR_SHAPE_1D_ARRAY,
  AIR_SHAPE_2D,
  AIR_SHAPE_2D_ARRAY,
  AIR_SHAPE_2D_MS,
  AIR_SHAPE_2D_MS_ARRAY,
  AIR_SHAPE_3D,
  AIR_SHAPE_CUBE,
  AIR_SHAPE_CUBE_ARRAY,
  AIR_SHAPE_BUFFER
} AirShape;

typedef enum AirComponentType {
  AIR_COMPONENT_NONE,
  AIR_COMPONENT_FLOAT,
  AIR_COMPONENT_INT,
  AIR_COMPONENT_UINT
} AirComponentType;

typedef enum AirPortKind {
  AIR_PORT_OTHER,
  AIR_PORT_ATTRIBUTE,
  AIR_PORT_VARYING,
  AIR_PORT_COLOR,
  AIR_PORT_BUILTIN,
  AIR_PORT_PATCH_VALUE
} AirPortKind;

/* Of a struct, or of the push constants. */
typedef struct AirMember {
  const char *name, *typeName;
  uint64_t offset, size;
  /* `count` is AIR_NONE unless it is an array; `id` unless it has one. */
  uint32_t count, id;
  /* In an argument buffer: a buffer, a texture or a sampler. */
  AirResourceKind kind;
  const struct AirMember *const *members;
  size_t memberCount;
} AirMember;

/* The fields of VkSamplerCreateInfo, with Vulkan's numbers. */
typedef struct AirSamplerState {
  uint32_t magFilter, minFilter, mipmapMode;
  uint32_t addressModeU, addressModeV, addressModeW;
  float mipLodBias, maxAnisotropy, minLod, maxLod;
  bool compareEnable;
  uint32_t compareOp, borderColor, reductionMode;
} AirSamplerState;

typedef struct AirResource {
  AirResourceKind kind;
  /* `gate` is empty if Metal always has the resource. */
  const char *name, *typeName, *gate;
  uint32_t slot;
  bool used, read, written;
  AirAccess access;

  /* A VkDescriptorType, or AIR_NONE if it needs no descriptor. */
  uint32_t descriptor;
  /* `count` is 1 unless it is an array, and 0 for a heap. */
  uint32_t set, binding, count;
  /* Where an array was split into bindings, each is a resource, and this says
   * which element. */
  uint32_t element;

  /* Buffers. A size that is not known is 0, but `reachableBytes` UINT64_MAX. */
  bool isConstant;
  uint64_t size, typeSize, typeAlign, reachableBytes;
  uint32_t tableIndex;
  const AirMember *const *members;
  size_t memberCount;
  /* Threadgroup buffers. */
  uint32_t specId, elementSize;
  /* The `size` bytes of constant data, or null. */
  const void *data;

  /* Textures. */
  AirShape shape;
  AirComponentType texel;
  const char *format;
  bool depth;
  uint32_t levels;

  /* Samplers. `state` is null unless it is constexpr. */
  bool pixelCoordinates, compares, integerBorder;
  const AirSamplerState *state;

  /* Textures and samplers in an argument buffer. */
  uint32_t embeddedBuffer, embeddedOffset, embeddedId;
  bool heap;
} AirResource;

typedef struct AirFunctionConstant {
  const char *name, *typeName;
  uint32_t index;
  bool required;
  /* One for each component, which takes `specSize` bytes. */
  const uint32_t *specIds;
  size_t specIdCount;
  uint32_t specSize, definedSpecId;
} AirFunctionConstant;

typedef struct AirPort {
  AirPortKind kind;
  const char *name, *typeName, *builtin, *key, *interpolation;
  uint32_t location, index;
  AirComponentType componentType;
  uint32_t components;
  bool used;
  bool perPrimitive, perPoint;
} AirPort;

typedef struct AirReflection {
  const char *name, *entryPoint;
  AirStage stage;
  const char *const *capabilities, *const *extensions, *const *features;
  size_t capabilityCount, extensionCount, featureCount;
  const AirResource *const *resources;
  size_t resourceCount;
  const AirFunctionConstant *const *constants;
  size_t constantCount;
  const AirMember *const *pushConstants;
  size_t pushConstantCount;
  const AirPort *const *inputs, *const *outputs;
  size_t inputCount, outputCount;

  /* AIR_NONE where the size is fixed, and 0 where it is not. */
  uint32_t groupSizeSpecIds[3], fixedGroupSize[3];
  uint32_t maxThreads;
  uint32_t threadgroupStaticBytes, threadgroupBytesPerThread;
  /* 0 if any will do. */
  uint32_t subgroupSize;
  bool earlyFragmentTests;

  /* Of a mesh: 1, 2 or 3 corners to a primitive. Each is 0 in other stages. */
  uint32_t meshCorners, maxVertices, maxPrimitives, payloadSize;
  /* Of a patch: 3 or 4 corners. `controlPoints` is AIR_NONE unless known. */
  uint32_t patchCorners, controlPoints;
  /* In a table, n stands for the nth of these, counted from 1. */
  const char *const *intersectionFunctions;
  size_t intersectionFunctionCount;
} AirReflection;

#endif /* AIR_C_AIRREFLECTION_H */
