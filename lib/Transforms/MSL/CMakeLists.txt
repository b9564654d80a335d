air_library(AirMSLTransforms HEADERS MLIR LINK AirSPIRV MLIRPass)
