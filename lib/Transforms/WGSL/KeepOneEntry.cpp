// --keep-one-entry. What another entry point needs must not keep this one from
// being written, nor count towards its limits.
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/StageVariables.h"

namespace mlir::air {

#define GEN_PASS_DEF_KEEPONEENTRY
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

/// The functions and variables that the entry reaches.
static DenseSet<Operation *> findReached(spirv::EntryPointOp entry,
                                         const SymbolTable &symbols) {
  llvm::SetVector<Operation *> reached;
  reached.insert(symbols.lookup(entry.getFn()));
  for (size_t next = 0; next < reached.size(); ++next)
    reached[next]->walk([&](Operation *op) {
      if (auto call = dyn_cast<spirv::FunctionCallOp>(op))
        reached.insert(symbols.lookup(call.getCallee()));
      else if (auto address = dyn_cast<spirv::AddressOfOp>(op);
               address && !address.use_empty())
        reached.insert(symbols.lookup(address.getVariable()));
      else if (address)
        address.erase();
    });
  return {llvm::from_range, reached};
}

static void keep(spirv::ModuleOp module, spirv::EntryPointOp entry,
                 StringRef name) {
  SymbolTable symbols(module);
  DenseSet<Operation *> reached = findReached(entry, symbols);
  auto isKept = [&](Operation &op) {
    if (auto variable = dyn_cast<spirv::GlobalVariableOp>(op))
      return reached.contains(&op) ||
             (variable.storageClass() == spirv::StorageClass::Output &&
              belongsTo(variable, entry));
    if (auto mode = dyn_cast<spirv::ExecutionModeOp>(op))
      return mode.getFn() == entry.getFn();
    if (getOpcode(&op) == spv::OpExecutionModeId)
      return llvm::is_contained(cast<GlobalInstOp>(op).getArguments(),
                                entry.getFnAttr());
    return &op == entry || reached.contains(&op) ||
           !isa<spirv::FuncOp, spirv::EntryPointOp>(op);
  };
  Builder builder(module);
  if (Operation *function = symbols.lookup(entry.getFn());
      function->hasAttr(entryNamesAttrName))
    function->setAttr(entryNamesAttrName, builder.getStrArrayAttr(name));
  SmallVector<Operation *> dropped;
  for (Operation &op : *module.getBody())
    if (!isKept(op))
      dropped.push_back(&op);
  entry.setInterfaceAttr(builder.getArrayAttr(
      llvm::filter_to_vector(entry.getInterface(), [&](Attribute symbol) {
        return isKept(
            *symbols.lookup(cast<FlatSymbolRefAttr>(symbol).getAttr()));
      })));
  countStatistic("dropped-ops", dropped.size());
  for (Operation *op : dropped)
    op->erase();
}

namespace {
struct KeepOneEntry : impl::KeepOneEntryBase<KeepOneEntry> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      auto [entry, name] = getChosenEntryPoint(module);
      if (!entry) {
        emitError(module.getLoc(), "WGSL needs an entry point");
        return signalPassFailure();
      }
      // Debug information names what is to go.
      dropDebugInformation(module);
      keep(module, entry, name);
    }
  }
};
} // namespace

} // namespace mlir::air
