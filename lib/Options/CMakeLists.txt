air_library(AirOptions HEADERS MLIR SOURCES Options.cpp LINK MLIRIR)
