// Builds the one access that takes the place of several.
#ifndef AIR_TRANSFORMS_UTILS_SPIRV_WIDEACCESS_H
#define AIR_TRANSFORMS_UTILS_SPIRV_WIDEACCESS_H

#include "Analysis/SPIRV/Runs.h"

namespace mlir::air {

/// Neighbouring accesses that become one.
struct Run {
  /// The bytes of each lane.
  unsigned size;
  /// Each lane's accesses; only a lane of loads can have several.
  SmallVector<ArrayRef<BufferAccess>> lanes;

  unsigned getBytes() const { return size * lanes.size(); }
};

/// The variables that show a binding as a runtime array of some type.
class Views {
public:
  Views(spirv::ModuleOp module, SymbolTable &symbols);
  spirv::GlobalVariableOp get(spirv::GlobalVariableOp of, Type element);
  SymbolTable &symbols;

private:
  using Key = std::tuple<Attribute, Attribute, Type>;
  DenseMap<Key, spirv::GlobalVariableOp> known;
};

// Each of these leaves the run's own accesses in place, without uses.

/// Accesses the run as an aligned vector of words; if `isTested`, only where
/// its address turns out to be aligned.
void fuseAligned(const Run &run, bool isTested, Views &views);
/// Accesses the run as a packed vector of MSL.
void fusePacked(const Run &run);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_WIDEACCESS_H
