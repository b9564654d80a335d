air_library(AirIsolation HEADERS LLVM
  SOURCES Failures.cpp Worker.cpp
  LINK AirContainer)
