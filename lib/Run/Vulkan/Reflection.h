// What the runner and the C API read of a reflection file; see
// docs/host-interface.md.
#ifndef AIR_RUN_VULKAN_REFLECTION_H
#define AIR_RUN_VULKAN_REFLECTION_H

#include "Run/Vulkan/Api.h"
#include "air-c/AirReflection.h"

namespace mlir::air::vulkan {

/// Of a struct, or of the push constants.
struct Member {
  std::string name, typeName, kind;
  uint64_t offset = 0, size = 0;
  std::optional<unsigned> count, id;
  std::vector<Member> members;
};

struct Resource {
  struct Embedded {
    unsigned buffer = 0, offset = 0, id = 0;
  };

  std::string kind, name, typeName, texel, gate, access, addressSpace,
      shapeName, format;
  bool read = false, written = false;
  uint64_t typeSize = 0, typeAlign = 0, reachableBytes = UINT64_MAX;
  std::vector<Member> members;
  std::optional<unsigned> slot, tableIndex, specId, size;
  unsigned set = 0, binding = 0, count = 1, elementSize = 1;
  /// Of `count`, the descriptors that each texture takes.
  unsigned levels = 1;
  /// Of a sampler. A reflection that does not say leaves it as it is given.
  std::optional<bool> compares;
  bool hasIntegerBorder = false;
  bool used = true, isGated = false, isHeap = false, isDepth = false,
       takesPixels = false;
  /// One of the WebGPU passes has changed it.
  bool isRewritten = false;
  /// What they have made of it, and which element of an array each of those is.
  std::vector<Resource> bindings;
  std::optional<unsigned> element;
  std::optional<VkDescriptorType> descriptor;
  TextureShape shape;
  std::optional<Embedded> embedded;
  /// Of a constexpr sampler.
  std::optional<AirSamplerState> state;
  /// Of constant data.
  std::optional<std::string> data;
};

struct Constant {
  std::string name, typeName, specType;
  unsigned index = 0;
  bool required = false;
  std::vector<unsigned> specIds;
  std::optional<unsigned> definedSpecId;
};

struct Port {
  std::string kind, name, componentType, typeName, builtin, key, interpolation;
  unsigned location = 0, index = 0, components = 0;
  bool hasLocation = false, used = true, perPrimitive = false, perPoint = false;
};

struct Reflection {
  static llvm::Expected<Reflection> parse(llvm::StringRef text);

  std::string name, stage, entryPoint = "main";
  std::vector<std::string> capabilities, extensions, features;
  /// Every one that it mentions.
  std::set<uint64_t> specIds;
  std::vector<Resource> resources;
  std::vector<Constant> constants;
  std::vector<Member> pushConstants;
  std::vector<Port> inputs, outputs;
  std::vector<unsigned> groupSizeIds, fixedGroupSize;
  unsigned maxThreads = 1024, staticBytes = 0, bytesPerThread = 0;
  /// Zero if any size will do.
  unsigned subgroupSize = 0;
  bool earlyFragmentTests = false;
  unsigned meshCorners = 0, maxVertices = 0, maxPrimitives = 0, payloadSize = 0,
           patchCorners = 0;
  std::optional<unsigned> controlPoints;
  std::vector<std::string> intersectionFunctions;
};

} // namespace mlir::air::vulkan

#endif // AIR_RUN_VULKAN_REFLECTION_H
