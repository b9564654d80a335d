// How a pass says what it changed, and what it left and why. These are MLIR's
// optimization remarks, with the pass's flag as their category.
#ifndef AIRDIALECT_TRANSFORMS_REMARKS_H
#define AIRDIALECT_TRANSFORMS_REMARKS_H

#include "AirDialect/Transforms/Statistics.h"

#include "mlir/IR/Operation.h"

namespace mlir::air {

/// Writes a remark's words. It is called only if the remark is wanted.
using Explanation = function_ref<void(raw_ostream &)>;

/// Each gives "<describeOp(op)>: <explanation>", so call it before `op` is
/// changed. `name` is a pattern's label, or a word or two for the reason.
void remarkPassed(Operation *op, StringRef name, Explanation explain);
void remarkMissed(Operation *op, StringRef name, Explanation explain);
void remarkPassed(Operation *op, StringRef name, const Twine &explanation);
void remarkMissed(Operation *op, StringRef name, const Twine &explanation);

/// For work that only remarks need.
inline bool areRemarksOn(Operation *op) {
  return op->getContext()->getRemarkEngine();
}

/// Names an op of either dialect to someone who has no line for it. An access
/// has its buffer and offset, and what was read from SPIR-V its id:
///
///   load of f32 from 'x' at byte 8 + 16n
///   OpLoad %41 from 'records' at byte 4 + 80n
///   OpUDiv %17
std::string describeOp(Operation *op);
/// Names the argument or variable that a pointer of the air dialect starts at.
std::string describeRoot(Value root);

} // namespace mlir::air

#endif // AIRDIALECT_TRANSFORMS_REMARKS_H
