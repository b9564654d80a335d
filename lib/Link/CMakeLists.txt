air_library(AirLink HEADERS LLVM
  LINK AirContainer AirDialect LLVMAnalysis LLVMDemangle LLVMLinker LLVMTransformUtils)
