// Makes every call a direct one, of its callee's own type.
#ifndef AIR_LINK_CALLS_H
#define AIR_LINK_CALLS_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Error.h"

namespace mlir::air::link {

/// Whether the types differ at most in the names of their structs.
bool haveSameShape(llvm::Type *first, llvm::Type *second);

/// The number that a table or a function pointer is. It is a constant where the
/// pointer is one.
llvm::Value *toNumber(llvm::IRBuilderBase &builder, llvm::Value *pointer);

/// Replaces the call by one of `callees[index]`. Where that is null or there is
/// none, the result is zero, and a fault in the reference.
void callByIndex(llvm::CallInst &call, llvm::Value *index,
                 llvm::ArrayRef<llvm::Function *> callees);

/// The calls of the functions that are only declared, and whose names pass.
llvm::SmallVector<llvm::CallInst *>
listIntrinsicCalls(llvm::Module &module,
                   llvm::function_ref<bool(llvm::StringRef)> test);
/// Whether the call's operands have these types.
bool hasOperands(llvm::CallInst &call, llvm::ArrayRef<llvm::Type *> types);
llvm::Error complainOfTypes(llvm::CallInst &call);

/// Numbers the functions whose address is taken, and calls them by number.
llvm::Error lowerFunctionPointers(llvm::Module &module);

/// Two modules may name one struct differently, or disagree on a function.
llvm::Error matchCallTypes(llvm::Module &module);

} // namespace mlir::air::link

#endif // AIR_LINK_CALLS_H
