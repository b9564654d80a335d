// The folders and canonical forms of the ops. None assumes that a pointer is
// not null or an index in range: passes exist to define those cases.
#include "AirDialect/Dialect/Emitter.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::air {

Operation *AirDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                           Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

/// The vector of which `op` takes every lane, in order, or null.
static Value findWhole(ComposeOp op) {
  Value whole;
  for (auto [index, lane] : llvm::enumerate(op.getLanes())) {
    auto extract = lane.getDefiningOp<ExtractOp>();
    if (!extract || extract.getLane() != index ||
        (whole && extract.getVector() != whole))
      return nullptr;
    whole = extract.getVector();
  }
  return whole.getType() == op.getType() ? whole : nullptr;
}

OpFoldResult ComposeOp::fold(FoldAdaptor adaptor) {
  if (llvm::all_of(adaptor.getLanes(), [](Attribute lane) {
        return isa_and_present<IntegerAttr, FloatAttr>(lane);
      }))
    return DenseElementsAttr::get(getType(), adaptor.getLanes());
  return findWhole(*this);
}

OpFoldResult ExtractOp::fold(FoldAdaptor adaptor) {
  if (auto source = getVector().getDefiningOp<ComposeOp>())
    return source.getLanes()[getLane()];
  if (auto lanes = dyn_cast_if_present<DenseElementsAttr>(adaptor.getVector()))
    return lanes.getValues<Attribute>()[getLane()];
  return nullptr;
}

OpFoldResult OffsetOp::fold(FoldAdaptor adaptor) {
  auto index = dyn_cast_if_present<IntegerAttr>(adaptor.getIndex());
  return index && index.getValue().isZero() ? Value(getBase()) : Value();
}

OpFoldResult SpaceCastOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? Value(getInput()) : Value();
}

/// Replaces `op` by one run of `block`, which `end` ends.
template <typename Terminator>
static void replaceWithBlock(PatternRewriter &rewriter, Operation *op,
                             Block &block, ValueRange arguments) {
  auto end = cast<Terminator>(block.back());
  rewriter.inlineBlockBefore(&block, op, arguments);
  rewriter.replaceOp(op, end.getValues());
  rewriter.eraseOp(end);
}

LogicalResult IfOp::canonicalize(IfOp op, PatternRewriter &rewriter) {
  std::optional<int64_t> condition = matchInteger(op.getCondition());
  if (!condition)
    return rewriter.notifyMatchFailure(op, "the condition is not constant");
  Region &taken = *condition ? op.getThenRegion() : op.getElseRegion();
  replaceWithBlock<YieldOp>(rewriter, op, taken.front(), {});
  return success();
}

LogicalResult LoopOp::canonicalize(LoopOp op, PatternRewriter &rewriter) {
  if (matchInteger(op.getRepeat().getCondition()) != 0)
    return rewriter.notifyMatchFailure(op, "the loop may repeat");
  replaceWithBlock<RepeatOp>(rewriter, op, op.getBody().front(),
                             op.getInitial());
  return success();
}

} // namespace mlir::air
