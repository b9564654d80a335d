#include "AirDialect/Error.h"
#include "Link/Rays/Query.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace mlir::air::link {

/// The functions that may call this one, however indirectly; null stands for
/// any call through a pointer.
static SmallSetVector<Function *, 8> findCallers(Function &callee) {
  SmallSetVector<Function *, 8> callers;
  callers.insert(&callee);
  for (unsigned next = 0; next < callers.size(); ++next)
    if (Function *function = callers[next])
      for (Use &use : function->uses()) {
        auto *call = dyn_cast<CallInst>(use.getUser());
        callers.insert(call && call->isCallee(&use) ? call->getFunction()
                                                    : nullptr);
      }
  return callers;
}

Error checkLifetime(CallInst &made) {
  SmallSetVector<Instruction *, 8> users;
  users.insert(&made);
  bool isKept = false;
  for (unsigned next = 0; next < users.size(); ++next) {
    Instruction *user = users[next];
    auto *store = dyn_cast<StoreInst>(user);
    if (isa<ReturnInst>(user) ||
        (store &&
         !isa<AllocaInst>(store->getPointerOperand()->stripInBoundsOffsets())))
      return makeError("an intersection query that outlives its function is "
                       "not supported");
    isKept |= store != nullptr;
    // The second part of a callback's pair is the payload.
    auto *part = dyn_cast<ExtractValueInst>(user);
    if (user == &made || (part && part->getIndices()[0] == 0) ||
        isa<CastInst, PHINode, SelectInst, InsertValueInst>(user))
      for (User *further : user->users())
        users.insert(cast<Instruction>(further));
  }
  SmallSetVector<Function *, 8> callers = findCallers(*made.getFunction());
  auto isUsedAfter = [&](Instruction &recursion) {
    return isKept || any_of(drop_begin(users), [&](Instruction *user) {
             auto *call = dyn_cast<CallInst>(user);
             return call &&
                    !call->getCalledOperand()->getName().starts_with(
                        "air.deallocate") &&
                    isPotentiallyReachable(&recursion, user);
           });
  };
  for (Instruction &each : instructions(*made.getFunction()))
    if (auto *call = dyn_cast<CallInst>(&each);
        call && callers.contains(call->getCalledFunction()) &&
        isPotentiallyReachable(&made, call) && isUsedAfter(each))
      return makeError("an intersection query that is kept across a recursive "
                       "call is not supported");
  return Error::success();
}

} // namespace mlir::air::link
