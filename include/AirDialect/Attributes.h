// The air dialect without its ops: enumerations, types and attributes.
#ifndef AIRDIALECT_ATTRIBUTES_H
#define AIRDIALECT_ATTRIBUTES_H

#include "AirDialect/Options.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

#include <bit>

namespace mlir::air {
/// A double that an attribute can hold: LLVM hashes none.
struct Real {
  Real(double value = 0) : value(value) {}
  operator double() const { return value; }
  // NOLINTNEXTLINE(readability-identifier-naming)
  friend llvm::hash_code hash_value(Real real) {
    return llvm::hash_value(std::bit_cast<uint64_t>(real.value + 0.0));
  }
  double value;
};
} // namespace mlir::air

#include "AirDialect/Dialect.h.inc"
#include "AirDialect/Enums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "AirDialect/Types.h.inc"
#define GET_ATTRDEF_CLASSES
#include "AirDialect/Attributes.h.inc"

#endif // AIRDIALECT_ATTRIBUTES_H
