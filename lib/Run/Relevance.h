// Tells the user of flags that a run would ignore, or that contradict others.
#ifndef AIR_RUN_RELEVANCE_H
#define AIR_RUN_RELEVANCE_H

#include "Run/Vulkan/Pipeline.h"

namespace mlir::air {

/// `modules` are what the device runs, the vertex function first; there are
/// none if only the reference runs.
llvm::Error checkRelevance(const Program &program, const Job &job,
                           llvm::ArrayRef<vulkan::Module> modules,
                           std::string &warnings);

} // namespace mlir::air

#endif // AIR_RUN_RELEVANCE_H
