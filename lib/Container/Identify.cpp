#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "AirDialect/Text.h"
#include "Container/Bundle.h"
#include "Container/Metallib.h"

using namespace llvm;

namespace mlir::air {

/// The first line that is not blank tells LLVM text from MLIR.
static bool startsLikeLLVM(StringRef text) {
  text = text.ltrim();
  for (StringRef start : {";", "@", "$", "source_filename", "target ",
                          "define ", "declare ", "attributes "})
    if (text.starts_with(start))
      return true;
  auto [name, definition] = text.split('\n').first.split('=');
  definition = definition.ltrim();
  if (name.starts_with("%"))
    return definition.starts_with("type");
  return name.starts_with("!") &&
         (definition.starts_with("!{") || definition.starts_with("distinct"));
}

Expected<InputKind> identifyInput(StringRef bytes) {
  if (bytes.starts_with("MTLB") || (isFatFile(bytes) && !isFatProgram(bytes)))
    return InputKind::Metallib;
  if (isBitcodeWrapper(bytes) || bytes.starts_with("BC\xC0\xDE"))
    return InputKind::Bitcode;
  if (bytes.starts_with("\x03\x02\x23\x07") ||
      bytes.starts_with("\x07\x23\x02\x03"))
    return InputKind::SPIRV;
  if (bytes.starts_with("ML\xEFR"))
    return InputKind::MLIR;
  if (Bundle::isBundle(bytes))
    return InputKind::Bundle;
  if (bytes.empty())
    return makeError("the file is empty");
  std::string text;
  if (Error error = decodeText(bytes).moveInto(text))
    return error;
  StringRef head = StringRef(text).take_front(4096);
  if (any_of(head, [](uint8_t c) { return c < '\t' || (c > '\r' && c < ' '); }))
    return makeError("not a metallib, AIR bitcode, LLVM text, MLIR or SPIR-V, "
                     "nor a program or archive that may hold a metallib");
  if (startsLikeLLVM(text))
    return InputKind::LLVMText;
  if (head.contains("#include") && !head.contains("air.entry"))
    return makeError("this is source code; compile it to a metallib first");
  return InputKind::MLIR;
}

Error checkNesting(StringRef text, InputKind kind) {
  bool isMLIR = kind == InputKind::MLIR;
  unsigned depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at)
        at += isMLIR && text[at] == '\\';
    } else if (isMLIR ? text.substr(at).starts_with("//") : c == ';') {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (c == '(' || c == '[' || c == '{' || c == '<') {
      if (++depth > limits::textNesting)
        return makeError("brackets nest past the limit of {0} levels",
                         limits::textNesting);
    } else if (depth && (c == ')' || c == ']' || c == '}' ||
                         (c == '>' && text[at - 1] != '-'))) {
      --depth;
    }
  }
  return Error::success();
}

} // namespace mlir::air
