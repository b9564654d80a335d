air_library(AirSPIRVTransforms HEADERS MLIR LINK AirTransformUtils)
