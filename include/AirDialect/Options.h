// The options of a compilation. Options.def lists them.
#ifndef AIRDIALECT_OPTIONS_H
#define AIRDIALECT_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMapInfo.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/LogicalResult.h"

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mlir {
class Operation;
using llvm::FailureOr;
} // namespace mlir

#include "AirDialect/OptionEnums.h.inc"

namespace mlir::air {

/// What the targets differ in; Capabilities.def explains each.
enum class Capability {
#define AIR_CAPABILITY(name, targets) name,
#include "AirDialect/Capabilities.def"
#undef AIR_CAPABILITY
};

inline llvm::StringRef getName(Target target) {
  return stringifyTarget(target);
}
inline llvm::StringRef getName(Feature feature) {
  return stringifyFeature(feature);
}

struct DeviceProfile;

/// Metal's limits.
constexpr unsigned maxControlPoints = 32, maxPayloadBytes = 16384;

using SharedProfile = std::shared_ptr<const DeviceProfile>;
using OptionalFlag = std::optional<bool>;
using Labels = std::set<std::string>;
using FeatureSet = std::set<Feature>;
using Size3 = std::optional<std::array<unsigned, 3>>;
using OptionalNumber = std::optional<unsigned>;
using OptionalEffect = std::optional<Effect>;
using Slots = std::set<unsigned>;
using SlotNumbers = std::map<unsigned, unsigned>;
using NamedNumbers = std::map<std::string, unsigned>;
using NamedValues = std::map<std::string, std::string>;
using WebGPUFeatures = std::set<WebGPUFeature>;
using WebGPULimits = std::map<WebGPULimit, unsigned>;
enum class Interpolation : uint32_t;
using Interpolations = std::map<unsigned, Interpolation>;

/// Where an option has an effect. To name none of a group is to name them all.
namespace applies {
enum : unsigned {
  Anywhere = 0,

  OnAir = 1 << 0,
  OnAirDialect = 1 << 1,
  /// MLIR that was lowered from AIR.
  OnLowered = 1 << 2,
  OnSPIRV = 1 << 3,
  /// SPIR-V input that goes to WebGPU.
  OnFittedSPIRV = 1 << 13,
  Lowering = OnAir | OnAirDialect,
  Inputs = Lowering | OnLowered | OnSPIRV | OnFittedSPIRV,

  InKernel = 1 << 4,
  InVertex = 1 << 5,
  InFragment = 1 << 6,
  Stages = InKernel | InVertex | InFragment,

  ForVulkan = 1 << 7,
  ForMetal = 1 << 8,
  ForWebGPU = 1 << 9,
  /// Where there are descriptors and locations.
  Bound = ForVulkan | ForWebGPU,
  Targets = Bound | ForMetal,

  /// Where these passes run.
  Fusion = 1 << 10,
  Fitting = 1 << 11,
  Passes = Fusion | Fitting,

  /// To have no effect is an error, and not a warning.
  Safety = 1 << 12
};
} // namespace applies

struct OptionInfo {
  const char *flag, *valueName, *help;
  unsigned applies = applies::Anywhere;
};

class Options {
public:
#define AIR_OPTION(Type, field, initial, ...) Type field = initial;
#include "AirDialect/Options.def"
#include "AirDialect/SPIRV/Options.def"
#undef AIR_OPTION

  static llvm::ArrayRef<OptionInfo> describe();

  /// Applies "flag" or "flag=value", as on the command line without the dashes.
  /// Lists and maps accumulate. Only options set this way reach the passes.
  llvm::Error set(llvm::StringRef setting);
  llvm::ArrayRef<std::string> getSettings() const { return settings; }

  /// Whether a setting has this flag.
  bool isGiven(llvm::StringRef flag) const;

  /// Null without `--device-profile`, and for other targets than Vulkan.
  const DeviceProfile *getDevice() const;
  /// Whether the target has the feature and it is not switched off.
  bool has(Feature feature) const;
  bool has(Capability capability) const;
  bool has(WebGPUFeature feature) const;
  unsigned getLimit(WebGPULimit limit) const;
  /// Whether the lanes of a SIMD-group exchange values through memory.
  bool emulatesSimdGroups() const {
    if (has(WebGPUFeature::Subgroups))
      return subgroupSize != 32;
    return !has(Capability::AppleThreads) &&
           (!has(Capability::Subgroups) || subgroupSize < 32);
  }

  /// Whether buffers keep the types that the source declares, and code its
  /// loops and functions, for a person to read.
  bool keepsSourceForm() const {
    return has(Capability::MetalInterface) && !isGiven("buffers");
  }

  /// Whether MSL's `bfloat` is used, which came with 3.1.
  bool keepsBFloats() const;

  /// Whether products may go to the device's cooperative matrices.
  bool multipliesTiles() const;

  /// Options live in the IR, in the `air.target` and `air.options` of the
  /// builtin module, so that printed IR continues to the same result.
  static Options of(Operation *op);
  /// Adds these settings to those that the module has.
  void addTo(Operation *module) const;
  static constexpr llvm::StringLiteral attributeName = "air.options",
                                       targetAttributeName = "air.target";

private:
  std::vector<std::string> settings;
};

} // namespace mlir::air

#endif // AIRDIALECT_OPTIONS_H
