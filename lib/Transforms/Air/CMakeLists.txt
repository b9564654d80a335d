air_library(AirTransforms HEADERS MLIR LINK AirTransformUtils MLIRTransforms)
