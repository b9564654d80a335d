#include "Transforms/Utils/SPIRV/StageVariables.h"

namespace mlir::air {

bool belongsTo(spirv::GlobalVariableOp variable, spirv::EntryPointOp entry) {
  return !entry->getParentOp()->hasAttr(versionAttrName) ||
         llvm::is_contained(entry.getInterface(),
                            FlatSymbolRefAttr::get(variable));
}

Addresses findAddresses(spirv::ModuleOp module) {
  Addresses addresses;
  module.walk([&](spirv::AddressOfOp address) {
    addresses[address.getVariableAttr().getAttr()].push_back(address);
  });
  return addresses;
}

ArrayRef<spirv::Decoration> getStageDecorations() {
  using enum spirv::Decoration;
  static constexpr spirv::Decoration all[] = {BuiltIn,  Location, Component,
                                              Index,    Flat,     NoPerspective,
                                              Centroid, Sample,   Invariant};
  return all;
}

void removeDecoration(Operation *op, spirv::Decoration decoration) {
  op->removeAttr(grammar::getDecorationAttrName(uint32_t(decoration)));
}

static Type withoutDecorations(Type type) {
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return spirv::ArrayType::get(withoutDecorations(array.getElementType()),
                                 array.getNumElements());
  if (auto members = dyn_cast<spirv::StructType>(type))
    return spirv::StructType::get(
        llvm::map_to_vector(members.getElementTypes(), withoutDecorations));
  return type;
}

static Type getPrivatePointer(Type pointer) {
  return spirv::PointerType::get(withoutDecorations(getPointee(pointer)),
                                 spirv::StorageClass::Private);
}

/// Values keep the types that they had.
static void convertAccess(Operation *op, Type plain) {
  OpBuilder builder(op);
  if (getOpcode(op) == spv::OpStore && op->getOperand(1).getType() != plain)
    op->setOperand(1, createInst(builder, op->getLoc(), "OpCopyLogical", plain,
                                 op->getOperand(1)));
  if (getOpcode(op) != spv::OpLoad || op->getResult(0).getType() == plain)
    return;
  Value loaded = op->getResult(0);
  builder.setInsertionPointAfter(op);
  Value copy = createInst(builder, op->getLoc(), "OpCopyLogical",
                          loaded.getType(), loaded);
  loaded.setType(plain);
  loaded.replaceAllUsesExcept(copy, copy.getDefiningOp());
}

void makePrivate(spirv::GlobalVariableOp variable,
                 ArrayRef<Operation *> addresses) {
  for (spirv::Decoration decoration : getStageDecorations())
    removeDecoration(variable, decoration);
  variable.setType(getPrivatePointer(variable.getType()));
  SmallVector<Operation *> pointers(addresses);
  while (!pointers.empty()) {
    Value pointer = pointers.pop_back_val()->getResult(0);
    pointer.setType(getPrivatePointer(pointer.getType()));
    for (Operation *user : llvm::to_vector(pointer.getUsers()))
      if (isAccessChain(user) || getOpcode(user) == spv::OpCopyObject)
        pointers.push_back(user);
      else
        convertAccess(user, getPointee(pointer.getType()));
  }
}

} // namespace mlir::air
