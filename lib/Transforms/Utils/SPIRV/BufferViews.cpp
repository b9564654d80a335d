// A view is a copy of a buffer's variable with another element type:
//
//   @a bind(0, 1) : rtarray<i32>   =>   @a             bind(0, 1) {aliased}
//                                       @a_as_16_bytes bind(0, 1) {aliased}
#include "AirDialect/Transforms/SPIRV/WideAccess.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

using spirv::Decoration;

/// Variables of one binding and type may still differ in what they promise.
BufferViews::Key BufferViews::getKey(Operation *variable, Type type) {
  unsigned promises = 0;
  for (Decoration each : {Decoration::NonWritable, Decoration::NonReadable,
                          Decoration::Coherent, Decoration::Volatile})
    promises = 2 * promises + bool(getDecoration(variable, each));
  auto global = cast<spirv::GlobalVariableOp>(variable);
  return {global.getDescriptorSetAttr(), global.getBindingAttr(), type,
          promises};
}

BufferViews::BufferViews(Operation *module) : symbols(module) {
  for (auto variable :
       cast<spirv::ModuleOp>(module).getOps<spirv::GlobalVariableOp>())
    known.try_emplace(getKey(variable, variable.getType()), variable);
}

/// A block of one runtime array, with the decorations that `of` has on members.
static Type getViewType(spirv::GlobalVariableOp of, Type element) {
  Type pointee = getPointee(of.getType());
  auto block = cast<spirv::StructType>(stripArrays(pointee));
  SmallVector<spirv::StructType::StructDecorationInfo> ofBlock;
  block.getStructDecorations(ofBlock);
  SmallVector<spirv::StructType::MemberDecorationInfo> ofMember;
  auto inherit = [&](Decoration decoration, bool applies) {
    if (applies && !getDecoration(of, decoration))
      ofMember.emplace_back(0, decoration, UnitAttr::get(of.getContext()));
  };
  inherit(Decoration::Coherent, isDecoratedAnywhere(of, Decoration::Coherent));
  for (Decoration promise : {Decoration::NonWritable, Decoration::NonReadable})
    inherit(promise, isDecoratedThroughout(of, promise));

  Type view = spirv::StructType::get(
      spirv::RuntimeArrayType::get(element,
                                   llvm::PowerOf2Ceil(getPlainSize(element))),
      0, ofMember, ofBlock);
  if (auto descriptors = dyn_cast<spirv::ArrayType>(pointee))
    view = spirv::ArrayType::get(view, descriptors.getNumElements());
  else if (getArrayElement(pointee))
    view = spirv::RuntimeArrayType::get(view);
  return spirv::PointerType::get(view, of.storageClass());
}

Operation *BufferViews::get(Operation *variable, Type element) {
  auto of = cast<spirv::GlobalVariableOp>(variable);
  Type type = getViewType(of, element);
  Operation *&view = known[getKey(of, type)];
  if (!view) {
    spirv::GlobalVariableOp copy = of.clone();
    copy.setType(type);
    copy->removeAttr(nameAttrName);
    copy.setSymName(llvm::formatv("{0}_as_{1}_bytes", of.getSymName(),
                                  getPlainSize(element))
                        .str());
    symbols.insert(copy, std::next(Block::iterator(of)));
    view = copy;
  }
  // A driver may otherwise reorder a write through one with a read of the
  // other.
  if (view != variable && !isDecoratedThroughout(of, Decoration::NonWritable))
    for (Operation *alias : {view, variable}) {
      alias->removeAttr("restrict");
      decorate(alias, Decoration::Aliased);
    }
  return view;
}

} // namespace mlir::air
