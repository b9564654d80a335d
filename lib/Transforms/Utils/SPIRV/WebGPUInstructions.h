// The forms of instructions that WebGPU lacks or wgpu misreads. The patterns
// that replace them, and the check that none is left, ask the same questions.
#ifndef AIR_TRANSFORMS_UTILS_SPIRV_WEBGPUINSTRUCTIONS_H
#define AIR_TRANSFORMS_UTILS_SPIRV_WEBGPUINSTRUCTIONS_H

#include "SPIRV/Queries.h"

namespace mlir::air {

/// WebGPU takes the signedness of an operation from its types, not from its
/// opcode. Whether `op` has an integer of another signedness than its opcode.
bool hasWrongSignedness(Operation *op);
/// Builds an instruction with a result, and the bitcasts around it that give
/// its integers the right signedness.
Value createWithSignedness(OpBuilder &builder, Location loc,
                           const grammar::Instruction &instruction, Type type,
                           ValueRange operands);

/// Whether a constant has an infinity or NaN, for which WebGPU has no literal.
bool isNonFinite(spirv::ConstantOp constant);
void populateNonFiniteConstantPatterns(RewritePatternSet &patterns,
                                       const SymbolTable &symbols);
/// Erases the constants at module level that those patterns have replaced.
void dropNonFiniteGlobals(spirv::ModuleOp module, SymbolTable &symbols);
bool selectsComposites(Operation *op);

/// The mask of the image operands of `op`, or zero.
uint32_t getImageOperands(Operation *op);
constexpr uint32_t imageOffsetMasks =
    uint32_t(spv::ImageOperandsConstOffsetMask) | spv::ImageOperandsOffsetMask;

/// wgpu passes a value from one block to another through a variable, which can
/// hold no pointer or handle. Whether `use` is of such a value, and one that
/// can be made again.
bool isFarPointer(OpOperand &use);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_WEBGPUINSTRUCTIONS_H
