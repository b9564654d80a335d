// Compares a device's results with the reference's.
#ifndef AIR_RUN_CHECK_H
#define AIR_RUN_CHECK_H

#include "Run/Execution.h"

namespace mlir::air {

/// Sets the result's status and message. `runVariant(n)` runs the reference
/// again, in the nth of the other ways that Metal allows.
void check(const Job &job, const Execution &reference, const Execution &device,
           llvm::function_ref<llvm::Expected<Execution>(unsigned)> runVariant,
           RunResult &result);

} // namespace mlir::air

#endif // AIR_RUN_CHECK_H
