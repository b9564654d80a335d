air_library(AirConversion HEADERS MLIR
  LINK AirContainer AirSPIRV AirTransforms)
