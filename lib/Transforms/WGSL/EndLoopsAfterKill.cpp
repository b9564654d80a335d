// --end-loops-after-kill. The caller of a function that has discarded goes on,
// with a result that means nothing:
//
//   while (t < far)              while (t < far) {
//     t = step_or_kill(t);   =>    if (discarded) kill;
//                                  t = step_or_kill(t);
//                                }
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_ENDLOOPSAFTERKILL
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

/// If `op` may run for ever: the op in front of which each round starts.
static Operation *findRound(Operation *op) {
  if (auto loop = dyn_cast<spirv::LoopOp>(op))
    return loop.getBody().empty() ? nullptr : &loop.getHeaderBlock()->back();
  auto header = dyn_cast<HeaderOp>(op);
  return (header && header.getContinueTarget()) ||
                 getOpcode(op) == spv::OpAtomicCompareExchange
             ? op
             : nullptr;
}

static void killIf(OpBuilder &builder, Location loc, Value condition) {
  SelectionBuilder selection(builder, loc, {});
  Block *kills = selection.addArm(), *goesOn = selection.addArm();
  spirv::BranchConditionalOp::create(builder, loc, condition, kills, {}, goesOn,
                                     {});
  selection.fillArm(goesOn, [] { return SmallVector<Value>(); });
  builder.setInsertionPointToEnd(kills);
  spirv::KillOp::create(builder, loc);
}

static void endLoops(spirv::ModuleOp module, spirv::EntryPointOp entry) {
  SmallVector<Operation *> kills, rounds;
  for (auto function : module.getOps<spirv::FuncOp>())
    function.walk([&](Operation *op) {
      if (getOpcode(op) == spv::OpKill && function.getName() != entry.getFn())
        kills.push_back(op);
      else if (Operation *round = findRound(op))
        rounds.push_back(round);
    });
  if (kills.empty() || rounds.empty())
    return;
  countStatistic("ended-loops", rounds.size());
  SymbolTable symbols(module);
  OpBuilder builder(module.getContext());
  Type type = builder.getI1Type();
  spirv::GlobalVariableOp flag =
      addGlobal(symbols, "discarded", type, spirv::StorageClass::Private);
  setInitializer(flag, builder.getBoolAttr(false));
  for (Operation *kill : kills) {
    Location loc = kill->getLoc();
    builder.setInsertionPoint(kill);
    Value yes = spirv::ConstantOp::getOne(type, loc, builder);
    spirv::StoreOp::create(builder, loc, createReference(builder, loc, flag),
                           yes);
  }
  for (Operation *round : rounds) {
    Location loc = round->getLoc();
    builder.setInsertionPoint(round);
    killIf(builder, loc,
           spirv::LoadOp::create(builder, loc,
                                 createReference(builder, loc, flag)));
  }
}

namespace {
struct EndLoopsAfterKill : impl::EndLoopsAfterKillBase<EndLoopsAfterKill> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (spirv::EntryPointOp entry = getChosenEntryPoint(module).first;
          entry && entry.getExecutionModel() == spirv::ExecutionModel::Fragment)
        endLoops(module, entry);
  }
};
} // namespace

} // namespace mlir::air
