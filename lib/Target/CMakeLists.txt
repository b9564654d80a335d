air_library(AirTarget HEADERS MLIR
  SOURCES Describe.cpp MSLCompiler.cpp MSLSampler.cpp MSLStandIn.cpp
          ReadBinary.cpp ReadDeclarations.cpp ReadFunction.cpp
          Reflect.cpp Requirements.cpp Validate.cpp
          WriteDeclarations.cpp WriteFunction.cpp WriteModule.cpp WriteMSL.cpp
  LINK AirOptions AirSPIRV ${AIR_SPIRV_TOOLS} ${AIR_SPIRV_CROSS})
