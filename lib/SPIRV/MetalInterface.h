// What the MSL writer, and the pass that checks its input, must agree on.
#ifndef AIR_SPIRV_METALINTERFACE_H
#define AIR_SPIRV_METALINTERFACE_H

#include "AirDialect/Reflection.h"
#include "SPIRV/Queries.h"

#include "llvm/Support/VersionTuple.h"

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

/// Whether any buffer has the type that its source declares.
bool hasDeclaredBuffers(spirv::ModuleOp module);

struct NeededVersion {
  /// Below this one, MSL lacks `feature`, which `op` uses.
  llvm::VersionTuple least;
  std::string feature;
  Operation *op = nullptr;
  /// The one to write, unless another is asked for.
  llvm::VersionTuple preferred{2, 3};
};
/// Of a module from AIR.
NeededVersion findNeededVersion(spirv::ModuleOp module);

} // namespace mlir::air

#endif // AIR_SPIRV_METALINTERFACE_H
