// Casts, conversions, and the packing of vectors into words.
#include "Run/Reference/Operation.h"

#include "llvm/ADT/APSInt.h"

using namespace llvm;

namespace mlir::air::reference {

/// Keeps a trace of the bits that a double drops, so that rounding it again is
/// right.
static double toDouble(Bits magnitude) {
  int dropped = 0;
  for (; magnitude >> 53; ++dropped)
    magnitude = magnitude >> 1 | (magnitude & 1);
  return dropped ? std::ldexp(uint64_t(magnitude), dropped)
                 : uint64_t(magnitude);
}

/// Rounds toward zero and saturates; NaN gives 0.
static Bits saturate(double value, unsigned width, bool isSigned) {
  if (width <= 64)
    return saturateToInteger(value, width, isSigned);
  APSInt result(width, !isSigned);
  bool isExact;
  APFloat(value).convertToInteger(result, RoundingMode::TowardZero, &isExact);
  return toBits(result);
}

static Step convert(Register result, Register source, bool toSigned,
                    bool fromSigned, bool testsZero = false) {
  return eachScalar(result, [=](unsigned lane, unsigned index) -> Bits {
    if (source.real) {
      double x = source.getReal(lane, index);
      return result.real ? encodeFloat(*result.real, x)
             : testsZero ? x != 0
                         : saturate(x, result.width, toSigned);
    }
    Bits bits = source.getBits(lane, index);
    bool isNegative = fromSigned && bits >> (source.width - 1);
    if (isNegative)
      bits |= ~getMask(source.width);
    if (!result.real)
      return testsZero ? bits != 0 : bits;
    return encodeFloat(*result.real,
                       isNegative ? -toDouble(-bits) : toDouble(bits));
  });
}

static const fltSemantics &getSemantics(Element real) {
  return real == Element::F16    ? APFloat::IEEEhalf()
         : real == Element::BF16 ? APFloat::BFloat()
                                 : APFloat::IEEEsingle();
}

/// An `air.convert` whose name goes on after its types.
static Step convertWithMode(const Operation &op) {
  Register result = op.result, source = op[0];
  bool toSigned = op.tokens[0] == "s", fromSigned = op.tokens[2] == "s";
  RoundingMode mode =
      result.real ? RoundingMode::NearestTiesToEven : RoundingMode::TowardZero;
  for (StringRef word : drop_begin(op.tokens, 4)) {
    // In the order of LLVM's modes.
    constexpr StringLiteral words[] = {"rtz", "rte", "rtp", "rtn"};
    if (is_contained(words, word))
      mode = RoundingMode(find(words, word) - words);
    else if (word != "sat")
      return op.refuse();
  }
  return eachScalar(result, [=, saturates = op.has("sat")](unsigned lane,
                                                           unsigned index) {
    bool isExact;
    APSInt integer(source.getInteger(lane, index), !fromSigned);
    APFloat real(source.real ? source.getReal(lane, index) : 0);
    if (result.real) {
      APFloat rounded(getSemantics(*result.real));
      if (source.real)
        (rounded = real).convert(getSemantics(*result.real), mode, &isExact);
      else
        rounded.convertFromAPInt(integer, fromSigned, mode);
      return rounded.bitcastToAPInt();
    }
    APSInt whole(result.width, !toSigned);
    if (source.real) {
      real.convertToInteger(whole, mode, &isExact);
      return APInt(whole);
    }
    APSInt least = APSInt::getMinValue(result.width, !toSigned),
           most = APSInt::getMaxValue(result.width, !toSigned);
    return APInt(saturates && APSInt::compareValues(integer, least) < 0 ? least
                 : saturates && APSInt::compareValues(integer, most) > 0
                     ? most
                     : integer.extOrTrunc(result.width));
  });
}

static Step decodeCast(const Operation &op) {
  Register source = op[0], result = op.result;
  switch (op.instruction.getOpcode()) {
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
    return eachScalar(result, [source](unsigned lane, unsigned index) {
      return Memory::toInteger(source.get(lane, index));
    });
  case Instruction::IntToPtr:
    return eachScalar(result, [source](unsigned lane, unsigned index) {
      return Memory::fromInteger(source.get(lane, index));
    });
  case Instruction::BitCast:
    return eachScalar(
        result, [source, width = result.width](unsigned lane, unsigned index) {
          Bits bits = 0;
          for (unsigned done = 0, first = index * width; done < width;) {
            unsigned shift = (first + done) % source.width;
            Bits part =
                source.getBits(lane, (first + done) / source.width) >> shift;
            bits |= part << done;
            done += source.width - shift;
          }
          return bits;
        });
  case Instruction::Trunc:
  case Instruction::ZExt:
  case Instruction::FPTrunc:
  case Instruction::FPExt:
  case Instruction::FPToUI:
  case Instruction::UIToFP:
    return convert(result, source, false, false);
  case Instruction::SExt:
  case Instruction::FPToSI:
  case Instruction::SIToFP:
    return convert(result, source, true, true);
  default:
    return op.refuse();
  }
}

static Step decodePointerMask(const Operation &op) {
  return eachScalar(op.result, [pointer = op[0], mask = op[1]](unsigned lane,
                                                               unsigned index) {
    uint64_t address = pointer.get(lane, index);
    return Memory::toInteger(address)
               ? Memory::fromInteger(address & mask.get(lane, index))
               : address;
  });
}

/// Whether "s", "u" or "f" in the name of an `air.convert` suits the value.
static bool isKindOf(StringRef kind, const Register &value) {
  return value.real ? kind == "f" : kind == "s" || kind == "u";
}

namespace {
/// The fields of a packed word, from the lowest bit.
struct Packing {
  enum Kind { Unsigned, Signed, SRGB, SmallFloats, SharedExponent };
  uint64_t pack(const Texel &values) const;
  Texel unpack(uint64_t word) const;

  StringRef name;
  Kind kind;
  std::array<unsigned, 4> widths;
};
} // namespace

constexpr Packing packings[] = {
    {"unorm4x8.srgb", Packing::SRGB, {8, 8, 8, 8}},
    {"unorm4x8", Packing::Unsigned, {8, 8, 8, 8}},
    {"snorm4x8", Packing::Signed, {8, 8, 8, 8}},
    {"unorm1x8", Packing::Unsigned, {8}},
    {"snorm1x8", Packing::Signed, {8}},
    {"unorm2x8", Packing::Unsigned, {8, 8}},
    {"snorm2x8", Packing::Signed, {8, 8}},
    {"unorm1x16", Packing::Unsigned, {16}},
    {"snorm1x16", Packing::Signed, {16}},
    {"unorm4x16", Packing::Unsigned, {16, 16, 16, 16}},
    {"snorm4x16", Packing::Signed, {16, 16, 16, 16}},
    {"unorm2x16", Packing::Unsigned, {16, 16}},
    {"snorm2x16", Packing::Signed, {16, 16}},
    {"unorm.rgb10a2", Packing::Unsigned, {10, 10, 10, 2}},
    {"snorm.rgb10a2", Packing::Signed, {10, 10, 10, 2}},
    {"unorm.rgb565", Packing::Unsigned, {5, 6, 5}},
    {"unorm.rg11b10f", Packing::SmallFloats, {11, 11, 10}},
    {"unorm.rgb9e5", Packing::SharedExponent, {9, 9, 9}},
};

uint64_t Packing::pack(const Texel &values) const {
  uint64_t word = 0;
  int exponent = 0;
  auto limit = [](double x) { return std::fmin(std::fmax(x, 0), 65408); };
  if (kind == SharedExponent) {
    double largest = std::max(
        {limit(values[0]), limit(values[1]), limit(values[2]), 0x1p-16});
    exponent = std::ilogb(largest) + 16;
    exponent += std::round(std::ldexp(largest, 24 - exponent)) == 512;
    word = uint64_t(exponent) << 27;
  }
  for (unsigned index = 0, shift = 0; index < 4 && widths[index];
       shift += widths[index++]) {
    unsigned width = widths[index];
    double x =
        kind == SRGB && index < 3 ? encodeSRGB(values[index]) : values[index];
    int64_t field;
    if (kind == SharedExponent)
      field = std::round(std::ldexp(limit(x), 24 - exponent));
    else if (kind == SmallFloats)
      field =
          (encodeFloat(Element::F16, x < 0 ? 0 : x) & 0x7FFF) >> (15 - width);
    else
      field = std::isnan(x)
                  ? 0
                  : std::rint(float(
                        std::clamp(x, kind == Signed ? -1.0 : 0.0, 1.0) *
                        maskTrailingOnes<uint32_t>(width - (kind == Signed))));
    word |= (field & maskTrailingOnes<uint64_t>(width)) << shift;
  }
  return word;
}

Texel Packing::unpack(uint64_t word) const {
  Texel values = {};
  for (unsigned index = 0, shift = 0; index < 4 && widths[index];
       shift += widths[index++]) {
    unsigned width = widths[index];
    uint64_t field = word >> shift & maskTrailingOnes<uint64_t>(width);
    double &x = values[index];
    if (kind == SharedExponent)
      x = std::ldexp(field, int(word >> 27 & 31) - 24);
    else if (kind == SmallFloats)
      x = decodeFloat(Element::F16, field << (15 - width));
    else if (kind == Signed)
      x = std::max(-1.0, double(SignExtend64(field, width)) /
                             maskTrailingOnes<uint32_t>(width - 1));
    else
      x = double(field) / maskTrailingOnes<uint32_t>(width);
    if (kind == SRGB && index < 3)
      x = decodeSRGB(x);
  }
  return values;
}

static Step decodePacking(const Operation &op) {
  StringRef format = op.name.split("pack.").second.rsplit('.').first;
  const Packing *packing =
      find_if(packings, [&](const Packing &row) { return format == row.name; });
  if (packing == std::end(packings))
    return op.refuse();
  if (op.stem == "unpack")
    return eachLane([packing, result = op.result, word = op[0]](unsigned lane) {
      result.setTexel(lane, packing->unpack(word.get(lane)));
    });
  return eachScalar(op.result, [packing, &machine = op.machine,
                                source = op[0]](unsigned lane, unsigned) {
    Texel values = source.getTexel(lane, false);
    for (double &value : values)
      value = machine.perturb(value, Element::F32);
    return packing->pack(values);
  });
}

std::optional<Step> decodeConversion(const Operation &op) {
  if (op.instruction.isCast())
    return decodeCast(op);
  if (op.name.starts_with("llvm.ptrmask."))
    return decodePointerMask(op);
  if (op.has("sat") && (op.stem == "fptosi" || op.stem == "fptoui"))
    return convert(op.result, op[0], op.stem == "fptosi", false);
  if (op.stem == "convert" && op.tokens.size() >= 4 &&
      isKindOf(op.tokens[0], op.result) && isKindOf(op.tokens[2], op[0]))
    return op.tokens.size() > 4
               ? convertWithMode(op)
               : convert(op.result, op[0], op.tokens[0] == "s",
                         op.tokens[2] == "s", op.result.width == 1);
  if (op.stem == "pack" || op.stem == "unpack")
    return decodePacking(op);
  return std::nullopt;
}

} // namespace mlir::air::reference
