// What each pointer and handle of an entry may refer to.
//
// A pointer starts at a *root*: an argument or a variable. The analysis follows
// it through offsets and merges, and its bytes through variables, whatever type
// they are moved as. Once the program computes with those bytes or hands them
// out, the root is *exposed*: a pointer that is made from any other data may
// then refer to it.
#ifndef AIRDIALECT_ANALYSIS_POINTERANALYSIS_H
#define AIRDIALECT_ANALYSIS_POINTERANALYSIS_H

#include "Transforms/Air/Steps.h"

namespace mlir::air {

/// Roots are numbered in the order of the IR, after these two. The second
/// stands for all bytes that name no root: a device address, or other data.
enum : unsigned { NullRoot, AddressRoot };

/// The offsets `residue + n * modulus`, and up to `span` bytes after each.
struct Offsets {
  uint64_t modulus = 0;
  int64_t residue = 0;
  uint64_t span = 0;
  auto operator<=>(const Offsets &) const = default;
};

struct Targets {
  bool has(unsigned root) const { return llvm::is_contained(roots, root); }
  ArrayRef<unsigned> nonNull() const {
    return ArrayRef(roots).drop_front(has(NullRoot));
  }
  /// The arguments and variables.
  ArrayRef<unsigned> named() const {
    return nonNull().drop_front(has(AddressRoot));
  }
  /// Returns whether this changed.
  bool add(const Targets &other);

  /// Sorted; empty for an undefined value.
  SmallVector<unsigned, 2> roots;
  /// Both hold. The first knows strides, and the second the ends of arrays.
  Offsets offsets, window;
  /// Whether the host may have written it as a pointer or a handle.
  bool isFromHost = false;
  /// Whether it may be all 8 bytes of a pointer, and not just overlap one.
  bool isWhole = false;
};

class PointerAnalysis {
public:
  PointerAnalysis(EntryOp entry, ArrayRef<Operation *> ops);

  const Targets &get(Value value) const { return targets.at(value); }
  /// The pointers that a store puts in a buffer, or null if there is none.
  const Targets *findHandedOut(Operation *store) const {
    auto found = handedOut.find(store);
    return found == handedOut.end() ? nullptr : &found->second;
  }
  /// Null for the first two.
  Value getRoot(unsigned root) const { return roots[root].value; }
  unsigned countRoots() const { return roots.size(); }
  bool isBuffer(unsigned root) const { return roots[root].isBuffer; }
  bool isWritten(unsigned root) const { return roots[root].isWritten; }
  /// Whether the bytes of pointers to this root are their device addresses.
  bool showsAddress(unsigned root) const {
    return hasAddresses && isBuffer(root) && exposed.has(root);
  }
  /// The roots that an access through a pointer of this type can reach.
  SmallVector<unsigned, 2> getMemory(Value pointer, Space space) const;
  SmallVector<unsigned, 2> getMemory(Value pointer) const {
    return getMemory(pointer, getSpace(pointer));
  }

private:
  struct Place {
    Offsets offsets, window;
    unsigned bytes;
    auto operator<=>(const Place &) const = default;
  };
  struct Root {
    Value value;
    bool isBuffer = false, holdsReferences = false, isWritten = false;
    /// Of a variable: what is stored where, and the most bytes of any store.
    std::map<Place, Targets> cells;
    unsigned widest = 0;
  };

  SmallVector<Operation *> track(EntryOp entry, ArrayRef<Operation *> ops);
  /// What the bytes of a pointer or a number may be.
  Targets getBytesOf(Value value) const;
  void add(Value value, const Targets &more);
  void visit(Operation *op);
  void visitOffset(OffsetOp step);
  void visitAccess(const MemoryAccess &access);
  Targets read(const Root &root, const Place &place) const;
  void expose(const Targets &bytes);
  Targets toPointer(Targets bytes) const;

  DenseMap<Value, Targets> targets;
  DenseMap<Operation *, Targets> handedOut;
  std::vector<Root> roots;
  Targets exposed;
  bool hasAddresses, followsBytes = false, changed = false;
};

/// Whether a buffer's address can be had, and a pointer made from an address.
inline bool hasAddresses(const Options &options) {
  return options.has(Feature::BufferAddresses) ||
         (options.target == Target::Metal && options.has(Feature::Int64));
}

/// The two pointers, if this subtracts them within their one root. That shows
/// nothing of where the root lies.
std::optional<std::pair<Value, Value>>
matchDifference(Operation *op, const PointerAnalysis &analysis);

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_POINTERANALYSIS_H
