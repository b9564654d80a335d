#include "Transforms/Utils/Numbers/Expansion.h"
#include "AirDialect/Limits.h"
#include "Transforms/Utils/Numbers/Math.h"

#include "mlir/IR/Matchers.h"

namespace mlir::air {

static unsigned estimateMath(MathOp op, const Options &options) {
  if (hasInstruction(op) || options.has(Capability::MetalMath))
    return 0;
  switch (getTraits(op.getFunction()).family) {
  case MathFamily::Exponential:
    return op.getFast() ? 0 : 20;
  case MathFamily::Logarithm:
    return op.getFast() ? 0 : 40;
  case MathFamily::Power:
    return op.getFast() ? 20 : 120;
  case MathFamily::Circular:
    return op.getFast() ? 40 : 120;
  case MathFamily::Hyperbolic:
    return 50;
  case MathFamily::Exponent:
  case MathFamily::FloatBits:
    return op.getFunction() == MathFunction::copysign ? 0 : 20;
  default:
    return op.getFunction() == MathFunction::fmod ? 60 : 0;
  }
}

unsigned estimateExpansion(Operation *op, const Options &options) {
  using namespace arith;
  if (auto math = dyn_cast<MathOp>(op))
    return estimateMath(math, options);
  if (auto division = dyn_cast<DivFOp>(op))
    return getBits(division.getType()) == 32 &&
                   !options.has(Capability::MetalMath) &&
                   !bitEnumContainsAny(division.getFastmath(),
                                       FastMathFlags::arcp) &&
                   !matchPattern(division.getRhs(), m_Constant())
               ? 16
               : 0;
  if (!isa<MulIOp, DivUIOp, DivSIOp, RemUIOp, RemSIOp>(op))
    return 0;
  unsigned parts = llvm::divideCeil(getBits(op->getResult(0).getType()),
                                    options.has(Feature::Int64) ? 64 : 32);
  return parts == 1 ? 0 : parts * parts * (isa<MulIOp>(op) ? 6 : 16);
}

LogicalResult checkInstructionCount(EntryOp entry, uint64_t count) {
  if (count <= limits::instructions)
    return success();
  return emitError(entry.getLoc(), "more than the limit of ")
         << limits::instructions
         << " instructions once operations are expanded";
}

LogicalResult checkExpansion(EntryOp entry) {
  Options options = Options::of(entry);
  uint64_t count = 0;
  entry.walk([&](Operation *op) {
    unsigned each = estimateExpansion(op, options);
    count += each ? each * getLanes(op->getResult(0).getType()) : 1;
  });
  return checkInstructionCount(entry, count);
}

} // namespace mlir::air
