//                                        air.interlock
//   air.if %c { air.texture read }  ==>  air.if %c { air.texture read }
//   air.store %x, %buffer                air.store %x, %buffer
//                                        air.interlock ends
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"

namespace mlir::air {

#define GEN_PASS_DEF_INTERLOCKACCESSES
#include "AirDialect/Transforms/Air/Passes.h.inc"

static bool mayBeOrdered(Operation *op) {
  if (auto texture = dyn_cast<TextureOp>(op))
    return texture.getTexture().getType().isStorage();
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  return access &&
         getSpace(splitResolved(access->getPointer()).first) == Space::Device;
}

namespace {
struct InterlockAccesses
    : EntryPass<impl::InterlockAccessesBase<InterlockAccesses>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (isInterlocked(entry))
      return success();
    if (failed(requireStructured(*this, entry)) ||
        failed(requireResolved(*this, entry)))
      return failure();
    DenseSet<Operation *> functions = findFunctionsWith(entry, mayBeOrdered);
    auto visit = [&](Operation *op) {
      auto call = dyn_cast<CallOp>(op);
      return (call ? functions.contains(call.getFunction()) : mayBeOrdered(op))
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    };
    SmallVector<Operation *> accessing;
    for (Operation &op : entry.front())
      if (!isa<FunctionOp>(op) && op.walk(visit).wasInterrupted())
        accessing.push_back(&op);
    if (!accessing.empty()) {
      Emitter e(entry);
      e.before(accessing.front());
      e.make<InterlockOp>(/*ends=*/false);
      e.before(accessing.back()->getNextNode());
      e.make<InterlockOp>(/*ends=*/true);
    }
    entry.add(Guarantee::Interlocked);
    return success();
  }
};
} // namespace

} // namespace mlir::air
