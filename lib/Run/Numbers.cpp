#include "Run/Numbers.h"
#include "AirDialect/Constants.h"
#include "AirDialect/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>

using namespace llvm;

namespace mlir::air {

// NumPy has no bfloat, so its bits are saved.
constexpr ElementInfo elements[] = {{"u8", "uchar", "u1", 1, false, false},
                                    {"i8", "char", "i1", 1, true, false},
                                    {"u16", "ushort", "u2", 2, false, false},
                                    {"i16", "short", "i2", 2, true, false},
                                    {"u32", "uint", "u4", 4, false, false},
                                    {"i32", "int", "i4", 4, true, false},
                                    {"u64", "ulong", "u8", 8, false, false},
                                    {"i64", "long", "i8", 8, true, false},
                                    {"f16", "half", "f2", 2, true, true},
                                    {"bf16", "bfloat", "u2", 2, true, true},
                                    {"f32", "float", "f4", 4, true, true}};

const ElementInfo &describe(Element element) { return elements[int(element)]; }

Expected<Element> parseElement(StringRef name) {
  for (auto [index, info] : enumerate(elements))
    if (info.name == name)
      return Element(index);
  return makeError("'{0}' is not a type (u8 to u64, i8 to i64, f16, bf16, f32)",
                   name);
}

std::optional<MetalType> MetalType::parse(StringRef name) {
  name.consume_front("packed_");
  unsigned components = 1;
  if (name.size() > 1 && name.back() >= '2' && name.back() <= '4') {
    components = name.back() - '0';
    name = name.drop_back();
  }
  for (auto [index, info] : enumerate(elements))
    if (info.metalName == (name == "bool" ? "uchar" : name))
      return MetalType{Element(index), components};
  return std::nullopt;
}

uint64_t saturateToInteger(double value, unsigned width, bool isSigned) {
  double limit = std::ldexp(1, width - isSigned);
  if (std::isnan(value))
    return 0;
  if (value >= limit)
    return maskTrailingOnes<uint64_t>(width - isSigned);
  if (!isSigned)
    return value > 0 ? uint64_t(value) : 0;
  return int64_t(std::max(value, -limit)) & maskTrailingOnes<uint64_t>(width);
}

double readNumber(Element element, const char *bytes) {
  const ElementInfo &info = describe(element);
  uint64_t bits = readBits(bytes, info.bytes);
  if (info.isFloat)
    return decodeFloat(element, bits);
  return info.isSigned ? double(SignExtend64(bits, 8 * info.bytes)) : bits;
}

std::string printNumber(Element element, const char *bytes) {
  const ElementInfo &info = describe(element);
  uint64_t bits = readBits(bytes, info.bytes);
  if (!info.isFloat)
    return info.isSigned ? itostr(SignExtend64(bits, 8 * info.bytes))
                         : utostr(bits);
  char text[32];
  return {text,
          std::to_chars(text, std::end(text), float(decodeFloat(element, bits)))
              .ptr};
}

Expected<uint64_t> parseNumber(Element element, StringRef text) {
  const ElementInfo &info = describe(element);
  unsigned width = 8 * info.bytes;
  unsigned radix = text.contains_insensitive("0x") ? 0 : 10;
  text = text == "true" ? "1" : text == "false" ? "0" : text.trim();
  double real;
  int64_t negative;
  uint64_t positive;
  if (info.isFloat) {
    if (!text.empty() && to_float(text, real))
      return encodeFloat(element, real);
  } else if (!text.getAsInteger(radix, positive)) {
    if (isUIntN(width - (info.isSigned && radix), positive))
      return positive;
  } else if (info.isSigned && !text.getAsInteger(radix, negative) &&
             isIntN(width, negative)) {
    return negative & maskTrailingOnes<uint64_t>(width);
  }
  return makeError("'{0}' is not a value of type {1}", text, info.name);
}

Expected<SmallVector<uint64_t>>
parseConstant(StringRef name, StringRef typeName, StringRef text) {
  std::optional<MetalType> type = MetalType::parse(typeName);
  if (!type)
    return makeError("function constant {0} has the unknown type '{1}'", name,
                     typeName);
  SmallVector<uint64_t> values;
  const ElementInfo &info = describe(type->element);
  const fltSemantics &real =
      type->element == Element::F32   ? APFloat::IEEEsingle()
      : type->element == Element::F16 ? APFloat::IEEEhalf()
                                      : APFloat::BFloat();
  for (StringRef part : split(text, ',')) {
    std::optional<APInt> bits;
    if (!info.isFloat)
      bits = parseIntegerConstant(
          part, typeName.starts_with("bool") ? 1 : 8 * info.bytes);
    else if (std::optional<APFloat> number = parseRealConstant(part, real))
      bits = number->bitcastToAPInt();
    if (!bits)
      return makeError(
          "function constant {0}: '{1}' is not a value of type {2}", name, part,
          typeName);
    values.push_back(bits->getZExtValue());
  }
  if (values.size() == 1)
    values.resize(type->components, uint64_t(values[0]));
  if (values.size() != type->components)
    return makeError("function constant {0} is a {1}, but has {2} values", name,
                     typeName, values.size());
  return values;
}

} // namespace mlir::air
