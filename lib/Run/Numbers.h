// Numbers as bits, as doubles and as text.
#ifndef AIR_RUN_NUMBERS_H
#define AIR_RUN_NUMBERS_H

#include "AirDialect/Run/Array.h"

#include "llvm/ADT/SmallVector.h"

#include "llvm/Support/MathExtras.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace mlir::air {

/// The largest buffer or texture that a job may ask for.
constexpr uint64_t maxArrayBytes = uint64_t(1) << 32;

inline uint64_t readBits(const char *bytes, unsigned size) {
  if (size == 4) {
    uint32_t word;
    std::memcpy(&word, bytes, 4);
    return word;
  }
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, size);
  return bits;
}

inline void writeBits(char *bytes, unsigned size, uint64_t bits) {
  if (size == 4)
    std::memcpy(bytes, &bits, 4);
  else
    std::memcpy(bytes, &bits, size);
}

inline double decodeFloat(Element element, uint64_t bits) {
  if (element == Element::F16)
    return float(std::bit_cast<_Float16>(uint16_t(bits)));
  return std::bit_cast<float>(
      uint32_t(element == Element::BF16 ? bits << 16 : bits));
}

/// Rounds to nearest even.
inline uint64_t encodeFloat(Element element, double value) {
  if (element == Element::F16)
    return std::bit_cast<uint16_t>(_Float16(value));
  uint32_t bits = std::bit_cast<uint32_t>(float(value));
  if (element == Element::F32)
    return bits;
  if (std::isnan(value))
    return bits >> 16 | 0x40;
  return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

inline double decodeSRGB(double x) {
  return x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4);
}
inline double encodeSRGB(double x) {
  return x <= 0.0031308 ? x * 12.92 : 1.055 * std::pow(x, 1 / 2.4) - 0.055;
}

/// Rounds toward zero and saturates; NaN gives 0.
uint64_t saturateToInteger(double value, unsigned width, bool isSigned);

double readNumber(Element element, const char *bytes);
std::string printNumber(Element element, const char *bytes);
llvm::Expected<uint64_t> parseNumber(Element element, llvm::StringRef text);

/// A scalar or vector type of Metal, such as "packed_float3".
struct MetalType {
  static std::optional<MetalType> parse(llvm::StringRef name);
  Element element;
  unsigned components;
};

/// The bits of each component of a function constant. One value stands for all.
llvm::Expected<llvm::SmallVector<uint64_t>>
parseConstant(llvm::StringRef name, llvm::StringRef typeName,
              llvm::StringRef text);

/// SplitMix64, which gives the same numbers with every standard library.
inline uint64_t scramble(uint64_t x) {
  x = (x + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

} // namespace mlir::air

#endif // AIR_RUN_NUMBERS_H
