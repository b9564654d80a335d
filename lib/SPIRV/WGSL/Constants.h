// SPIR-V's constants, in whichever form, as rows of scalars.
#ifndef AIR_SPIRV_WGSL_CONSTANTS_H
#define AIR_SPIRV_WGSL_CONSTANTS_H

#include "SPIRV/Queries.h"

namespace mlir::air {

struct ConstantScalar {
  bool isFinite() const;

  Type type;
  uint32_t bits = 0;
  /// Set if the host may give another value.
  spirv::SpecConstantOp overridable;
};

/// A value as `setInitializer` takes it; null if `value` is no constant.
Attribute getConstant(Value value);
/// The same, for the first value of a variable.
Attribute getInitializer(spirv::GlobalVariableOp variable);

/// No constructor of WGSL takes more elements.
constexpr size_t maxConstantScalars = 32767;

/// The scalars in order; none if the whole is null or undefined. Fails if they
/// are too many, or are not known.
FailureOr<SmallVector<ConstantScalar>> getScalars(Attribute value, Type type,
                                                  const SymbolTable &symbols);

} // namespace mlir::air

#endif // AIR_SPIRV_WGSL_CONSTANTS_H
