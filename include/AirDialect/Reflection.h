// What a lowered module tells its host, as structs that a pass can edit. In the
// IR it is the #air.reflection of the spirv.module; see Dialect/Reflection.td.
//
//   Reflection reflection = Reflection::of(module);
//   reflection.findResource(variable)->format = StorageFormat::rgba8;
//   reflection.store(module);
#ifndef AIRDIALECT_REFLECTION_H
#define AIRDIALECT_REFLECTION_H

#include "AirDialect/Attributes.h"

namespace mlir::air {

/// On a spirv.module: its #air.reflection.
constexpr StringLiteral reflectionAttrName = "air.reflection";
/// On a global variable: its index among the reflected resources.
constexpr StringLiteral resourceAttrName = "air.resource";

/// Something that the host binds. What does not apply is empty or null.
struct Resource {
  /// What an entry's argument says of itself: its role, type, declaration and
  /// usage. None if the host binds nothing for it.
  static std::optional<Resource> of(Value argument);

  StringRef getName() const { return declared ? declared.getName() : ""; }
  bool operator==(const Resource &) const = default;

  ResourceKind kind = ResourceKind::Buffer;
  DeclaredAttr declared;
  std::optional<unsigned> slot;
  bool used = false, read = false, written = false;
  std::optional<unsigned> set, binding;
  std::optional<Descriptor> descriptor;
  /// Of an array; zero if it has no bound.
  std::optional<int64_t> count;
  std::optional<Access> access;

  // Of buffers.
  std::optional<Space> addressSpace;
  LayoutAttr layout;
  std::optional<unsigned> tableIndex;
  std::optional<int64_t> reachableBytes;
  /// The constant that gives a threadgroup buffer's length, and its unit.
  std::optional<unsigned> specId, elementSize;

  // Of textures and samplers.
  EmbeddedAttr embedded;
  bool heap = false;
  std::optional<Shape> shape;
  bool depth = false;
  /// Never `Texel::Depth`: a depth texture holds floats.
  std::optional<Texel> texel;
  std::optional<StorageFormat> format;
  std::optional<unsigned> levels;
  bool pixelCoordinates = false;
  /// How a sampler is used, where the host makes one for each kind of use.
  std::optional<bool> compares;
  bool integerBorder = false;
  /// Of a constexpr sampler.
  SamplerStateAttr state;
  SmallVector<HostStateAttr, 0> hostStates;

  /// What the host puts in a buffer of constant data.
  DenseI8ArrayAttr data;
};

struct Reflection {
  /// Empty if the spirv.module has none.
  static Reflection of(Operation *module);
  void store(Operation *module) const;
  /// Null, after an error at `loc`, if the fields contradict each other.
  ReflectionAttr getChecked(Location loc) const;

  /// The resource that a global variable belongs to, or null.
  Resource *findResource(Operation *variable);
  const Resource *findResource(Operation *variable) const;
  /// Appends a resource, and makes the variable belong to it.
  Resource &addResource(Operation *variable, Resource resource);

  /// Whether the module was lowered from AIR, and so has Metal's interface.
  bool isFromAir() const { return stage.has_value(); }

  std::string name;
  std::optional<Stage> stage;
  std::vector<Resource> resources;
  SmallVector<FunctionConstantAttr> constants;
  SmallVector<StagePortAttr> inputs, outputs;
  SmallVector<MemberAttr> pushConstants;
  GroupSizeAttr groupSize;
  ThreadgroupMemoryAttr threadgroupMemory;
  SimdAttr simd;
  bool earlyFragmentTests = false;
  /// Of a fragment function that was made around a visible function.
  std::optional<Effect> effect;
  /// What a kernel takes the layout of its cooperative tensors to be.
  std::optional<TensorLayout> tensorLayout;
  /// Where a function has one math mode.
  std::optional<bool> fastMath;
  /// Those that no capability of SPIR-V implies.
  SmallVector<DeviceFeature> features;

  // What the WebGPU passes add.
  SharedLayoutAttr sharedLayout;
  std::optional<unsigned> layerSpecId, viewportSpecId;

  // As the entry had them.
  MeshAttr mesh;
  PatchAttr patch;
  std::optional<unsigned> payloadSize;
  SmallVector<StringAttr> intersectionFunctions;
};

} // namespace mlir::air

#endif // AIRDIALECT_REFLECTION_H
