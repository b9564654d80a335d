// One threadgroup of a kernel, an object function or a mesh function.
#ifndef AIR_RUN_REFERENCE_THREADGROUP_H
#define AIR_RUN_REFERENCE_THREADGROUP_H

#include "Run/Reference/Entry.h"
#include "Run/Reference/Output.h"

namespace mlir::air::reference {

inline Extent unflatten(uint64_t index, const Extent &size) {
  return {unsigned(index % size[0]), unsigned(index / size[0] % size[1]),
          unsigned(index / size[0] / size[1])};
}

struct Threadgroup : Stage {
  Extent getGridPosition(unsigned lane) const;
  std::string describeThread(unsigned lane) const override;
  std::optional<Extent> getExtent(llvm::StringRef role, unsigned lane) const;
  std::optional<Texel> getBuiltin(llvm::StringRef role,
                                  unsigned lane) const override;

  Grid grid;
  Extent position = {}, size = {1, 1, 1};
  std::unique_ptr<EntryPoint> entry;
};

/// A kernel's, which may have a tile of an imageblock.
struct Tile : Threadgroup {
  Tile(const Setup &setup, Output &targets) : setup(setup), targets(targets) {}
  std::optional<Step> decodeCall(const Operation &op) override;

private:
  Extent getSize() const;
  SamplePlace locate(Register inTile, unsigned lane, unsigned sample) const;
  Step decodeImplicit(const Operation &op);
  Step decodeExplicit(const Operation &op);

  const Setup &setup;
  Output &targets;
};

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_THREADGROUP_H
