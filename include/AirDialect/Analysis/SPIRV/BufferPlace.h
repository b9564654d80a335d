// Reads a pointer into a buffer as a variable and a sum of bytes.
#ifndef AIRDIALECT_ANALYSIS_SPIRV_BUFFERPLACE_H
#define AIRDIALECT_ANALYSIS_SPIRV_BUFFERPLACE_H

#include "mlir/IR/SymbolTable.h"

namespace mlir::air {

/// Where a pointer leads, in terms of the IR as it is now.
struct BufferPlace {
  /// The spirv.GlobalVariable; null for a device address.
  Operation *variable = nullptr;
  /// What an access chain by address starts from, unless that is an integer.
  Value pointer;
  /// Which descriptor, if the variable is an array of them.
  Value descriptor;
  /// The bytes are at `offset` plus each of these times its stride.
  SmallVector<std::pair<Value, unsigned>, 2> indices;
  uint64_t offset = 0;

  /// Nothing unless the pointer leads only through the arrays and structs of a
  /// storage buffer, or of what is at a device address.
  static std::optional<BufferPlace> of(Value pointer,
                                       const SymbolTable &symbols);
  /// The width at which the sum wraps.
  unsigned getAddressBits() const;
};

/// The variable, parameter or other value that a pointer is derived from.
Value getRootPointer(Value pointer);
/// The spirv.GlobalVariable that a pointer is derived from, or null.
Operation *findRootVariable(Value pointer, const SymbolTable &symbols);
/// Whether `op` is an OpLoad or OpStore of a storage buffer or device address.
bool isBufferAccess(Operation *op);
/// The type that a load or store moves.
Type getAccessedType(Operation *access);

} // namespace mlir::air

#endif // AIRDIALECT_ANALYSIS_SPIRV_BUFFERPLACE_H
