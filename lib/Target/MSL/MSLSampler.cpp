// A constexpr sampler, in the terms of SPIRV-Cross.
#include "Target/MSL/MSLStandIn.h"

namespace mlir::air {

static cross::MSLSamplerFilter convert(Filter filter) {
  return filter == Filter::Linear ? cross::MSL_SAMPLER_FILTER_LINEAR
                                  : cross::MSL_SAMPLER_FILTER_NEAREST;
}

static cross::MSLSamplerBorderColor convert(BorderColor color) {
  switch (color) {
  case BorderColor::TransparentBlack:
    return cross::MSL_SAMPLER_BORDER_COLOR_TRANSPARENT_BLACK;
  case BorderColor::OpaqueBlack:
    return cross::MSL_SAMPLER_BORDER_COLOR_OPAQUE_BLACK;
  case BorderColor::OpaqueWhite:
    return cross::MSL_SAMPLER_BORDER_COLOR_OPAQUE_WHITE;
  }
  llvm_unreachable("unknown border colour");
}

static cross::MSLSamplerAddress convert(AddressMode mode) {
  switch (mode) {
  case AddressMode::ClampToZero:
    return cross::MSL_SAMPLER_ADDRESS_CLAMP_TO_ZERO;
  case AddressMode::ClampToBorder:
    return cross::MSL_SAMPLER_ADDRESS_CLAMP_TO_BORDER;
  case AddressMode::ClampToEdge:
    return cross::MSL_SAMPLER_ADDRESS_CLAMP_TO_EDGE;
  case AddressMode::Repeat:
    return cross::MSL_SAMPLER_ADDRESS_REPEAT;
  case AddressMode::MirroredRepeat:
    return cross::MSL_SAMPLER_ADDRESS_MIRRORED_REPEAT;
  }
  llvm_unreachable("unknown address mode");
}

static cross::MSLSamplerCompareFunc convert(Comparison comparison) {
  switch (comparison) {
  case Comparison::None:
  case Comparison::Never:
    return cross::MSL_SAMPLER_COMPARE_FUNC_NEVER;
  case Comparison::Less:
    return cross::MSL_SAMPLER_COMPARE_FUNC_LESS;
  case Comparison::LessEqual:
    return cross::MSL_SAMPLER_COMPARE_FUNC_LESS_EQUAL;
  case Comparison::Greater:
    return cross::MSL_SAMPLER_COMPARE_FUNC_GREATER;
  case Comparison::GreaterEqual:
    return cross::MSL_SAMPLER_COMPARE_FUNC_GREATER_EQUAL;
  case Comparison::Equal:
    return cross::MSL_SAMPLER_COMPARE_FUNC_EQUAL;
  case Comparison::NotEqual:
    return cross::MSL_SAMPLER_COMPARE_FUNC_NOT_EQUAL;
  case Comparison::Always:
    return cross::MSL_SAMPLER_COMPARE_FUNC_ALWAYS;
  }
  llvm_unreachable("unknown comparison");
}

cross::MSLConstexprSampler getConstexprSampler(const Resource &resource) {
  SamplerStateAttr state = resource.state;
  cross::MSLConstexprSampler sampler;
  if (resource.pixelCoordinates)
    sampler.coord = cross::MSL_SAMPLER_COORD_PIXEL;
  sampler.min_filter = convert(state.getMinFilter());
  sampler.mag_filter = convert(state.getMagFilter());
  sampler.border_color = convert(state.getBorderColor());
  sampler.s_address = convert(state.getSAddress());
  sampler.t_address = convert(state.getTAddress());
  sampler.r_address = convert(state.getRAddress());
  sampler.compare_enable = resource.compares.value_or(false);
  sampler.compare_func = convert(state.getComparison());
  if (state.getMipFilter() != MipFilter::None) {
    sampler.mip_filter = state.getMipFilter() == MipFilter::Linear
                             ? cross::MSL_SAMPLER_MIP_FILTER_LINEAR
                             : cross::MSL_SAMPLER_MIP_FILTER_NEAREST;
    sampler.lod_clamp_enable = true;
    sampler.lod_clamp_min = state.getMinLod();
    sampler.lod_clamp_max = state.getMaxLod();
  }
  sampler.max_anisotropy = state.getMaxAnisotropy();
  sampler.anisotropy_enable = sampler.max_anisotropy > 1;
  return sampler;
}

} // namespace mlir::air
