#ifndef AIR_TARGET_MSL_MSLSTANDIN_H
#define AIR_TARGET_MSL_MSLSTANDIN_H

#include "Target/MSL/MSLCompiler.h"

namespace mlir::air {

/// A compiler whose output can take the place of the Metal function that
/// `module` was lowered from.
std::unique_ptr<MSLCompiler> createStandIn(const SPIRVBinary &binary,
                                           const MSLHints &hints,
                                           spirv::ModuleOp module,
                                           json::Object &reflection);

cross::MSLConstexprSampler decodeSampler(const json::Object &state,
                                         bool takesPixels);

[[noreturn]] inline void cannotKeep(const Twine &feature) {
  throw cross::CompilerError(("cannot keep " + feature).str());
}

inline StringRef getString(const json::Object &object, StringRef key) {
  return object.getString(key).value_or("");
}

} // namespace mlir::air

#endif // AIR_TARGET_MSL_MSLSTANDIN_H
