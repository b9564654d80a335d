// Conversions that name a rounding mode, or saturate. A float is first rounded
// to nearest, and then moved by one step if that went the wrong way.
#include "Import/Importer.h"

namespace mlir::air {

/// Whether the rounded value lies above the exact one, and whether below.
static std::pair<Term, Term> compareRounded(Term rounded, Term exact,
                                            bool isSigned) {
  Term wide = rounded.toF32();
  if (exact.isFloat())
    return {wide.gt(exact.toF32()), wide.lt(exact.toF32())};
  // The way back saturates, which hides what lies past the integers' range.
  double end = std::ldexp(1, exact.bits() - isSigned);
  Term back = convertNumber(wide, true, getElementTypeOrSelf(exact.getType()),
                            isSigned);
  return {back.gt(exact, isSigned) | wide.ge(end),
          back.lt(exact, isSigned) | wide.lt(-end)};
}

static Term roundToFloat(Term input, bool isSigned, Type element,
                         StringRef mode) {
  // A bfloat comes by way of a float, whose last bit must say if it is inexact.
  if (mode == "rte" && element.isBF16() && !input.isFloat()) {
    Type single = input.getEmitter().getF32Type();
    Term cut = roundToFloat(input, isSigned, single, "rtz");
    auto [isAbove, isBelow] = compareRounded(cut, input, isSigned);
    input = (cut.asInteger() | (isAbove | isBelow).resize(32)).asF32();
  }
  Term nearest = input.toFloat(element, isSigned);
  if (mode.empty() || mode == "rte")
    return nearest;
  auto [isAbove, isBelow] = compareRounded(nearest, input, isSigned);
  Term bits = nearest.asInteger(), isNegative = bits.isNegative();
  Term isTooFar = isNegative.select(isBelow, isAbove),
       isTooNear = isNegative.select(isAbove, isBelow);
  if (mode == "rtz")
    return isTooFar.select(bits - 1, bits).as(element);
  Term goesOut = mode == "rtp" ? ~isNegative : isNegative;
  return (goesOut & isTooNear)
      .select(bits + 1, (~goesOut & isTooFar).select(bits - 1, bits))
      .as(element);
}

static Term saturate(Term input, bool fromSigned, unsigned bits,
                     bool toSigned) {
  if (fromSigned && (!toSigned || bits < input.bits()))
    input = input.max(toSigned ? llvm::minIntN(bits) : 0, /*isSigned=*/true);
  if (bits - toSigned < input.bits() - fromSigned)
    input = input.min(llvm::maxUIntN(bits - toSigned), fromSigned);
  return input.resize(bits, fromSigned);
}

Term convertWithMode(Call &call, Term input, bool fromSigned, bool toSigned,
                     ArrayRef<StringRef> words) {
  Type element = getElementTypeOrSelf(call.resultType());
  bool saturates = words.back() == "sat";
  words = words.drop_back(saturates);
  StringRef mode = words.empty() ? "" : words[0];
  if (words.size() > 1 ||
      (!words.empty() &&
       !llvm::is_contained({"rte", "rtz", "rtp", "rtn"}, mode)) ||
      (saturates && !element.isInteger()) ||
      std::min(getBits(element), input.bits()) < 8 ||
      std::max(getBits(element), input.bits()) > 64)
    refuse("the conversion '{0}' is not supported", call.name);
  if (!element.isInteger())
    return roundToFloat(input, fromSigned, element, mode);
  if (!input.isFloat())
    return saturates ? saturate(input, fromSigned, getBits(element), toSigned)
                     : input.resize(getBits(element), fromSigned);
  if (!mode.empty() && mode != "rtz")
    input = call.e.math(mode == "rte"   ? MathFunction::rint
                        : mode == "rtp" ? MathFunction::ceil
                                        : MathFunction::floor,
                        input);
  return convertNumber(input, true, element, toSigned);
}

} // namespace mlir::air
