#include "AirDialect/Constants.h"

#include "llvm/Support/Error.h"

using namespace llvm;

namespace mlir::air {

static StringRef normalize(StringRef text) {
  text = text.trim();
  return text == "true" ? "1" : text == "false" ? "0" : text;
}

std::optional<APInt> parseIntegerConstant(StringRef text, unsigned bits) {
  text = normalize(text);
  bool isNegative = text.consume_front("-");
  unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  APInt magnitude;
  if (text.getAsInteger(radix, magnitude) || magnitude.getActiveBits() > bits)
    return std::nullopt;
  magnitude = magnitude.zextOrTrunc(bits);
  if (!isNegative || magnitude.isZero())
    return magnitude;
  if (bits == 1 || magnitude.ugt(APInt::getSignedMinValue(bits)))
    return std::nullopt;
  return -magnitude;
}

std::optional<APFloat> parseRealConstant(StringRef text,
                                         const fltSemantics &type) {
  APFloat value(type);
  std::optional<APFloat::opStatus> status = expectedToOptional(
      value.convertFromString(normalize(text), APFloat::rmNearestTiesToEven));
  if (!status || (*status & APFloat::opOverflow))
    return std::nullopt;
  return value;
}

} // namespace mlir::air
