// Divides a patch's domain into triangles, after the rules of the Vulkan
// specification.
#ifndef AIR_RUN_REFERENCE_TESSELLATOR_H
#define AIR_RUN_REFERENCE_TESSELLATOR_H

#include "Run/Execution.h"

namespace mlir::air::reference {

/// Each corner is a position in the patch.
using DomainTriangle = std::array<Texel, 3>;

/// The factors are Metal's record: four for a triangle, and six for a quad.
/// `liberty` picks the diagonals, and the place and the length of an edge's
/// shorter segments.
std::vector<DomainTriangle> tessellate(llvm::ArrayRef<double> factors,
                                       const Options &options,
                                       unsigned liberty);

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_TESSELLATOR_H
