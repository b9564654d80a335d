air_library(AirOptions HEADERS MLIR SOURCES Constants.cpp Options.cpp LINK MLIRIR)
