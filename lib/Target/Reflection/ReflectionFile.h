// The reflection file: what a module records, and what only a writer can add.
#ifndef AIR_TARGET_REFLECTION_REFLECTIONFILE_H
#define AIR_TARGET_REFLECTION_REFLECTIONFILE_H

#include "AirDialect/Text.h"
#include "SPIRV/TypeDescriber.h"
#include "SPIRV/WGSL/Needs.h"
#include "air-c/AirReflection.h"

#include "llvm/Support/JSON.h"

namespace mlir::air {

/// One of the descriptors that the passes have made of a resource.
struct Binding {
  bool operator==(const Binding &) const = default;

  Resource descriptor;
  std::optional<int64_t> element, layersSpecId, texelsSpecId, attachment;
  bool comparison = false;
};

/// What the file says of a resource beyond the module's record.
struct ResourceDetails {
  /// Listed if passes may have split or moved the resource.
  std::optional<std::vector<Binding>> bindings;
  /// Where the MSL writer has put a descriptor of SPIR-V.
  std::optional<unsigned> samplerSlot, atomicBufferSlot, argumentBuffer;
};

/// An input or output, of AIR or of SPIR-V.
struct ReflectedPort {
  StringRef kind = "builtin";
  std::optional<std::string> name, typeName, builtin, key;
  std::optional<Texel> componentType;
  std::optional<unsigned> components, location, index;
  std::optional<Interpolation> interpolation;
  std::optional<bool> used;
  bool perPrimitive = false, perPoint = false;
  /// What only AIR says.
  DeclaredAttr declared;
  BuiltinRoleAttr role;
};

/// What only a module has that was read from SPIR-V, whose stages are more than
/// Metal's.
struct ForeignInterface {
  spirv::ExecutionModel model;
  SmallVector<std::pair<StringRef, spirv::ExecutionModel>> entryPoints;
};

struct ReflectionFile : Reflection {
  struct SPIRVNeeds {
    std::vector<std::string> capabilities, extensions;
    std::set<std::string> features;
  };

  /// The part of the file that does not depend on the kind of output.
  static ReflectionFile of(spirv::ModuleOp module);
  /// The two forms that a host gets.
  std::string toJSON() const;
  std::shared_ptr<const AirReflection> toTyped() const;
  /// Empty if it has none.
  std::string getStageName() const;

  /// `resource` is one of `resources`.
  ResourceDetails &getDetails(const Resource &resource) {
    return details[&resource - resources.data()];
  }

  /// False for MLIR that was written without an #air.reflection.
  bool isRecorded = false;
  Target target = Target::Vulkan12;
  std::optional<std::string> entryPoint;
  /// One for each of `resources`.
  std::vector<ResourceDetails> details;
  std::vector<ReflectedPort> inputPorts, outputPorts;
  std::optional<ForeignInterface> foreign;

  // What the writers add.
  std::optional<SPIRVNeeds> needs;
  std::optional<std::string> mslVersion;
  std::optional<unsigned> pushConstantSlot, bufferSizesSlot;
  std::optional<unsigned> viewSpecId;
  /// In the words of WebGPU's API.
  std::optional<llvm::json::Object> webGPU;
};

llvm::json::Object describeForWebGPU(spirv::ModuleOp module,
                                     const Reflection &reflection,
                                     const WebGPUNeeds &needs);

/// Gives a module that was read from SPIR-V the resources and push constants
/// that it has now, so that they can be followed through the passes.
void recordResources(spirv::ModuleOp module);
/// Adds the rest of what such a module's decorations say.
void describeInterface(spirv::ModuleOp module, spirv::EntryPointOp entry,
                       ReflectionFile &file);

/// Of a constexpr sampler.
AirSamplerState getVulkanState(const Resource &sampler);
std::string getStageName(spirv::ExecutionModel model);

} // namespace mlir::air

#endif // AIR_TARGET_REFLECTION_REFLECTIONFILE_H
