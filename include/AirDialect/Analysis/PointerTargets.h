// The fact that the pointer analysis knows of each value.
#ifndef AIRDIALECT_ANALYSIS_POINTERTARGETS_H
#define AIRDIALECT_ANALYSIS_POINTERTARGETS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <compare>

namespace mlir::air {

/// A root is where a pointer or handle starts. Arguments and variables are
/// numbered in the order of the IR, after these two.
enum : unsigned {
  NullRoot,
  /// For bytes that name no root: a device address, or any other data.
  AddressRoot
};

/// The offsets `residue + n * modulus`, and up to `span` bytes after each. With
/// a modulus of 0 there is only `residue`.
struct Offsets {
  static constexpr Offsets anywhere() { return {/*modulus=*/1}; }

  /// The least that holds both.
  Offsets join(Offsets other) const;
  /// What divides the distance of any two offsets of the two.
  uint64_t getCommonStep(Offsets other) const;
  /// Whether `bytes` at one of these may meet `otherBytes` at one of `other`.
  bool overlaps(uint64_t bytes, Offsets other, uint64_t otherBytes) const;
  auto operator<=>(const Offsets &) const = default;

  uint64_t modulus = 0;
  int64_t residue = 0;
  uint64_t span = 0;
};

/// Where a pointer or handle may lead. For a number, these are the pointers
/// whose bytes it may hold.
struct Targets {
  /// Bytes of which nothing is known.
  static Targets data() {
    return {{AddressRoot}, Offsets::anywhere(), Offsets::anywhere()};
  }

  bool has(unsigned root) const { return llvm::is_contained(roots, root); }
  bool isAlwaysNull() const { return has(NullRoot) && nonNull().empty(); }
  ArrayRef<unsigned> nonNull() const {
    return ArrayRef(roots).drop_front(has(NullRoot));
  }
  /// The arguments and variables.
  ArrayRef<unsigned> named() const {
    return nonNull().drop_front(has(AddressRoot));
  }

  /// Takes in what `other` may be. Returns whether that changed anything.
  bool join(const Targets &other);
  /// Moves the pointer by `index * stride` bytes. An unknown index picks one of
  /// `count` elements, if that is given.
  void advance(std::optional<int64_t> index, uint64_t stride,
               std::optional<uint32_t> count);

  /// Sorted; empty for an undefined value.
  SmallVector<unsigned, 2> roots;
  /// The offset from the root lies in both. For an element of a `float[4]` at
  /// byte 32, `offsets` has the stride, 32 + 4n, and `window` the ends, 32 to
  /// 44.
  Offsets offsets, window;
  /// Whether the host may have written it as a pointer or a handle.
  bool isFromHost = false;
  /// Whether it may be all 8 bytes of a pointer, and not just overlap one.
  bool isWhole = false;
};

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_POINTERTARGETS_H
