// The reflection file, from the attributes that describe a module.
#ifndef AIR_TARGET_REFLECT_H
#define AIR_TARGET_REFLECT_H

#include "SPIRV/Queries.h"

#include "llvm/Support/JSON.h"

namespace mlir::air {

/// The part of the file that does not depend on the kind of output.
llvm::json::Object reflect(spirv::ModuleOp module);
std::string print(llvm::json::Object reflection);

/// The entry of `resources` that a variable belongs to, or null.
llvm::json::Object *findResource(llvm::json::Object &reflection,
                                 Operation *variable);

} // namespace mlir::air

#endif // AIR_TARGET_REFLECT_H
