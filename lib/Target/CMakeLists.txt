air_library(AirTarget HEADERS MLIR
  LINK AirContainer AirSPIRV ${AIR_SPIRV_TOOLS} ${AIR_SPIRV_CROSS})
