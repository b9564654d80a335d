#include "Transforms/Utils/SPIRV/Rewriting.h"
#include "AirDialect/Analysis/SPIRV/Effects.h"

namespace mlir::air {

SelectionBuilder::SelectionBuilder(OpBuilder &builder, Location loc,
                                   TypeRange types)
    : builder(builder),
      selection(spirv::SelectionOp::create(builder, loc, types,
                                           spirv::SelectionControl::None)) {
  merge = builder.createBlock(&selection.getBody(), {}, types,
                              SmallVector<Location>(types.size(), loc));
  spirv::MergeOp::create(builder, loc, merge->getArguments());
  builder.createBlock(merge);
}

Block *SelectionBuilder::addArm() {
  OpBuilder::InsertionGuard guard(builder);
  return builder.createBlock(merge);
}

void SelectionBuilder::fillArm(Block *arm,
                               function_ref<SmallVector<Value>()> build) {
  builder.setInsertionPointToEnd(arm);
  SmallVector<Value> results = build();
  spirv::BranchOp::create(builder, selection.getLoc(), merge, results);
}

SmallVector<Value> SelectionBuilder::finish() {
  builder.setInsertionPointAfter(selection);
  return selection.getResults();
}

HostConstants::HostConstants(spirv::ModuleOp module) : module(module) {
  for (auto constant : module.getOps<spirv::SpecConstantOp>())
    freeId = std::max(
        freeId,
        getDecorationNumber(constant, spirv::Decoration::SpecId).value_or(0) +
            1);
}

std::pair<spirv::SpecConstantOp, uint32_t>
HostConstants::create(const Twine &name, uint32_t initial) {
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  auto constant = spirv::SpecConstantOp::create(
      builder, module.getLoc(), (name + "_" + Twine(freeId)).str(),
      builder.getI32IntegerAttr(initial));
  decorate(constant, spirv::Decoration::SpecId, freeId);
  return {constant, freeId++};
}

bool isUnused(Operation *op) {
  if (auto load = dyn_cast<spirv::LoadOp>(op))
    return op->use_empty() && !load.getMemoryAccess();
  return op->use_empty() &&
         (isPureInstruction(op) || getOpcode(op) == spv::OpSampledImage);
}

void eraseWithOperands(ArrayRef<Operation *> ops) {
  llvm::SetVector<Operation *> dead(llvm::from_range, ops);
  for (size_t next = 0; next < dead.size(); ++next) {
    SmallVector<Value> operands(dead[next]->getOperands());
    dead[next]->dropAllReferences();
    for (Value operand : operands)
      if (Operation *source = operand.getDefiningOp();
          source && isUnused(source))
        dead.insert(source);
  }
  for (Operation *op : dead)
    op->erase();
}

} // namespace mlir::air
