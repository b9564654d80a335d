// Rewrites of what the dialect has no form for, into LLVM that it has.
#include "Import/Prepare.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"

using namespace llvm;

namespace mlir::air {

static bool onlyLogs(Function &helper, Function &log) {
  return helper.getReturnType()->isVoidTy() &&
         all_of(instructions(helper), [&](Instruction &instruction) {
           if (auto *store = dyn_cast<StoreInst>(&instruction))
             return isa<AllocaInst>(
                 getUnderlyingObject(store->getPointerOperand()));
           auto *call = dyn_cast<CallInst>(&instruction);
           return !instruction.mayWriteToMemory() ||
                  instruction.isLifetimeStartOrEnd() ||
                  isa<VAStartInst, VAEndInst>(instruction) ||
                  (call && call->getCalledFunction() == &log);
         });
}

bool dropLogging(Module &module) {
  Function *log = module.getFunction("air.os_log");
  if (!log || !log->getReturnType()->isVoidTy())
    return false;
  // The arguments are gathered by a variadic helper, which cannot be inlined.
  SetVector<Function *> dropped;
  for (User *user : log->users())
    if (auto *call = dyn_cast<CallInst>(user);
        call && call->getFunction()->isVarArg() &&
        onlyLogs(*call->getFunction(), *log))
      dropped.insert(call->getFunction());
  dropped.insert(log);
  SetVector<CallInst *> calls;
  for (Function *function : dropped)
    for (User *user : function->users())
      if (auto *call = dyn_cast<CallInst>(user);
          call && call->getCalledFunction() == function)
        calls.insert(call);
  for (CallInst *call : calls)
    call->eraseFromParent();
  return !calls.empty();
}

void splitPointerVectors(Function &function) {
  auto isPointerVector = [](llvm::Value *value) {
    return value->getType()->isVectorTy() &&
           value->getType()->isPtrOrPtrVectorTy();
  };
  if (none_of(instructions(function), [&](Instruction &instruction) {
        return isPointerVector(&instruction) ||
               any_of(instruction.operand_values(), isPointerVector);
      }))
    return;
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  ScalarizerPassOptions options;
  options.ScalarizeLoadStore = true;
  ScalarizerPass(options).run(function, analyses);
  foldConstants(function);
}

} // namespace mlir::air
