air_library(AirSPIRVTransforms HEADERS MLIR
  SOURCES FoldSpecConstants.cpp FuseWideAccesses.cpp GuardDivision.cpp Integers.cpp Passes.cpp
          Rewriting.cpp Runs.cpp WideAccess.cpp
  LINK AirOptions AirSPIRV MLIRPass
  DEPENDS AirSPIRVPassesIncGen)
