// The pointers that a variable may hold, place by place.
#ifndef AIR_ANALYSIS_VARIABLECONTENTS_H
#define AIR_ANALYSIS_VARIABLECONTENTS_H

#include "AirDialect/Analysis/PointerTargets.h"

#include <map>

namespace mlir::air {

/// The order of accesses is ignored: a load may see any store that it overlaps.
class VariableContents {
public:
  /// The bytes that an access may touch. The offsets are as in `Targets`.
  struct Place {
    bool overlaps(const Place &other) const {
      return offsets.overlaps(bytes, other.offsets, other.bytes) &&
             window.overlaps(bytes, other.window, other.bytes);
    }
    auto operator<=>(const Place &) const = default;

    Offsets offsets, window;
    unsigned bytes;
  };

  /// Returns whether a load may now see more.
  bool write(const Place &place, const Targets &stored);
  Targets read(const Place &place) const;

private:
  /// Stores at one fixed offset come first, in the order of their offsets.
  std::map<Place, Targets> stores;
  unsigned widestStore = 0;
};

} // namespace mlir::air

#endif // AIR_ANALYSIS_VARIABLECONTENTS_H
