// The patterns of --guard-division, and the parts that they are made of.
#ifndef AIRDIALECT_TRANSFORMS_SPIRV_GUARDDIVISION_H
#define AIRDIALECT_TRANSFORMS_SPIRV_GUARDDIVISION_H

#include "AirDialect/Analysis/SPIRV/Divisors.h"
#include "AirDialect/Transforms/SPIRV/InstructionPattern.h"

#include "mlir/IR/SymbolTable.h"

namespace mlir::air {

/// Adds `unsigned-division`, `signed-division` and `spec-constant-division`.
/// The last adds the symbols that it makes to `symbols`.
void populateGuardDivisionPatterns(RewritePatternSet &patterns,
                                   SymbolTableCollection &symbols);

/// Whether `op` has the two integer operands that a division must have.
bool hasIntegerOperands(Operation *op);

/// Builds `value == number`, lane by lane.
Value createEquals(OpBuilder &builder, Location loc, Value value,
                   uint64_t number);

/// Has `division` divide by one in the lanes where `condition` holds.
void divideByOneWhere(RewriterBase &rewriter, Operation *division,
                      Value condition);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_SPIRV_GUARDDIVISION_H
