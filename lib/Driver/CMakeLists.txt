air_library(AirDriver HEADERS MLIR
  SOURCES Applicability.cpp CommandLine.cpp Compiler.cpp Entries.cpp Files.cpp IRText.cpp Pipelines.cpp
  LINK AirContainer AirConversion AirImport AirIsolation AirSPIRVTransforms AirTarget MLIRParser
       MLIRPluginsLib MLIRTransforms)
