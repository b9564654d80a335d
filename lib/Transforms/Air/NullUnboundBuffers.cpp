#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"

namespace mlir::air {

#define GEN_PASS_DEF_NULLUNBOUNDBUFFERS
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
struct NullUnboundBuffers
    : EntryPass<impl::NullUnboundBuffersBase<NullUnboundBuffers>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    Options options = Options::of(entry);
    Emitter e(entry);
    countStatistic("nulled-buffers", 0);
    for (Value argument : entry.getArguments())
      if (!argument.use_empty() && isUnboundBuffer(argument, options)) {
        countStatistic("nulled-buffers");
        argument.replaceAllUsesWith(
            e.inPrologue([&] { return e.zero(argument.getType()); }));
      }
    return success();
  }
};
} // namespace

} // namespace mlir::air
