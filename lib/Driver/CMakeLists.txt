air_library(AirDriver HEADERS MLIR
  LINK AirContainer AirConversion AirImport AirIsolation AirLink AirTarget
       AirWGSLTransforms AirMSLTransforms MLIRBytecodeWriter MLIRParser MLIRPluginsLib MLIRTransforms)
