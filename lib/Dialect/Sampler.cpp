// The bits of a constexpr sampler.
#include "AirDialect/Attributes.h"

namespace mlir::air {

constexpr double largestHalf = 65504;

/// Finite, since reflection's JSON has no other numbers.
static double fromHalf(uint16_t bits) {
  APFloat value(APFloat::IEEEhalf(), APInt(16, bits));
  return value.isFinite() ? value.convertToDouble() : largestHalf;
}

SamplerStateAttr SamplerStateAttr::decode(MLIRContext *context, uint64_t state,
                                          uint64_t extra) {
  auto field = [&](unsigned first, unsigned bits) -> uint32_t {
    return state >> first & ((1 << bits) - 1);
  };
  auto s = symbolizeAddressMode(field(0, 3)),
       t = symbolizeAddressMode(field(3, 3)),
       r = symbolizeAddressMode(field(6, 3));
  auto mag = symbolizeFilter(field(9, 2)), min = symbolizeFilter(field(11, 2));
  auto mip = symbolizeMipFilter(field(13, 2));
  auto comparison = symbolizeComparison(field(16, 4));
  auto border = symbolizeBorderColor(field(56, 2));
  auto reduction = symbolizeReduction(field(58, 2));
  if (!(s && t && r && mag && min && mip && comparison && border && reduction))
    return nullptr;
  return get(context, *s, *t, *r, *mag, *min, *mip, field(15, 1), *comparison,
             field(20, 4) + 1, fromHalf(field(24, 16)), fromHalf(field(40, 16)),
             fromHalf(extra), *border, *reduction);
}

SamplerStateAttr SamplerStateAttr::getNearestTexel(MLIRContext *context) {
  constexpr AddressMode edge = AddressMode::ClampToEdge;
  return get(context, edge, edge, edge, Filter::Nearest, Filter::Nearest,
             MipFilter::Nearest, /*pixel_coordinates=*/false, Comparison::Never,
             /*max_anisotropy=*/1, /*min_lod=*/0, largestHalf, /*lod_bias=*/0,
             BorderColor::TransparentBlack, Reduction::WeightedAverage);
}

LogicalResult
SamplerStateAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                         AddressMode, AddressMode, AddressMode, Filter, Filter,
                         MipFilter, bool, Comparison, unsigned maxAnisotropy,
                         Real minLod, Real maxLod, Real lodBias, BorderColor,
                         Reduction) {
  if (maxAnisotropy < 1 || maxAnisotropy > 16)
    return emitError() << "max_anisotropy must be from 1 to 16";
  if (!std::isfinite(minLod + maxLod + lodBias))
    return emitError() << "levels of detail must be finite";
  return success();
}

} // namespace mlir::air
