air_library(AirContainer HEADERS LLVM
  LINK LLVMAsmParser LLVMBitReader LLVMBitWriter LLVMCore LLVMSupport LLVMTransformUtils)
