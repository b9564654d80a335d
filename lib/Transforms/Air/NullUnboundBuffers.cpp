#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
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
    for (Value argument : entry.getArguments())
      if (!argument.use_empty() && isUnboundBuffer(argument, options))
        argument.replaceAllUsesWith(
            e.inPrologue([&] { return e.zero(argument.getType()); }));
    return success();
  }
};
} // namespace

} // namespace mlir::air
