air_library(AirImport HEADERS MLIR
  LINK AirDialect LLVMScalarOpts LLVMTransformUtils LLVMAnalysis LLVMCore)
