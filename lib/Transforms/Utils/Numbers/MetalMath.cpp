// The names that MSL has for the functions of Math.def.
#include "Dialect/DeclaredType.h"
#include "Transforms/Utils/Numbers/Math.h"

namespace mlir::air {

/// Empty if MSL lacks it.
static std::string getIntegerName(MathFunction function, Type type) {
  using enum MathFunction;
  if (llvm::is_contained({uabs, bswap, fshl, fshr, find_msb}, function))
    return "";
  StringRef name = stringifyMathFunction(function);
  if (!name.consume_front("s"))
    name.consume_front("u");
  if (name.ends_with("24") && getBits(type) != 32)
    return "";
  if (name.ends_with("_bits"))
    return function == reverse_bits || getLanes(type) == 1 ? name.str() : "";
  std::string joined = name.str();
  llvm::erase(joined, '_');
  return joined;
}

static std::string getFloatName(MathFunction function, Type type, bool isFast) {
  using enum MathFunction;
  if (function == frexp_mantissa || function == frexp_exponent)
    return "";
  bool hasOneForm =
      llvm::is_contained({fabs, floor, ceil, trunc, rint, round, sign, mix, dot,
                          copysign, fma, nextafter},
                         function);
  return (isFast || hasOneForm || getBits(type) != 32 ? "" : "precise::") +
         stringifyMathFunction(function).str();
}

std::string spellMath(MathFunction function, TypeRange inputs, Type result,
                      bool isFast) {
  using enum MathFunction;
  bool isInteger = getSignature(function).kind == MathSignature::Integer;
  bool isSigned = getTraits(function).signedness == Signedness::Signed;
  std::string name = function == to_signed || function == to_unsigned
                         ? spellNumber(result, function == to_signed)
                     : isInteger ? getIntegerName(function, result)
                                 : getFloatName(function, inputs[0], isFast);
  if (name.empty())
    return "";
  SmallVector<std::string> arguments;
  for (auto [index, type] : llvm::enumerate(inputs)) {
    bool isBitPosition =
        StringRef(name).ends_with("t_bits") && index + 2 >= inputs.size();
    std::string argument = "{" + std::to_string(index) + "}";
    // SPIR-V's integers have no sign, and C++ promotes narrow ones.
    if (getElementTypeOrSelf(type).isInteger() &&
        (isSigned || isBitPosition || getBits(type) < 32))
      argument = (isBitPosition ? "uint" : spellNumber(type, isSigned)) + "(" +
                 argument + ")";
    arguments.push_back(argument);
  }
  std::string call = name + "(" + llvm::join(arguments, ", ") + ")";
  bool givesSigned = getElementTypeOrSelf(result).isInteger() && isSigned &&
                     function != to_unsigned;
  return givesSigned ? spellNumber(result) + "(" + call + ")" : call;
}

} // namespace mlir::air
