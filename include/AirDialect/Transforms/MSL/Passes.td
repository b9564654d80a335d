// The passes that come before the MSL writer.
include "AirDialect/PassBase.td"

def CheckForMSL : AirPass<"check-for-msl"> {
  let summary = "Refuse, by name, what MSL cannot say";
  let description = [{
    It changes nothing, and `--emit=msl` runs it last. MSL from AIR takes the
    place of the original function, so it also refuses whatever would change
    how Metal binds that function. What a capability stands for is refused by
    the writer.
  }];
}
