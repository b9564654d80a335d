// What passes count. MLIR's `Pass::Statistic` is of no use here: LLVM's release
// builds compile it away, and its layout depends on NDEBUG.
#ifndef AIRDIALECT_TRANSFORMS_STATISTICS_H
#define AIRDIALECT_TRANSFORMS_STATISTICS_H

#include "llvm/ADT/StringRef.h"

#include <list>
#include <map>
#include <memory>

namespace mlir {
class PassInstrumentation;
} // namespace mlir

namespace mlir::air {

/// Adds to a counter of the pass that is running; adding 0 has it listed. Each
/// pattern has a counter already, under its label.
void countStatistic(llvm::StringRef name, uint64_t amount = 1);
/// For a count that takes work to find.
bool areStatisticsOn();

/// The flag of the pass that this thread runs under `observePasses`, or empty.
llvm::StringRef getRunningPass();

/// Counters by the flag of their pass, in the order in which those first ran.
struct Statistics {
  using Counters = std::map<std::string, uint64_t, std::less<>>;

  Counters &operator[](llvm::StringRef pass);
  void add(const Statistics &other);

  std::list<std::pair<std::string, Counters>> passes;
};

/// Tells counters and remarks which pass they are of. The counts go to
/// `statistics` unless it is null. The context must have no threads.
std::unique_ptr<PassInstrumentation> observePasses(Statistics *statistics);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_STATISTICS_H
