// How a process that is about to die says why.
#ifndef AIR_ISOLATION_REPORT_H
#define AIR_ISOLATION_REPORT_H

#include "llvm/ADT/StringRef.h"

namespace mlir::air {

/// As `containFailures`, but `report` gets the reason, in a signal handler.
void containFailuresWith(void (*report)(llvm::StringRef reason));

} // namespace mlir::air

#endif // AIR_ISOLATION_REPORT_H
