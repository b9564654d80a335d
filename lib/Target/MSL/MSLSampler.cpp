// A constexpr sampler, from its reflected state back to Metal's.
#include "Target/MSL/MSLStandIn.h"

namespace mlir::air {

/// The index of the first of `endings` that the state's enumerator ends with.
template <typename Enum>
static Enum decode(const json::Object &state, StringRef key,
                   ArrayRef<StringRef> endings) {
  for (auto [index, ending] : llvm::enumerate(endings))
    if (getString(state, key).ends_with(ending))
      return Enum(index);
  return Enum(0);
}

cross::MSLConstexprSampler decodeSampler(const json::Object &state,
                                         bool takesPixels) {
  using namespace cross;
  if (getString(state, "minFilter").contains("CUBIC") ||
      getString(state, "magFilter").contains("CUBIC"))
    cannotKeep("a bicubic constexpr sampler");
  if (getString(state, "reductionMode").ends_with("_MIN") ||
      getString(state, "reductionMode").ends_with("_MAX") ||
      state.getNumber("mipLodBias").value_or(0) != 0)
    cannotKeep("a constexpr sampler with a reduction or a bias");
  MSLConstexprSampler sampler;
  if (takesPixels)
    sampler.coord = MSL_SAMPLER_COORD_PIXEL;
  sampler.min_filter =
      decode<MSLSamplerFilter>(state, "minFilter", {"NEAREST", "LINEAR"});
  sampler.mag_filter =
      decode<MSLSamplerFilter>(state, "magFilter", {"NEAREST", "LINEAR"});
  sampler.mip_filter = decode<MSLSamplerMipFilter>(
      state, "mipmapMode", {"NONE", "NEAREST", "LINEAR"});
  sampler.border_color = decode<MSLSamplerBorderColor>(
      state, "borderColor", {"TRANSPARENT_BLACK", "BLACK", "WHITE"});
  for (auto [key, mode] : {std::pair("addressModeU", &sampler.s_address),
                           {"addressModeV", &sampler.t_address},
                           {"addressModeW", &sampler.r_address}}) {
    if (getString(state, key).ends_with("MIRROR_CLAMP_TO_EDGE"))
      cannotKeep("a constexpr sampler that mirrors once");
    *mode = decode<MSLSamplerAddress>(
        state, key, {"ZERO", "EDGE", "BORDER", "MODE_REPEAT", "REPEAT"});
    if (*mode == MSL_SAMPLER_ADDRESS_CLAMP_TO_BORDER &&
        sampler.border_color == MSL_SAMPLER_BORDER_COLOR_TRANSPARENT_BLACK)
      *mode = MSL_SAMPLER_ADDRESS_CLAMP_TO_ZERO;
  }
  sampler.compare_enable = state.getBoolean("compareEnable").value_or(false);
  sampler.compare_func = decode<MSLSamplerCompareFunc>(
      state, "compareOp",
      {"NEVER", "LESS", "LESS_OR_EQUAL", "GREATER", "GREATER_OR_EQUAL",
       "OP_EQUAL", "NOT_EQUAL", "ALWAYS"});
  sampler.lod_clamp_min = state.getNumber("minLod").value_or(0);
  sampler.lod_clamp_max = state.getNumber("maxLod").value_or(1000);
  // This is how reflection spells a sampler without mip levels.
  sampler.lod_clamp_enable =
      sampler.mip_filter != MSL_SAMPLER_MIP_FILTER_NEAREST ||
      sampler.lod_clamp_min != 0 || sampler.lod_clamp_max != 0.25;
  if (!sampler.lod_clamp_enable)
    sampler.mip_filter = MSL_SAMPLER_MIP_FILTER_NONE;
  sampler.max_anisotropy = state.getNumber("maxAnisotropy").value_or(1);
  sampler.anisotropy_enable = sampler.max_anisotropy > 1;
  return sampler;
}

} // namespace mlir::air
