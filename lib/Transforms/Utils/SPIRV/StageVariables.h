// What the passes on a stage's inputs and outputs have in common.
#ifndef AIR_TRANSFORMS_UTILS_SPIRV_STAGEVARIABLES_H
#define AIR_TRANSFORMS_UTILS_SPIRV_STAGEVARIABLES_H

#include "SPIRV/Queries.h"

namespace mlir::air {

/// Only a module that was read from SPIR-V lists its entry points' variables.
bool belongsTo(spirv::GlobalVariableOp variable, spirv::EntryPointOp entry);

/// The ops that take the address of each variable, by its name.
using Addresses = DenseMap<StringAttr, SmallVector<Operation *>>;
Addresses findAddresses(spirv::ModuleOp module);

/// Those that place an input or output, and say how it is interpolated.
ArrayRef<spirv::Decoration> getStageDecorations();
void removeDecoration(Operation *op, spirv::Decoration decoration);

/// Makes an input or output a private variable, which has no decorations.
void makePrivate(spirv::GlobalVariableOp variable,
                 ArrayRef<Operation *> addresses);

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_SPIRV_STAGEVARIABLES_H
