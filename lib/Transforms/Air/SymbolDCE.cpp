// MLIR's own pass looks for the attributes of a spirv.module among the symbols
// around it, and would remove the constants that only those name.
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/Statistics.h"
#include "SPIRV/Queries.h"

namespace mlir::air {

#define GEN_PASS_DEF_SYMBOLDCE
#include "AirDialect/Transforms/Air/Passes.h.inc"

static bool isDiscardable(Operation *op, bool hasEntryPoints) {
  if (auto function = dyn_cast<spirv::FuncOp>(op); function && hasEntryPoints)
    return !function.getLinkageAttributes();
  auto symbol = dyn_cast<SymbolOpInterface>(op);
  return symbol && symbol.isPrivate() && symbol.canDiscardOnUseEmpty();
}

static void eraseDeadSymbols(Operation *table) {
  Block &body = table->getRegion(0).front();
  bool hasEntryPoints = !body.getOps<spirv::EntryPointOp>().empty();
  SymbolTable symbols(table);
  llvm::SetVector<Operation *> live;
  auto keep = [&](StringAttr name) {
    if (Operation *symbol = name ? symbols.lookup(name) : nullptr)
      live.insert(symbol);
  };
  auto keepNamedBy = [&](Operation *op) {
    op->getAttrDictionary().walk(
        [&](SymbolRefAttr reference) { keep(reference.getRootReference()); });
  };

  for (Operation &op : body)
    if (!isDiscardable(&op, hasEntryPoints))
      live.insert(&op);
  keepNamedBy(table);
  keep(table->getAttrOfType<StringAttr>(workgroupSizeAttrName));
  for (size_t next = 0; next < live.size(); ++next)
    live[next]->walk(keepNamedBy);

  countStatistic("erased-symbols", body.getOperations().size() - live.size());
  for (Operation &op : llvm::make_early_inc_range(body))
    if (!live.contains(&op))
      op.erase();
}

namespace {
struct SymbolDCE : impl::SymbolDCEBase<SymbolDCE> {
  void runOnOperation() override {
    if (!getOperation()->hasTrait<OpTrait::SymbolTable>()) {
      emitError(getOperation()->getLoc(), "--symbol-dce runs on a module");
      return signalPassFailure();
    }
    getOperation()->walk([](Operation *op) {
      if (op->hasTrait<OpTrait::SymbolTable>())
        eraseDeadSymbols(op);
    });
  }
};
} // namespace

} // namespace mlir::air
