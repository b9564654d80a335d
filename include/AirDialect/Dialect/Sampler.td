#ifndef AIRDIALECT_DIALECT_SAMPLER_TD
#define AIRDIALECT_DIALECT_SAMPLER_TD

include "AirDialect/Dialect.td"

class Air_Default<string type, string case> : DefaultValuedParameter<type, type # "::" # case>;
class Air_Real<string initial> : DefaultValuedParameter<"Real", initial> {
  let cppAccessorType = "double";
  let parser = "parseReal($_parser)";
  let printer = "$_printer.printFloat(APFloat(double($_self)))";
}

def Air_SamplerState : Air_Attr<"SamplerState", "sampler_state"> {
  let summary = "The state of a constexpr sampler; what is left out has Metal's default";
  let parameters = (ins Air_Default<"AddressMode", "ClampToEdge">:$s_address,
                        Air_Default<"AddressMode", "ClampToEdge">:$t_address,
                        Air_Default<"AddressMode", "ClampToEdge">:$r_address,
                        Air_Default<"Filter", "Nearest">:$mag_filter,
                        Air_Default<"Filter", "Nearest">:$min_filter,
                        Air_Default<"MipFilter", "None">:$mip_filter,
                        Air_Flag:$pixel_coordinates,
                        Air_Default<"Comparison", "Never">:$comparison,
                        DefaultValuedParameter<"unsigned", "1">:$max_anisotropy,
                        Air_Real<"0">:$min_lod, Air_Real<"65504">:$max_lod,
                        Air_Real<"0">:$lod_bias,
                        Air_Default<"BorderColor", "TransparentBlack">:$border_color,
                        Air_Default<"Reduction", "WeightedAverage">:$reduction);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// From AIR's two words. Null if a field has a value that Metal does not.
    static SamplerStateAttr decode(MLIRContext *context, uint64_t state, uint64_t extra);
    /// Metal's defaults, but with the nearest mip level.
    static SamplerStateAttr getNearestTexel(MLIRContext *context);
    /// The range of levels for an API whose samplers always have a mip filter. Without
    /// one, a quarter still tells minification from magnification.
    std::pair<double, double> getLodRange() const {
      if (getMipFilter() == MipFilter::None)
        return {0, 0.25};
      return {getMinLod(), getMaxLod()};
    }
    AddressMode getAddressMode(unsigned axis) const {
      return axis == 0 ? getSAddress() : axis == 1 ? getTAddress() : getRAddress();
    }
  }];
}

#endif // AIRDIALECT_DIALECT_SAMPLER_TD
