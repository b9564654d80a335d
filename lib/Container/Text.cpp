#include "AirDialect/Text.h"
#include "AirDialect/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Unicode.h"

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

static bool isPrintable(StringRef character) {
  const UTF8 *start = character.bytes_begin();
  UTF32 code = 0;
  return convertUTF8Sequence(&start, character.bytes_end(), &code,
                             strictConversion) == conversionOK &&
         sys::unicode::isPrintable(int(code));
}

std::string escapeText(StringRef text) {
  std::string escaped;
  raw_string_ostream stream(escaped);
  while (!text.empty()) {
    StringRef next = text.take_front(getNumBytesForUTF8(text[0]));
    if (next.size() > 1 && isPrintable(next))
      stream << next;
    else
      printEscapedString(next = next.take_front(), stream);
    text = text.drop_front(next.size());
  }
  return escaped;
}

} // namespace mlir::air
