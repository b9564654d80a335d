// The bits of a constexpr sampler.
#ifndef AIR_DIALECT_SAMPLERSTATE_H
#define AIR_DIALECT_SAMPLERSTATE_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

class SamplerState {
public:
  explicit SamplerState(SamplerOp op)
      : state(op.getState()), extra(op.getExtraState()) {}

  /// Metal's defaults, but with the nearest mip level.
  static constexpr uint64_t nearestTexel = 0x007BFF0000082049;

  /// Whether each field has a value that Metal has.
  bool isKnown() const {
    return std::max({getAddressMode(0), getAddressMode(1),
                     getAddressMode(2)}) <= 4 &&
           getCompare() <= 8 &&
           std::max({getMagFilter(), getMinFilter(), getMipFilter(),
                     getBorderColor(), getReduction()}) <= 2;
  }

  unsigned getAddressMode(unsigned axis) const { return field(3 * axis, 3); }
  unsigned getMagFilter() const { return field(9, 2); }
  unsigned getMinFilter() const { return field(11, 2); }
  unsigned getMipFilter() const { return field(13, 2); }
  bool takesPixels() const { return field(15, 1); }
  unsigned getCompare() const { return field(16, 4); }
  unsigned getMaxAnisotropy() const { return field(20, 4) + 1; }
  double getMinLod() const { return fromHalf(field(24, 16)); }
  double getMaxLod() const { return fromHalf(field(40, 16)); }
  unsigned getBorderColor() const { return field(56, 2); }
  unsigned getReduction() const { return field(58, 2); }
  double getLodBias() const { return fromHalf(extra); }

private:
  unsigned field(unsigned first, unsigned bits) const {
    return state >> first & ((1 << bits) - 1);
  }
  /// Finite, for JSON.
  static double fromHalf(uint16_t bits) {
    APFloat value(APFloat::IEEEhalf(), APInt(16, bits));
    return value.isFinite() ? value.convertToDouble() : 65504;
  }

  uint64_t state, extra;
};

} // namespace mlir::air

#endif // AIR_DIALECT_SAMPLERSTATE_H
