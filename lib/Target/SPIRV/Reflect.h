// The reflection file, from the attributes that describe a module.
#ifndef AIR_TARGET_SPIRV_REFLECT_H
#define AIR_TARGET_SPIRV_REFLECT_H

#include "SPIRV/Reflection.h"

namespace mlir::air {

/// Gives a module that was read from SPIR-V the resources and push constants
/// that it has now, so that they can be followed through the passes.
void recordResources(spirv::ModuleOp module);
/// Adds the rest of what such a module's decorations say.
void describeInterface(spirv::ModuleOp module, spirv::EntryPointOp entry,
                       json::Object &reflection);

/// The entry point that --entry-point names, or else the first; with its name.
std::pair<spirv::EntryPointOp, StringRef>
getChosenEntryPoint(spirv::ModuleOp module);

/// The part of the file that does not depend on the kind of output.
json::Object reflect(spirv::ModuleOp module);
std::string print(json::Object reflection);

} // namespace mlir::air

#endif // AIR_TARGET_SPIRV_REFLECT_H
