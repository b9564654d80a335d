// The one reading of the values that --constant gives.
#ifndef AIRDIALECT_CONSTANTS_H
#define AIRDIALECT_CONSTANTS_H

#include "llvm/ADT/APFloat.h"

#include <optional>

namespace mlir::air {

/// Decimal, also after leading zeros, or hexadecimal after "0x". It may have
/// either sign, and must fit. "true" and "false" are 1 and 0.
std::optional<llvm::APInt> parseIntegerConstant(llvm::StringRef text,
                                                unsigned bits);

/// Rounds once, to nearest. A finite number must stay finite.
std::optional<llvm::APFloat> parseRealConstant(llvm::StringRef text,
                                               const llvm::fltSemantics &type);

} // namespace mlir::air

#endif // AIRDIALECT_CONSTANTS_H
