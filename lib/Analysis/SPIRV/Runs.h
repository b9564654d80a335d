// Finds the buffer accesses that may be fused: the legality, not the profit.
#ifndef AIR_ANALYSIS_SPIRV_RUNS_H
#define AIR_ANALYSIS_SPIRV_RUNS_H

#include "SPIRV/Queries.h"

namespace mlir::air {

/// Where a load or store points, in terms of the IR as it is now.
struct Place {
  /// Null for a device address.
  spirv::GlobalVariableOp variable;
  /// Which descriptor, if the variable is an array of them.
  Value descriptor;
  /// The bytes are at `offset` plus each of these times its stride.
  SmallVector<std::pair<Value, unsigned>, 2> indices;
  uint64_t offset = 0;

  static std::optional<Place> of(Value pointer, SymbolTable &symbols);
  /// 64 for an address, or the one index of a block that is an array.
  unsigned getAddressBits() const;
};

struct BufferAccess {
  Operation *op;
  /// Bytes from the value that the accesses of a group have in common.
  int64_t offset;
  /// Its position in the block.
  unsigned order;
};

/// Accesses of one size and one block, which can all be moved to where any of
/// them is.
struct Group {
  unsigned size;
  SmallVector<BufferAccess> accesses;
  /// The common value, plus `phase`, is a multiple of `alignment`.
  unsigned alignment = 1;
  int64_t phase = 0;
};

struct GroupingRules {
  /// Group stores instead of loads.
  bool stores;
  /// Group only accesses of one type.
  bool sameType;
  bool bindingsMayAlias;
  /// The host promises that each binding starts at a multiple of 16 bytes.
  bool bindingsAreAligned;
  bool remarks;
};

Type getAccessedType(Operation *access);

/// The groups of more than one access, each sorted by offset.
SmallVector<Group> findGroups(spirv::FuncOp function, SymbolTable &symbols,
                              const GroupingRules &rules);

} // namespace mlir::air

#endif // AIR_ANALYSIS_SPIRV_RUNS_H
