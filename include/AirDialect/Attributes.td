// All the attributes of the air dialect.
include "AirDialect/Dialect/Interface.td"
include "AirDialect/Dialect/Reflection.td"
include "AirDialect/Dialect/Sampler.td"
include "AirDialect/Dialect/Target.td"
