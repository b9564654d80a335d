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

bool hasDeclaredBuffers(spirv::ModuleOp module) {
  return llvm::any_of(module.getOps<spirv::GlobalVariableOp>(),
                      [](spirv::GlobalVariableOp variable) {
                        return variable->hasAttr(spellingAttrName) &&
                               variable.storageClass() ==
                                   spirv::StorageClass::StorageBuffer;
                      });
}

NeededVersion findNeededVersion(spirv::ModuleOp module) {
  using enum spirv::MemorySemantics;
  NeededVersion needed;
  auto need = [&](Operation *op, unsigned since, StringRef feature) {
    if (llvm::VersionTuple version(since / 10, since % 10);
        version > needed.least)
      needed = {version, feature.str(), op,
                std::max(version, needed.preferred)};
  };
  for (FunctionConstantAttr constant : Reflection::of(module).constants)
    if (constant.getTypeName().starts_with("bfloat"))
      need(module, 31, "bfloat");
  module.walk([&](Operation *op) {
    if (auto fence = dyn_cast<spirv::MemoryBarrierOp>(op);
        fence && bitEnumContainsAny(fence.getMemorySemantics(),
                                    UniformMemory | WorkgroupMemory))
      need(op, 32, "an atomic fence");
    if (auto variable = dyn_cast<spirv::GlobalVariableOp>(op);
        variable &&
        variable.storageClass() == spirv::StorageClass::StorageBuffer &&
        isDecoratedAnywhere(variable, spirv::Decoration::Coherent))
      need(op, 32, "a coherent buffer");
    if (auto call = dyn_cast<MetalOp>(op); call && call.getSince())
      need(op, *call.getSince(), "the call " + call.getSpelling().str());
    if (auto info = dyn_cast<TypeInfoOp>(op); info && info.getMemberSpellings())
      for (StringRef member :
           info.getMemberSpellingsAttr().getAsValueRange<StringAttr>())
        need(op,
             member.contains("bfloat")            ? 31
             : member.starts_with("atomic_float") ? 30
             : member.starts_with("atomic_ulong") ? 24
                                                  : 0,
             member.split(' ').first);
    if (auto held = op->getAttrOfType<StringAttr>(spellingAttrName))
      need(op, held == "atomic_float" ? 30 : 0, held);
    for (Type type : op->getResultTypes())
      if (getElementTypeOrSelf(type).isF64())
        need(op, 31, "bfloat");
    if (isa<spirv::AtomicUMinOp, spirv::AtomicUMaxOp>(op) &&
        op->getResult(0).getType().isInteger(64))
      need(op, 24, "a 64-bit atomic");
    // Before that it is a loop.
    if (isa<spirv::EXTAtomicFAddOp>(op))
      needed.preferred = std::max(needed.preferred, llvm::VersionTuple(3, 0));
  });
  return needed;
}

} // namespace mlir::air
