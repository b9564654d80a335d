#ifndef AIR_TARGET_SPIRV_VALIDATE_H
#define AIR_TARGET_SPIRV_VALIDATE_H

#include "mlir/Support/LLVM.h"

#include <optional>
#include <string>

namespace mlir::air {

/// Says why a module that someone else made is invalid, if it is. Only the
/// rules of SPIR-V itself apply: which layouts and modes the author's device
/// allows is not ours to know.
std::optional<std::string> findFaultInForeignModule(ArrayRef<uint32_t> words);

} // namespace mlir::air

#endif // AIR_TARGET_SPIRV_VALIDATE_H
