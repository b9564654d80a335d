#include "AirDialect/Transforms/Air/MemoryPatterns.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"
#include "Transforms/Utils/PatternDriver.h"

namespace mlir::air {

#define GEN_PASS_DEF_NULLUNBOUNDBUFFERS
#include "AirDialect/Transforms/Air/Passes.h.inc"

namespace {
struct ReplaceByNull : OpRewritePattern<EntryOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(EntryOp entry,
                                PatternRewriter &rewriter) const override {
    Options options = Options::of(entry);
    auto buffers =
        llvm::filter_to_vector(entry.getArguments(), [&](Value argument) {
          return !argument.use_empty() && isUnboundBuffer(argument, options);
        });
    if (buffers.empty())
      return rewriter.notifyMatchFailure(entry, "it uses no unbound buffer");
    Emitter e(entry);
    e.setListener(rewriter.getListener());
    for (Value buffer : buffers) {
      Value null = e.inPrologue([&] { return e.zero(buffer.getType()); });
      rewriter.replaceAllUsesWith(buffer, null);
    }
    return success();
  }
};

struct NullUnboundBuffers
    : EntryPass<impl::NullUnboundBuffersBase<NullUnboundBuffers>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (Options::of(entry).unboundBuffers.empty())
      return success();
    RewritePatternSet patterns(&getContext());
    populateNullUnboundBuffersPatterns(patterns);
    PatternDriver(*this, entry, std::move(patterns)).apply(entry);
    return success();
  }
};
} // namespace

void populateNullUnboundBuffersPatterns(RewritePatternSet &patterns) {
  addPattern<ReplaceByNull>(patterns, "null-unbound-buffer",
                            patterns.getContext());
}

} // namespace mlir::air
