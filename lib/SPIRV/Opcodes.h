// Kinds of SPIR-V instructions. The grammar has its families as strings, and
// tells the rest only by how an instruction is named.
#ifndef AIR_SPIRV_OPCODES_H
#define AIR_SPIRV_OPCODES_H

#include <spirv/unified1/spirv.hpp>

namespace mlir::air::grammar {

bool isAnnotation(spv::Op opcode);
bool isAtomic(spv::Op opcode);
bool isBarrier(spv::Op opcode);
bool isDebug(spv::Op opcode);
bool isDerivative(spv::Op opcode);
bool isImageInstruction(spv::Op opcode);
bool isModeSetting(spv::Op opcode);
bool isSubgroupInstruction(spv::Op opcode);
bool declaresType(spv::Op opcode);
/// Whether it computes a value or an address from its operands alone.
bool onlyComputes(spv::Op opcode);

/// Whether it is a sample that is no gather, and is not sparse.
bool isPlainSample(spv::Op opcode);
bool hasImplicitLevel(spv::Op opcode);
bool comparesDepth(spv::Op opcode);
bool isProjective(spv::Op opcode);

} // namespace mlir::air::grammar

#endif // AIR_SPIRV_OPCODES_H
