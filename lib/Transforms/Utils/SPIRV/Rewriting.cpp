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

Value createLoop(OpBuilder &builder, Location loc, Value first,
                 function_ref<std::pair<Value, Value>(Value)> step) {
  Type type = first.getType();
  auto loop =
      spirv::LoopOp::create(builder, loc, type, spirv::LoopControl::None);
  Block *merge = builder.createBlock(&loop.getBody(), {}, type, loc);
  spirv::MergeOp::create(builder, loc, merge->getArguments());
  Block *latch = builder.createBlock(merge);
  Block *header = builder.createBlock(latch, type, loc);
  auto [next, goesOn] = step(header->getArgument(0));
  spirv::BranchConditionalOp::create(builder, loc, goesOn, latch, {}, merge,
                                     next);
  builder.setInsertionPointToEnd(latch);
  spirv::BranchOp::create(builder, loc, header, next);
  builder.createBlock(header);
  spirv::BranchOp::create(builder, loc, header, first);
  builder.setInsertionPointAfter(loop);
  return loop.getResult(0);
}

spirv::GlobalVariableOp addGlobal(SymbolTable &symbols, const Twine &name,
                                  Type pointee, spirv::StorageClass storage) {
  Operation *module = symbols.getOp();
  OpBuilder builder(module->getContext());
  auto variable = spirv::GlobalVariableOp::create(
      builder, module->getLoc(), spirv::PointerType::get(pointee, storage),
      name.str(), FlatSymbolRefAttr());
  variable->setAttr(nameAttrName, builder.getStringAttr(name));
  symbols.insert(variable, module->getRegion(0).front().begin());
  return variable;
}

void addToInterface(spirv::EntryPointOp entry,
                    spirv::GlobalVariableOp variable) {
  llvm::SetVector<Attribute> listed(llvm::from_range, entry.getInterface());
  listed.insert(FlatSymbolRefAttr::get(variable));
  entry.setInterfaceAttr(
      ArrayAttr::get(entry.getContext(), listed.getArrayRef()));
}

Value loadBuiltIn(OpBuilder &builder, Location loc, spirv::ModuleOp module,
                  spirv::BuiltIn builtin, Type type) {
  StringRef name = spirv::stringifyBuiltIn(builtin);
  spirv::GlobalVariableOp input;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (variable.getBuiltIn() == name &&
        variable.storageClass() == spirv::StorageClass::Input)
      input = variable;
  if (!input) {
    SymbolTable symbols(module);
    input = addGlobal(symbols, llvm::convertToSnakeFromCamelCase(name), type,
                      spirv::StorageClass::Input);
    input.setBuiltIn(name);
  }
  // Of several entry points, the writer knows which reach it.
  if (auto entries = module.getOps<spirv::EntryPointOp>();
      llvm::hasSingleElement(entries))
    addToInterface(*entries.begin(), input);
  Value value =
      spirv::LoadOp::create(builder, loc, createReference(builder, loc, input));
  return createBitcast(builder, loc, value, type);
}

Value createConstantFloat(OpBuilder &builder, Location loc, Type type,
                          double value) {
  TypedAttr number = builder.getFloatAttr(getElementTypeOrSelf(type), value);
  if (auto vector = dyn_cast<VectorType>(type))
    number = DenseElementsAttr::get(vector, number);
  return spirv::ConstantOp::create(builder, loc, type, number);
}

SmallVector<Value> splitLanes(OpBuilder &builder, Location loc, Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  if (!vector)
    return {value};
  SmallVector<Value> lanes;
  for (int32_t lane : llvm::seq<int32_t>(vector.getNumElements()))
    lanes.push_back(
        spirv::CompositeExtractOp::create(builder, loc, value, lane));
  return lanes;
}

Value joinLanes(OpBuilder &builder, Location loc, ValueRange lanes) {
  if (lanes.size() == 1)
    return lanes[0];
  return spirv::CompositeConstructOp::create(
      builder, loc, VectorType::get(lanes.size(), lanes[0].getType()), lanes);
}

void orderMemories(Operation *barrier, uint32_t semantics) {
  constexpr uint32_t orderings = 0x1f;
  semantics = ((semantics | getSynchronization(barrier).back()) & ~orderings) |
              spv::MemorySemanticsAcquireReleaseMask;
  OpBuilder builder(barrier);
  if (auto upstream = dyn_cast<spirv::ControlBarrierOp>(barrier))
    upstream.setMemorySemantics(spirv::MemorySemantics(semantics));
  else
    barrier->setOperand(2, createConstantInt(builder, barrier->getLoc(),
                                             builder.getI32Type(), semantics));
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
