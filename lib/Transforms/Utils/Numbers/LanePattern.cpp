#include "Transforms/Utils/Numbers/LanePattern.h"

namespace mlir::air {

NumberConverter::NumberConverter(Rule rule) {
  addConversion(
      [rule = std::move(rule)](Type type, SmallVectorImpl<Type> &types) {
        Type scalar = getElementTypeOrSelf(type);
        for (Type part : rule(scalar))
          types.push_back(part == scalar ? type : withElement(type, part));
        return success();
      });
}

Term Lane::repeat(ValueRange scalars, Type result) const {
  Operation *copy = op->clone();
  copy->setOperands(scalars);
  copy->getResult(0).setType(result);
  return e(e.insert(copy)->getResult(0));
}

LogicalResult
LanePattern::matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                             ConversionPatternRewriter &rewriter) const {
  Type type = op->getResult(0).getType();
  Type to = getElementTypeOrSelf(type);
  Type from = operands.empty() ? to : getElementTypeOrSelf(op->getOperand(0));
  SmallVector<Type, 2> partTypes;
  if (failed(typeConverter->convertType(to, partTypes)))
    return rewriter.notifyMatchFailure(op, "nothing stands for its type");

  Emitter e(rewriter, op);
  SmallVector<Values, 2> lanesOfPart(partTypes.size());
  for (unsigned index : llvm::seq(getLanes(type))) {
    Lane lane{e, op, index, {}, from, to, partTypes.front()};
    for (ValueRange operand : operands)
      lane.operands.push_back(llvm::map_to_vector<2>(
          operand, [&](Value part) { return e(part)[index]; }));
    Parts parts = rule(lane);
    for (auto [lanes, part] : llvm::zip_equal(lanesOfPart, parts))
      lanes.push_back(part);
  }
  SmallVector<SmallVector<Value>> results(1);
  for (const Values &lanes : lanesOfPart)
    results[0].push_back(e.compose(lanes));
  rewriter.replaceOpWithMultiple(op, std::move(results));
  return success();
}

} // namespace mlir::air
