// The options of a compilation. Options.def lists them.
#ifndef AIRDIALECT_OPTIONS_H
#define AIRDIALECT_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mlir {
class Operation;
} // namespace mlir

namespace mlir::air {

enum class Target { Vulkan11, Vulkan12, Vulkan13, Metal, WebGPU };
enum class Buffers { Views, Words, Addresses };
enum class Feature {
  Int8,
  Int16,
  Int64,
  Float16,
  Storage8,
  Storage16,
  BufferAddresses,
  FloatAtomics,
  Int64Atomics,
  FloatControls,
  HalfRounding
};

llvm::StringRef getName(Target target);
llvm::StringRef getName(Feature feature);

using FeatureSet = std::set<Feature>;
using Size3 = std::optional<std::array<unsigned, 3>>;
using OptionalNumber = std::optional<unsigned>;
using Slots = std::set<unsigned>;
using SlotNumbers = std::map<unsigned, unsigned>;
using NamedNumbers = std::map<std::string, unsigned>;
using NamedValues = std::map<std::string, std::string>;

/// Where an option has an effect. To name none of a group is to name them all.
namespace applies {
enum : unsigned {
  Anywhere = 0,

  OnAir = 1 << 0,
  OnAirDialect = 1 << 1,
  /// MLIR that was lowered from AIR.
  OnLowered = 1 << 2,
  OnSPIRV = 1 << 3,
  Lowering = OnAir | OnAirDialect,
  Inputs = Lowering | OnLowered | OnSPIRV,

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

  /// Whether the target has the feature and it is not switched off.
  bool has(Feature feature) const;

  /// Options live in the IR, in the `air.options` attribute of the builtin
  /// module, so that printed IR continues to the same result.
  static Options of(Operation *op);
  /// Adds these settings to those that the module has.
  void addTo(Operation *module) const;
  static constexpr llvm::StringLiteral attributeName = "air.options";

private:
  std::vector<std::string> settings;
};

} // namespace mlir::air

#endif // AIRDIALECT_OPTIONS_H
