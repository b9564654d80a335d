air_library(AirEmbed HEADERS MLIR
  LINK AirDriver AirIsolation)
