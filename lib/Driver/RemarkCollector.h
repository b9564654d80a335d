// MLIR's remark engine, for the length of one compilation.
#ifndef AIR_DRIVER_REMARKCOLLECTOR_H
#define AIR_DRIVER_REMARKCOLLECTOR_H

#include "AirDialect/Report.h"

#include "mlir/IR/MLIRContext.h"

namespace mlir::air {

/// Runs `body`, and adds the remarks that `options` choose to `remarks`, or
/// gives them as diagnostics. A bad filter is an error, and nothing runs.
LogicalResult collectRemarks(MLIRContext &context, const ReportOptions &options,
                             std::vector<Remark> &remarks,
                             function_ref<LogicalResult()> body);

} // namespace mlir::air

#endif // AIR_DRIVER_REMARKCOLLECTOR_H
