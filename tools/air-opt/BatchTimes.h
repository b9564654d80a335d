// --mlir-timing for a batch, whose entries are compiled in other processes.
#ifndef AIR_OPT_BATCHTIMES_H
#define AIR_OPT_BATCHTIMES_H

#include "mlir/Support/Timing.h"

namespace mlir::air {

/// Runs `body` with a scope to time in, or with null if the flag is not given.
/// Returns the times as text, which is then empty.
std::string recordTimes(function_ref<void(TimingScope *)> body);

/// Prints the sum of such records as MLIR prints one, if the flag is given.
void printTimes(ArrayRef<std::string> records);

} // namespace mlir::air

#endif // AIR_OPT_BATCHTIMES_H
