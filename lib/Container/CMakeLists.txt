air_library(AirContainer HEADERS LLVM
  SOURCES Identify.cpp Library.cpp Metallib.cpp Splitter.cpp Text.cpp VaryingKeys.cpp
  LINK LLVMAsmParser LLVMBitReader LLVMBitWriter LLVMCore LLVMSupport LLVMTransformUtils)
