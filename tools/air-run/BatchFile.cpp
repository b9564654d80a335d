#include "BatchFile.h"
#include "AirDialect/Error.h"
#include "AirDialect/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace mlir::air {

Error readLines(const std::string &path, function_ref<Error(StringRef)> take) {
  auto complain = [&](Error error) {
    return makeError("cannot read '{0}': {1}", path,
                     toString(std::move(error)));
  };
  Expected<sys::fs::file_t> file = path == "-"
                                       ? sys::fs::getStdinHandle()
                                       : sys::fs::openNativeFileForRead(path);
  if (!file)
    return complain(file.takeError());
  std::string pending;
  for (size_t count = 1; count;) {
    char chunk[1 << 16];
    if (Error error = sys::fs::readNativeFile(*file, chunk).moveInto(count))
      return complain(std::move(error));
    pending.append(chunk, count);
    // In UTF-16 a line does not end at a byte, so that is decoded whole.
    if (count && (!StringRef(chunk, count).contains('\n') ||
                  hasUTF16ByteOrderMark({pending.data(), pending.size()})))
      continue;
    size_t end = count ? pending.rfind('\n') + 1 : pending.size();
    Expected<std::string> text = decodeText(StringRef(pending).take_front(end));
    if (!text)
      return complain(text.takeError());
    pending.erase(0, end);
    for (StringRef rest = *text; !rest.empty(); rest = rest.split('\n').second)
      if (Error error = take(rest.split('\n').first))
        return error;
  }
  return Error::success();
}

Expected<std::vector<std::string>> splitWords(StringRef line) {
  if (line.contains('\0'))
    return makeError("the line holds a zero byte");
  std::vector<std::string> words;
  while (!(line = line.ltrim()).empty()) {
    std::string &word = words.emplace_back();
    char quote = 0;
    for (; !line.empty() && (quote || !isSpace(line[0]));
         line = line.drop_front()) {
      char next = line[0];
      if (quote ? next == quote : next == '\'' || next == '"') {
        quote = quote ? 0 : next;
        continue;
      }
      if (next == '\\' && quote != '\'') {
        if (line.size() == 1)
          return makeError("the line ends in a backslash");
        if (!quote || StringRef("$`\"\\").contains(line[1]))
          line = line.drop_front();
      }
      word += line[0];
    }
    if (quote)
      return makeError("the line has a {0} that is never closed", quote);
  }
  return words;
}

} // namespace mlir::air
