// What each pointer and handle of an entry may refer to.
// `--print-pointer-roots` shows it.
#ifndef AIRDIALECT_ANALYSIS_POINTERANALYSIS_H
#define AIRDIALECT_ANALYSIS_POINTERANALYSIS_H

#include "AirDialect/Analysis/PointerTargets.h"
#include "AirDialect/Dialect.h"

namespace mlir::air {

/// Whether a buffer's address can be had, and a pointer made from an address.
inline bool hasAddresses(const Options &options) {
  return options.has(Feature::BufferAddresses) ||
         (options.has(Capability::Pointers) && options.has(Feature::Int64));
}

/// An MLIR analysis of an entry. Roots are given by their numbers.
class PointerAnalysis {
public:
  explicit PointerAnalysis(EntryOp entry);

  /// Of a pointer or handle. One that is never reached has no roots.
  const Targets &get(Value value) const;
  /// Of the pointer that a load, store, atomic or offset goes through. Patterns
  /// ask this, as it still holds when another has replaced that pointer.
  const Targets &getPointerOf(Operation *op) const;
  /// The roots that an access through a pointer into `space` can reach.
  SmallVector<unsigned, 2> getMemory(const Targets &pointer, Space space) const;
  /// The pointers that a store puts in a buffer, or null if there is none.
  const Targets *findHandedOut(Operation *store) const;
  /// Whether the op subtracts two pointers within their one root. That shows
  /// nothing of where the root lies.
  bool isDifference(Operation *op) const;

  unsigned countRoots() const { return roots.size(); }
  /// Null for `NullRoot` and `AddressRoot`.
  Value getRoot(unsigned root) const { return roots[root].value; }
  bool isBuffer(unsigned root) const { return roots[root].isBuffer; }
  bool isWritten(unsigned root) const { return roots[root].isWritten; }
  /// Whether the program computes with the bytes of a pointer to this root, or
  /// hands them out.
  bool isExposed(unsigned root) const { return exposed.has(root); }
  /// Whether those bytes must then be the device address.
  bool showsAddress(unsigned root) const {
    return targetHasAddresses && isBuffer(root) && isExposed(root);
  }

private:
  class Solver;
  struct Root {
    Value value;
    bool isBuffer = false, isWritten = false;
  };

  bool targetHasAddresses;
  std::vector<Root> roots;
  Targets exposed;
  DenseMap<Value, Targets> targets;
  /// Only keys of `targets`: these values may be gone.
  DenseMap<Operation *, Value> pointers;
  DenseMap<Operation *, Targets> handedOut;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_POINTERANALYSIS_H
