air_library(AirContainer HEADERS LLVM
  LINK LLVMAsmParser LLVMBitReader LLVMBitWriter LLVMCore LLVMObject LLVMSupport LLVMTransformUtils
  ${AIR_ARCHIVES})
