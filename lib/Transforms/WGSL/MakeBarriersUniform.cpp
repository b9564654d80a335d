// --make-barriers-uniform. It cuts the graph of WGSL's uniformity analysis at
// each branch that a barrier depends on:
//
//   if (buffer[0] > 1)        if (is_first_thread)
//     barrier();         =>     agreed = buffer[0] > 1;
//                             if (workgroupUniformLoad(&agreed))
//                               barrier();
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "Transforms/Utils/SPIRV/StageVariables.h"
#include "Transforms/WGSL/Uniformity.h"

namespace mlir::air {

#define GEN_PASS_DEF_MAKEBARRIERSUNIFORM
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

using spirv::StorageClass;

namespace {

/// Hands values from the first thread to all.
class Broadcaster {
public:
  explicit Broadcaster(spirv::ModuleOp module) : builder(module.getContext()) {
    SymbolTable symbols(module);
    Type word = builder.getI32Type();
    agreed = addGlobal(symbols, "agreed", word, StorageClass::Workgroup);
    isFirst = addGlobal(symbols, "is_first_thread", builder.getI1Type(),
                        StorageClass::Private);
    Location loc = module.getLoc();
    builder.setInsertionPointToStart(
        &symbols
             .lookup<spirv::FuncOp>(getChosenEntryPoint(module).first.getFn())
             .front());
    Value index = loadBuiltIn(builder, loc, module,
                              spirv::BuiltIn::LocalInvocationIndex, word);
    Value holds = spirv::IEqualOp::create(
        builder, loc, index, createConstantInt(builder, loc, word, 0));
    spirv::StoreOp::create(builder, loc, createReference(builder, loc, isFirst),
                           holds);
  }

  void broadcast(OpOperand &condition) {
    Location loc = condition.getOwner()->getLoc();
    builder.setInsertionPoint(condition.getOwner());
    Type word = builder.getI32Type(), type = condition.get().getType();
    Value zero = createConstantInt(builder, loc, word, 0);
    Value own = type.isInteger(1)
                    ? spirv::SelectOp::create(
                          builder, loc, condition.get(),
                          createConstantInt(builder, loc, word, 1), zero)
                    : createBitcast(builder, loc, condition.get(), word);
    Value place = createReference(builder, loc, agreed);
    Value stores = spirv::LoadOp::create(
        builder, loc, createReference(builder, loc, isFirst));
    SelectionBuilder selection(builder, loc, {});
    Block *first = selection.addArm(), *others = selection.addArm();
    spirv::BranchConditionalOp::create(builder, loc, stores, first, {}, others,
                                       {});
    selection.fillArm(first, [&] {
      spirv::StoreOp::create(builder, loc, place, own);
      return SmallVector<Value>();
    });
    selection.fillArm(others, [] { return SmallVector<Value>(); });
    selection.finish();
    Value all = UniformLoadOp::create(builder, loc, word, place);
    condition.set(type.isInteger(1)
                      ? spirv::INotEqualOp::create(builder, loc, all, zero)
                      : createBitcast(builder, loc, all, type));
  }

private:
  OpBuilder builder;
  spirv::GlobalVariableOp agreed, isFirst;
};

struct MakeBarriersUniform
    : impl::MakeBarriersUniformBase<MakeBarriersUniform> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (failed(run(module)))
        return signalPassFailure();
  }

  static LogicalResult run(spirv::ModuleOp module) {
    FailureOr<DoubtfulBranches> found = findDoubtfulBranches(module);
    if (failed(found))
      return failure();
    if (!found->varying.empty() && !isFromAir(module))
      return emitError(found->varying[0]->getLoc(),
                       "WGSL has no barrier under a condition that may differ "
                       "between threads, as one in '")
             << getDebugName(
                    found->varying[0]->getParentOfType<spirv::FuncOp>())
             << "' does; if it cannot, spirv-opt -O may show that";
    llvm::SetVector<Operation *> branches(llvm::from_range, found->varying);
    branches.insert_range(found->suspect);
    countStatistic("broadcast-conditions", branches.size());
    if (branches.empty())
      return success();
    Broadcaster broadcaster(module);
    for (Operation *branch : branches)
      broadcaster.broadcast(branch->getOpOperand(0));
    return success();
  }
};

} // namespace
} // namespace mlir::air
