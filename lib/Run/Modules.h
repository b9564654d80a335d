// Compiles a program as a job and a device need it.
#ifndef AIR_RUN_MODULES_H
#define AIR_RUN_MODULES_H

#include "Run/Vulkan/Pipeline.h"

namespace mlir::air {

/// A kernel, or the stages of a draw in their order.
llvm::Expected<std::vector<vulkan::Module>>
buildModules(Compiler &compiler, const vulkan::Adapter &adapter,
             const Program &program, const Job &job, std::string &warnings);

} // namespace mlir::air

#endif // AIR_RUN_MODULES_H
