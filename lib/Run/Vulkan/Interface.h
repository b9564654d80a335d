// Whether a reflection describes the module that it was given with.
#ifndef AIR_RUN_VULKAN_INTERFACE_H
#define AIR_RUN_VULKAN_INTERFACE_H

#include "Run/Vulkan/Reflection.h"

namespace mlir::air::vulkan {

/// Fails unless the reflection has the entry point of the module, which must be
/// valid, its capabilities, and the descriptors, push constants and
/// specialization constants that it uses.
llvm::Error checkInterface(llvm::ArrayRef<uint32_t> words,
                           const Reflection &reflection);

} // namespace mlir::air::vulkan

#endif // AIR_RUN_VULKAN_INTERFACE_H
