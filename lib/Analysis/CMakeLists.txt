air_library(AirAnalysis HEADERS MLIR LINK AirDialect AirSPIRV MLIRPass)
