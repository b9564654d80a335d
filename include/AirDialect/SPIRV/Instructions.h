// Reading and building SPIR-V instructions without naming their op classes.
//
// One instruction has two forms: upstream's op (`spirv.SDiv`) and, where that
// is missing or too strict, the generic `spirv.mlir.inst "OpSDiv"`. Code that
// goes by opcode sees both. `createInst`, in Extras.h, builds any instruction.
#ifndef AIRDIALECT_SPIRV_INSTRUCTIONS_H
#define AIRDIALECT_SPIRV_INSTRUCTIONS_H

#include "AirDialect/SPIRV/Extras.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.hpp>

namespace mlir::air {

/// The opcode that `op` is written with, or OpNop; `op` may be null.
spv::Op getOpcode(Operation *op);
/// The opcode of what defines `value`.
inline spv::Op getOpcode(Value value) {
  return getOpcode(value.getDefiningOp());
}

/// The value of a scalar integer constant, zero-extended.
std::optional<uint64_t> getConstantInt(Value value);
/// A scalar or splat integer constant of `type`.
Value createConstantInt(OpBuilder &builder, Location loc, Type type,
                        uint64_t value);
/// `value` itself if it has the type already.
Value createBitcast(OpBuilder &builder, Location loc, Value value, Type type);

} // namespace mlir::air

#endif // AIRDIALECT_SPIRV_INSTRUCTIONS_H
