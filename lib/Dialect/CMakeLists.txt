air_library(AirDialect HEADERS MLIR DEPENDS AirDialectGen
  SOURCES Dialect.cpp Emitter.cpp Flow.cpp Info.cpp Ops.cpp Term.cpp
  LINK AirOptions MLIRArithDialect MLIRControlFlowDialect MLIRFunctionInterfaces)
