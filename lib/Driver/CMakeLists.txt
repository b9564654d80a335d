air_library(AirDriver HEADERS MLIR
  SOURCES CommandLine.cpp Compiler.cpp Files.cpp Pipelines.cpp
  LINK AirContainer AirConversion AirImport AirIsolation AirSPIRVTransforms AirTarget MLIRParser
       MLIRPluginsLib MLIRTransforms)
