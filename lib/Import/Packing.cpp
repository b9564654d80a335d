// air.pack.* and air.unpack.*
#include "Import/Importer.h"

namespace mlir::air {

namespace {
struct Format {
  enum Kind { Linear, Srgb, SmallFloat, SharedExponent };
  /// What follows "unorm" or "snorm".
  StringLiteral name;
  std::array<unsigned, 4> bits;
  Kind kind = Linear;
};
} // namespace

// The first lane is in the lowest bits.
constexpr Format formats[] = {{"1x8", {8}},
                              {"2x8", {8, 8}},
                              {"4x8", {8, 8, 8, 8}},
                              {"4x8.srgb", {8, 8, 8, 8}, Format::Srgb},
                              {"1x16", {16}},
                              {"2x16", {16, 16}},
                              {"4x16", {16, 16, 16, 16}},
                              {".rgb10a2", {10, 10, 10, 2}},
                              {".rgb565", {5, 6, 5}},
                              {".rg11b10f", {11, 11, 10}, Format::SmallFloat},
                              {".rgb9e5", {9, 9, 9}, Format::SharedExponent}};

static Term power(Term base, double exponent) {
  return base.getEmitter().math(MathFunction::powr,
                                {base, base.like(exponent)});
}

static Term toSrgb(Term x) {
  return x.lt(0.0031308).select(x * 12.92, power(x, 1 / 2.4) * 1.055 - 0.055);
}

static Term fromSrgb(Term x) {
  return x.le(0.04045).select(x * (1 / 12.92),
                              power((x + 0.055) * (1 / 1.055), 2.4));
}

static Term clampNumber(Term x, double low, double high) {
  return x.ne(x).select(0, x).max(low).min(high);
}

/// 2 to the power of a signed integer.
static Term powerOfTwo(Term exponent) {
  return ((exponent + 127) << 23).asF32();
}

// A shared exponent has a bias of 15, and mantissas have 9 bits.
constexpr int sharedBias = 15 + 9;

static Term packSharedExponent(Term colour) {
  colour = clampNumber(colour, 0, 65408);
  Term largest = colour[0].max(colour[1]).max(colour[2]);
  Term exponent = (largest.asInteger() >> 23).max(127 - 16) - (127 - 16);
  auto mantissa = [&](Term x) {
    return (x * powerOfTwo(-exponent + sharedBias) + 0.5).toInteger(32, false);
  };
  exponent = exponent + (mantissa(largest) >> 9);
  return mantissa(colour[0]) | mantissa(colour[1]) << 9 |
         mantissa(colour[2]) << 18 | exponent << 27;
}

Imported importPacking(Call &call) {
  // air.<pack or unpack>.<unorm or snorm><format>.<type>
  StringRef name =
      call.name.split('.').second.split('.').second.rsplit('.').first;
  bool packs = call.stem == "pack", isSigned = name.consume_front("snorm");
  if ((!packs && call.stem != "unpack") ||
      (!isSigned && !name.consume_front("unorm")))
    return std::nullopt;
  const Format *format = llvm::find_if(
      formats, [&](const Format &row) { return name == row.name; });
  if (format == std::end(formats) ||
      (isSigned && format->kind != Format::Linear))
    return std::nullopt;
  Emitter &e = call.e;
  bool isFloat = format->kind == Format::SmallFloat,
       isShared = format->kind == Format::SharedExponent,
       isSrgb = format->kind == Format::Srgb;
  unsigned width = llvm::sum_of(format->bits) > 32 ? 64 : 32;
  Term input = packs ? call.nextFloat() : call.nextInteger(width);
  Type type = call.resultType();
  unsigned lanes = 4 - llvm::count(format->bits, 0u), shift = 0;
  if (getLanes(packs ? input.getType() : type) != lanes ||
      getLanes(packs ? type : input.getType()) != 1 ||
      type.isInteger() != packs)
    call.malformed();
  if (packs && isShared)
    return {{packSharedExponent(input)}};

  Term packed = e.constant(e.getIntegerType(width), 0);
  Values unpacked;
  for (unsigned lane : llvm::seq(lanes)) {
    unsigned bits = format->bits[lane], mask = (1 << bits) - 1;
    unsigned at = std::exchange(shift, shift + bits), scale = mask >> isSigned;
    bool isCurved = isSrgb && lane < 3;
    if (packs) {
      Term x = input[lane], field = x;
      if (isFloat) {
        field = encodeSmallFloat(x.lt(0).select(0, x.abs()), bits - 5);
      } else {
        x = clampNumber(x, -int(isSigned), 1);
        field = ((isCurved ? toSrgb(x) : x) * scale)
                    .fast(MathFunction::rint)
                    .toInteger(32, true);
      }
      packed = packed | (field & mask).resize(width) << at;
      continue;
    }
    Term field = (input >> at).resize(32);
    field =
        isSigned ? (field << (32 - bits)).shiftSigned(32 - bits) : field & mask;
    if (isFloat) {
      unpacked.push_back(decodeSmallFloat(field, bits - 5));
    } else if (isShared) {
      unpacked.push_back(field.toF32() *
                         powerOfTwo((input >> 27) - sharedBias));
    } else {
      Term x = field.toF32(isSigned);
      x = e.math(MathFunction::divide, {x, x.like(scale)}).max(-1);
      unpacked.push_back(isCurved ? fromSrgb(x) : x);
    }
  }
  if (packs)
    return {{packed.resize(getBits(type))}};
  return {{e.compose(unpacked).toFloat(getElementTypeOrSelf(type))}};
}

} // namespace mlir::air
