air_library(AirEmbed HEADERS MLIR
  SOURCES Flags.cpp Helper.cpp Translator.cpp
  LINK AirDriver AirIsolation)
