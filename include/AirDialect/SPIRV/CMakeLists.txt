air_tablegen(AirSPIRVOpsIncGen ExtraOps.td
  "ExtraOps.h.inc -gen-op-decls" "ExtraOps.cpp.inc -gen-op-defs")
air_tablegen(AirSPIRVPassesIncGen Passes.td "Passes.h.inc -gen-pass-decls -name SPIRVGenerated")
