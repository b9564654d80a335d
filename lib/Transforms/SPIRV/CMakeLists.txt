air_library(AirSPIRVTransforms HEADERS MLIR
  SOURCES GuardDivision.cpp Passes.cpp
  LINK AirOptions AirSPIRV MLIRPass
  DEPENDS AirSPIRVPassesIncGen)
