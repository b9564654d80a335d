#include "SPIRV/MetalInterface.h"

namespace mlir::air {

DenseSet<Operation *> findLiveVariables(spirv::ModuleOp module,
                                        const Reflection &reflection) {
  DenseSet<Attribute> referenced;
  module.walk([&](Operation *op) {
    if (FlatSymbolRefAttr symbol = getReferencedSymbol(op);
        symbol && !op->use_empty())
      referenced.insert(symbol.getAttr());
  });
  DenseSet<const Resource *> addressed;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (const Resource *resource = reflection.findResource(variable);
        resource && isBufferAddress(variable))
      addressed.insert(resource);
  DenseSet<Operation *> live;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (referenced.contains(variable.getSymNameAttr()) ||
        addressed.contains(reflection.findResource(variable)))
      live.insert(variable);
  return live;
}

bool isAtomicFence(spirv::MemoryBarrierOp fence) {
  using enum spirv::MemorySemantics;
  return bitEnumContainsAny(fence.getMemorySemantics(),
                            UniformMemory | WorkgroupMemory);
}

} // namespace mlir::air
