#include "AirDialect/Analysis/PointerAnalysis.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"

#include "mlir/IR/AsmState.h"

namespace mlir::air {

#define GEN_PASS_DEF_PRINTPOINTERROOTS
#include "AirDialect/Transforms/Air/Passes.h.inc"

static std::string describe(Offsets offsets) {
  if (offsets.modulus == 1)
    return "any offset";
  std::string text = std::to_string(offsets.residue);
  if (offsets.span)
    text += ".." + std::to_string(offsets.residue + int64_t(offsets.span));
  if (offsets.modulus)
    text += " + " + std::to_string(offsets.modulus) + "n";
  return text;
}

static std::string describe(unsigned root, const PointerAnalysis &analysis,
                            AsmState &names) {
  if (root <= AddressRoot)
    return root == NullRoot ? "null" : "an address";
  std::string text;
  llvm::raw_string_ostream stream(text);
  analysis.getRoot(root).printAsOperand(stream, names);
  if (analysis.isExposed(root))
    stream << " (exposed)";
  return text;
}

static std::string describe(const Targets &targets,
                            const PointerAnalysis &analysis, AsmState &names) {
  if (targets.roots.empty())
    return "undefined";
  SmallVector<std::string> roots;
  for (unsigned root : targets.roots)
    roots.push_back(describe(root, analysis, names));
  std::string text = llvm::join(roots, " or ");
  if (targets.named().empty())
    return text;
  text += " at " + describe(targets.offsets);
  if (targets.window.span)
    text += ", within " + describe(targets.window);
  return text;
}

namespace {
struct PrintPointerRoots
    : EntryPass<impl::PrintPointerRootsBase<PrintPointerRoots>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    const auto &analysis = getChildAnalysis<PointerAnalysis, EntryOp>(entry);
    AsmState names(entry);
    for (Operation *op : listOps(entry))
      for (Value result : op->getResults())
        if (isReference(result.getType()) && !isRoot(result)) {
          countStatistic("pointers");
          emitRemark(op->getLoc(),
                     describe(analysis.get(result), analysis, names));
        }
    markAllAnalysesPreserved();
    return success();
  }
};
} // namespace

} // namespace mlir::air
