// What a thread is inside of when it runs an op.
#ifndef AIR_TRANSFORMS_UTILS_THREADS_ENCLOSING_H
#define AIR_TRANSFORMS_UTILS_THREADS_ENCLOSING_H

#include "AirDialect/Dialect.h"

namespace mlir::air {

/// Adds the op and those around it in its entry, through the calls of
/// functions.
inline void addWithEnclosing(Operation *op, DenseSet<Operation *> &ops) {
  for (; !isa<EntryOp>(op) && ops.insert(op).second; op = op->getParentOp())
    if (isa<FunctionOp>(op))
      for (Operation *call : op->getUsers())
        addWithEnclosing(call, ops);
}

} // namespace mlir::air

#endif // AIR_TRANSFORMS_UTILS_THREADS_ENCLOSING_H
