#ifndef AIRDIALECT_PASSBASE_TD
#define AIRDIALECT_PASSBASE_TD

include "mlir/Pass/PassBase.td"

// Every pass runs on the builtin module, which holds the options.
class AirPass<string flag> : Pass<flag, "::mlir::ModuleOp">;

#endif // AIRDIALECT_PASSBASE_TD
