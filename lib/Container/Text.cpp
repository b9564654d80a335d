#include "AirDialect/Text.h"
#include "AirDialect/Error.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace mlir::air {

Expected<std::string> decodeText(StringRef bytes) {
  std::string converted;
  if (hasUTF16ByteOrderMark({bytes.data(), bytes.size()})) {
    // The converter needs aligned input.
    std::vector<char> aligned(bytes.begin(), bytes.end());
    if (!convertUTF16ToUTF8String(aligned, converted))
      return makeError("the text is not valid UTF-16");
    bytes = converted;
  }
  bytes.consume_front("\xEF\xBB\xBF");
  std::string text;
  text.reserve(bytes.size());
  for (size_t end; (end = bytes.find("\r\n")) != StringRef::npos;
       bytes = bytes.drop_front(end + 1))
    text += bytes.take_front(end);
  text += bytes;
  return text;
}

std::string toUTF8(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

} // namespace mlir::air
