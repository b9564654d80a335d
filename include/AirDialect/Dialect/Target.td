#ifndef AIRDIALECT_DIALECT_TARGET_TD
#define AIRDIALECT_DIALECT_TARGET_TD

include "AirDialect/Dialect.td"
include "AirDialect/OptionEnums.td"

def Air_TargetDescription : Air_Attr<"TargetDescription", "target"> {
  let summary = "The API and the device that a module is compiled for";
  let description = [{
    It is the `air.target` of the builtin module. Each field is the flag of that name,
    and one that is left out has the flag's default.
  }];
  let parameters = (ins Air_Optional<"Target">:$api, Air_List<"Feature">:$disabled_features,
                        Air_Optional<"unsigned">:$subgroup_size,
                        Air_Optional<"unsigned">:$max_threadgroup_memory,
                        Air_Optional<"unsigned">:$buffer_offset_alignment);
  let genVerifyDecl = 1;
}

#endif // AIRDIALECT_DIALECT_TARGET_TD
