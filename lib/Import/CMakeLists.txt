air_library(AirImport HEADERS MLIR
  LINK AirContainer AirDialect LLVMScalarOpts LLVMTransformUtils LLVMAnalysis LLVMCore)
