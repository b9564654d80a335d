// --fuse-wide-loads and --fuse-wide-stores. `AccessRuns` says which accesses
// may be fused. The pass offers its patterns the first lane of each run, and
// goes on with the first lane that they have left:
//
//   %x = load a[4 * i]       =>   %v = load a_as_8_bytes[2 * i]
//   %y = load a[4 * i + 1]        %x = extract %v[0]
//                                 %y = extract %v[1]
#include "AirDialect/Transforms/SPIRV/FuseWideAccesses.h"
#include "AirDialect/Transforms/Remarks.h"
#include "AirDialect/Transforms/SPIRV/Passes.h"
#include "SPIRV/MetalInterface.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/ExposeAddresses.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_FUSEWIDELOADS
#define GEN_PASS_DEF_FUSEWIDESTORES
#include "AirDialect/Transforms/SPIRV/Passes.h.inc"

static StringRef describeObstacle(Operation *op) {
  const grammar::Instruction *instruction = op ? getInstruction(op) : nullptr;
  if (!instruction)
    return "control flow";
  if (instruction->opcode == spv::OpStore)
    return "a store that may alias";
  if (instruction->opcode == spv::OpLoad)
    return "a load that may alias or is volatile";
  if (instruction->opcode == spv::OpFunctionCall)
    return "a call";
  return StringSwitch<StringRef>(instruction->family)
      .Case("Atomic", "an atomic")
      .Case("Barrier", "a barrier")
      .Case("Image", "an image access")
      .Default(instruction->name);
}

/// `isDiagnostic` is for --fusion-remarks.
static void remarkNotFused(Operation *access, StringRef name,
                           const Twine &reason, bool isDiagnostic) {
  std::string words = ("not fused with its neighbour: " + reason).str();
  remarkMissed(access, name, words);
  if (isDiagnostic)
    emitRemark(access->getLoc(), words);
}

namespace {

/// Follows what the patterns do.
struct FusionListener : RewriterBase::Listener {
  explicit FusionListener(ProgramOrder &order) : order(order) {}

  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    sources.insert(op);
  }

  void notifyOperationErased(Operation *op) override {
    erased.insert(op);
    order.forget(op);
    sources.erase(op);
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        sources.insert(source);
  }

  void notifyMatchFailure(Location loc,
                          function_ref<void(Diagnostic &)> explain) override {
    explain(lastFailure.emplace(loc, DiagnosticSeverity::Remark));
  }

  ProgramOrder &order;
  DenseSet<Operation *> erased;
  /// The ops that may have no use in the end.
  DenseSet<Operation *> sources;
  std::optional<Diagnostic> lastFailure;
};

} // namespace

/// Offers the patterns each lane that they have not taken yet.
static void fuseRuns(const Pass &pass, spirv::ModuleOp module,
                     const AccessRuns &runs, ProgramOrder &order,
                     RewritePatternSet &&patterns, bool remarks) {
  bool explains = remarks || areRemarksOn(module);
  countStatistic("interrupted-runs", runs.getInterruptions().size());
  if (explains)
    for (auto [access, obstacle] : runs.getInterruptions())
      remarkNotFused(access, "interrupted",
                     describeObstacle(obstacle) + " comes between them",
                     remarks);

  FusionListener listener(order);
  PatternDriver driver(pass, module, std::move(patterns), &listener);
  for (const AccessRun &run : runs.getRuns()) {
    bool isAnyFused = listener.erased.contains(run.front());
    for (const AccessRun::Lane &lane : run.lanes.drop_back())
      if (!listener.erased.contains(lane.accesses.front()))
        isAnyFused |= driver.apply(lane.accesses.front());
    countStatistic("unfused-runs", !isAnyFused);
    if (explains && !isAnyFused && listener.lastFailure)
      remarkNotFused(run.front(), "no-pattern", listener.lastFailure->str(),
                     remarks);
    listener.lastFailure.reset();
  }

  // Only now, since an unused address may be made from a load in a later run.
  eraseWithOperands(llvm::filter_to_vector(listener.sources, [](Operation *op) {
    return isUnused(op) && !isBufferAccess(op);
  }));
}

namespace {

template <typename Generated, typename Runs, auto populate>
struct FusionPass : Generated {
  using Generated::Generated;

  void runOnOperation() override {
    ModuleOp outer = this->getOperation();
    Options options = Options::of(outer);
    options.fusionRemarks |= this->remarks;
    if (!this->alignment.empty())
      if (llvm::Error error =
              options.set("wide-alignment=" + this->alignment.getValue())) {
        emitError(outer.getLoc(), toString(std::move(error)));
        return this->signalPassFailure();
      }

    for (auto module : outer.getOps<spirv::ModuleOp>()) {
      // To join their members would undo the names.
      if (hasDeclaredBuffers(module))
        continue;
      AnalysisManager analyses = this->getAnalysisManager().nest(module);
      exposeAddresses(*this, module, analyses);
      const Runs &runs = analyses.getAnalysis<Runs>();
      auto &order = analyses.getAnalysis<ProgramOrder>();
      WideAccessBuilder builder(module, order);
      RewritePatternSet patterns(&this->getContext());
      populate(patterns, runs, builder, options);
      fuseRuns(*this, module, runs, order, std::move(patterns),
               options.fusionRemarks);
      builder.eraseEmptyGuards();
    }
  }
};

struct FuseWideLoads
    : FusionPass<impl::FuseWideLoadsBase<FuseWideLoads>, LoadRunAnalysis,
                 populateFuseWideLoadsPatterns> {
  using FusionPass::FusionPass;
};

struct FuseWideStores
    : FusionPass<impl::FuseWideStoresBase<FuseWideStores>, StoreRunAnalysis,
                 populateFuseWideStoresPatterns> {
  using FusionPass::FusionPass;
};

} // namespace
} // namespace mlir::air
