// Compares a device's results with the reference's.
#ifndef AIR_RUN_CHECK_H
#define AIR_RUN_CHECK_H

#include "Run/Reference/Reference.h"

namespace mlir::air {

using RunVariant =
    llvm::function_ref<llvm::Expected<Execution>(reference::Variant)>;

/// Sets the result's status and message. If there are differences, the
/// reference runs again in other ways that Metal allows.
void check(const Job &job, const Execution &reference, const Execution &device,
           RunVariant runVariant, RunResult &result);

} // namespace mlir::air

#endif // AIR_RUN_CHECK_H
