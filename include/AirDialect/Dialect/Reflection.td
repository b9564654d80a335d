// What a lowered module tells its host.
#ifndef AIRDIALECT_DIALECT_REFLECTION_TD
#define AIRDIALECT_DIALECT_REFLECTION_TD

include "AirDialect/Dialect/Interface.td"
include "AirDialect/Dialect/Sampler.td"

#endif // AIRDIALECT_DIALECT_REFLECTION_TD
