air_library(AirConversion HEADERS MLIR
  SOURCES Arithmetic.cpp Builtins.cpp ConvertAirToSPIRV.cpp Memory.cpp Modes.cpp Resources.cpp Simd.cpp
          StageInterface.cpp Textures.cpp Varyings.cpp
  LINK AirContainer AirSPIRV AirTransforms)
