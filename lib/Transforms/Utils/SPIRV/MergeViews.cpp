// An entry point of WebGPU has one variable for a binding. Several entry points
// may each have their own, so their module is left alone.
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/StageVariables.h"

namespace mlir::air {

using spirv::GlobalVariableOp;
using Views =
    std::map<std::pair<uint32_t, uint32_t>, SmallVector<GlobalVariableOp>>;

static Views findViews(spirv::ModuleOp module,
                       ArrayRef<GlobalVariableOp> variables) {
  Views views;
  if (!llvm::hasSingleElement(module.getOps<spirv::EntryPointOp>()))
    return views;
  for (GlobalVariableOp variable : variables)
    if (std::optional<uint32_t> binding = variable.getBinding())
      views[{variable.getDescriptorSet().value_or(0), *binding}].push_back(
          variable);
  std::erase_if(views,
                [](const auto &entry) { return entry.second.size() < 2; });
  return views;
}

static bool haveOneType(ArrayRef<GlobalVariableOp> views) {
  return llvm::all_equal(llvm::map_range(
      views, [](GlobalVariableOp view) { return view.getType(); }));
}

DenseSet<Operation *>
findOverlaidBuffers(spirv::ModuleOp module,
                    ArrayRef<GlobalVariableOp> variables) {
  DenseSet<Operation *> overlaid;
  for (const auto &[place, views] : findViews(module, variables))
    if (!haveOneType(views))
      overlaid.insert_range(views);
  return overlaid;
}

void mergeViews(spirv::ModuleOp module) {
  Views all =
      findViews(module, llvm::to_vector(module.getOps<GlobalVariableOp>()));
  if (all.empty())
    return;
  Addresses addresses = findAddresses(module);
  DenseSet<Attribute> gone;
  for (auto &[place, views] : all) {
    if (!haveOneType(views))
      continue;
    for (GlobalVariableOp view : llvm::drop_begin(views)) {
      for (auto access :
           {spirv::Decoration::NonWritable, spirv::Decoration::NonReadable})
        if (!getDecoration(view, access))
          removeDecoration(views[0], access);
      for (Operation *address : addresses.lookup(view.getSymNameAttr()))
        cast<spirv::AddressOfOp>(address).setVariable(views[0].getSymName());
      gone.insert(FlatSymbolRefAttr::get(view));
      view.erase();
    }
  }
  for (auto entry : module.getOps<spirv::EntryPointOp>())
    entry.setInterfaceAttr(ArrayAttr::get(
        module.getContext(),
        llvm::filter_to_vector(entry.getInterface(), [&](Attribute symbol) {
          return !gone.contains(symbol);
        })));
}

} // namespace mlir::air
