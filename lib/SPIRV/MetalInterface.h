// What the MSL writer, and the pass that checks its input, must agree on.
#ifndef AIR_SPIRV_METALINTERFACE_H
#define AIR_SPIRV_METALINTERFACE_H

#include "AirDialect/Reflection.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

/// The variables of a module from AIR that its Metal function must declare:
/// those that it uses, and the views of each buffer whose address it takes.
DenseSet<Operation *> findLiveVariables(spirv::ModuleOp module,
                                        const Reflection &reflection);

/// Whether the argument is a pointer in MSL.
inline bool isBufferArgument(const Resource &resource) {
  return resource.kind == ResourceKind::Buffer ||
         resource.kind == ResourceKind::ThreadgroupBuffer;
}

/// Of a variable that belongs to a buffer: whether it holds the buffer's
/// address.
inline bool isBufferAddress(spirv::GlobalVariableOp variable) {
  return variable.storageClass() == spirv::StorageClass::Private;
}

/// Whether the fence takes `atomic_thread_fence`, which came with MSL 3.2.
bool isAtomicFence(spirv::MemoryBarrierOp fence);

} // namespace mlir::air

#endif // AIR_SPIRV_METALINTERFACE_H
