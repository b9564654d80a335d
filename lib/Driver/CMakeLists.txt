air_library(AirDriver HEADERS MLIR
  LINK AirContainer AirConversion AirImport AirIsolation AirTarget AirWebGPUTransforms
       AirMSLTransforms MLIRBytecodeWriter MLIRParser MLIRPluginsLib MLIRTransforms)
