// The values of the reference's threads.
#ifndef AIR_RUN_REFERENCE_REGISTER_H
#define AIR_RUN_REFERENCE_REGISTER_H

#include "AirDialect/Run/Texture.h"
#include "Run/Numbers.h"

#include "llvm/ADT/APInt.h"

namespace mlir::air::reference {

/// The widest scalar.
using Bits = unsigned __int128;

inline Bits getMask(unsigned width) { return ~Bits(0) >> (128 - width); }

inline llvm::APInt toInteger(Bits bits, unsigned width) {
  return width <= 64
             ? llvm::APInt(width, uint64_t(bits), false, true)
             : llvm::APInt(width, {uint64_t(bits), uint64_t(bits >> 64)});
}

inline Bits toBits(const llvm::APInt &value) {
  const uint64_t *words = value.getRawData();
  return value.isSingleWord() ? words[0] : Bits(words[1]) << 64 | words[0];
}

/// A value in every lane, flattened to scalars. An index past the end means the
/// last scalar, so that a scalar serves as a vector.
struct Register {
  uint64_t *data = nullptr;
  /// The upper halves, laid out as `data`, if a scalar has more than 64 bits.
  uint64_t *high = nullptr;
  /// Zero for a constant.
  unsigned stride = 0;
  unsigned count = 1, width = 64;
  /// Set if the scalars are floats.
  std::optional<Element> real;

  size_t find(unsigned lane, unsigned index) const {
    return size_t(lane) * stride + std::min(index, count - 1);
  }
  /// The low 64 bits.
  uint64_t get(unsigned lane, unsigned index = 0) const {
    return data[find(lane, index)];
  }
  int64_t getSigned(unsigned lane, unsigned index = 0) const {
    return llvm::SignExtend64(get(lane, index), std::min(width, 64u));
  }
  Bits getBits(unsigned lane, unsigned index = 0) const {
    size_t at = find(lane, index);
    return high ? Bits(high[at]) << 64 | data[at] : data[at];
  }
  llvm::APInt getInteger(unsigned lane, unsigned index = 0) const {
    return toInteger(getBits(lane, index), width);
  }
  double getReal(unsigned lane, unsigned index = 0) const {
    return decodeFloat(real.value_or(Element::F32), get(lane, index));
  }
  void set(unsigned lane, unsigned index, Bits bits) const {
    size_t at = find(lane, index);
    data[at] = uint64_t(bits) & ~uint64_t(0) >> (64 - std::min(width, 64u));
    if (high)
      high[at] = (bits & getMask(width)) >> 64;
  }
  void setReal(unsigned lane, unsigned index, double value) const {
    set(lane, index, encodeFloat(real.value_or(Element::F32), value));
  }
  void copy(unsigned lane, const Register &source) const {
    size_t from = source.find(lane, 0), to = find(lane, 0);
    std::copy_n(source.data + from, count, data + to);
    if (high && source.high)
      std::copy_n(source.high + from, count, high + to);
    else if (high)
      std::fill_n(high + to, count, 0);
  }

  /// As a float or an integer, whichever the scalars are.
  Texel getTexel(unsigned lane, bool isSigned) const;
  void setTexel(unsigned lane, const Texel &texel) const;
};

} // namespace mlir::air::reference

#endif // AIR_RUN_REFERENCE_REGISTER_H
