air_library(AirIsolation HEADERS LLVM
  LINK AirContainer)
