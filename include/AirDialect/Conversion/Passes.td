// The conversion to the SPIR-V dialect, and the passes that go with it.
include "AirDialect/PassBase.td"

def ConvertAirToSPIRV : AirPass<"convert-air-to-spirv"> {
  let summary = "Convert a lowered entry to a SPIR-V module";
  let description = [{
    The last step of `--lower-air` but `--guard-division`. It binds resources,
    declares the stage's interface, and records both in `air.reflection`.
  }];
}
