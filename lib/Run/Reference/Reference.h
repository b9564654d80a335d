// The CPU reference. It interprets the original LLVM module, and must share
// nothing with the compiler, whose results it judges.
#ifndef AIR_RUN_REFERENCE_REFERENCE_H
#define AIR_RUN_REFERENCE_REFERENCE_H

#include "Run/Execution.h"

namespace mlir::air::reference {

/// Variant 0 is the plain run. Variants 1 to this settle otherwise what Metal
/// leaves open, and variant 1 also looks for data races.
constexpr unsigned variantCount = 8;

llvm::Expected<Execution> execute(const Program &program, const Job &job,
                                  unsigned variant);

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_REFERENCE_H
