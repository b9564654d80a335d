// Text as editors save it.
#ifndef AIRDIALECT_TEXT_H
#define AIRDIALECT_TEXT_H

#include "llvm/Support/Error.h"

#include <string>

namespace mlir::air {

/// Gives UTF-8 with no byte order mark, and "\n" for each "\r\n". UTF-16 is
/// told by its mark.
llvm::Expected<std::string> decodeText(llvm::StringRef bytes);

/// With a replacement character for each byte that is not valid, as JSON needs.
std::string toUTF8(llvm::StringRef text);

/// For a terminal: what is not printable becomes an escape, as in LLVM's text.
std::string escapeText(llvm::StringRef text);

} // namespace mlir::air

#endif // AIRDIALECT_TEXT_H
