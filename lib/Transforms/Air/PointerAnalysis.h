// What each pointer and handle of an entry may refer to.
#ifndef AIR_TRANSFORMS_POINTERANALYSIS_H
#define AIR_TRANSFORMS_POINTERANALYSIS_H

#include "Transforms/Air/Steps.h"

namespace mlir::air {

/// Roots are numbered in the order of the IR, after these two.
enum : unsigned { NullRoot, AddressRoot };

/// The offsets `residue + n * modulus`.
struct Offsets {
  int64_t residue = 0;
  uint64_t modulus = 0;
  auto operator<=>(const Offsets &) const = default;
};

struct Targets {
  bool has(unsigned root) const { return llvm::is_contained(roots, root); }
  ArrayRef<unsigned> nonNull() const {
    return ArrayRef(roots).drop_front(has(NullRoot));
  }
  /// Returns whether this changed.
  bool add(const Targets &other);

  /// Sorted; empty for an undefined value.
  SmallVector<unsigned, 2> roots;
  Offsets offsets;
};

class PointerAnalysis {
public:
  PointerAnalysis(EntryOp entry, ArrayRef<Operation *> ops);

  bool isTracked(Value value) const { return targets.contains(value); }
  const Targets &get(Value value) const { return targets.at(value); }
  /// Null for the first two.
  Value getRoot(unsigned root) const { return roots[root].value; }
  unsigned countRoots() const { return roots.size(); }
  /// Whether pointers kept at this pointer are real addresses. Memory that only
  /// ever holds them as pointers keeps a selector and an offset.
  bool isRaw(Value pointer) const;

private:
  struct Root {
    Value value;
    bool isRaw;
    /// What is stored where, and where pointers are loaded.
    std::map<Offsets, llvm::SmallMapVector<Type, Targets, 1>> stored;
    std::set<Offsets> loaded;
  };

  void addRoot(Value value);
  void add(Value value, const Targets &more);
  void visit(Operation *op);
  void visitAccess(const MemoryAccess &access);
  void visitPlainAccess(const MemoryAccess &access, const Targets &place);
  void escape(Value pointer);
  Targets fromInteger(Type type);

  DenseMap<Value, Targets> targets;
  std::vector<Root> roots;
  /// By type, the roots that were turned into integers.
  DenseMap<Type, Targets> escaped;
  bool keepsPointers = false, changed = false;
};

} // namespace mlir::air

#endif // AIR_TRANSFORMS_POINTERANALYSIS_H
