#include "Transforms/SPIRV/WebGPUInterface.h"

namespace mlir::air {

/// WebGPU reads the workgroup size from LocalSize alone.
static void fixGroupSize(spirv::ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<std::pair<spirv::EntryPointOp, SmallVector<int32_t>>> sizes;
  for (auto entry : module.getOps<spirv::EntryPointOp>()) {
    SmallVector<int32_t> size;
    for (Attribute component : findGroupSize(module, entry))
      size.push_back(getDefaultNumber(component, symbols).value_or(1));
    if (entry.getExecutionModel() == spirv::ExecutionModel::GLCompute)
      sizes.emplace_back(entry, size);
  }
  for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
    auto mode = dyn_cast<spirv::ExecutionModeOp>(op);
    if ((mode && mode.getExecutionMode() == spirv::ExecutionMode::LocalSize) ||
        getOpcode(&op) == spv::OpExecutionModeId)
      op.erase();
    else if (isa<GlobalInstOp>(op))
      op.removeAttr("built_in");
  }
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  for (auto &[entry, size] : sizes)
    spirv::ExecutionModeOp::create(builder, entry.getLoc(), entry.getFn(),
                                   spirv::ExecutionMode::LocalSize,
                                   builder.getI32ArrayAttr(size));
}

/// Makes the outputs that choose a layer or a viewport private variables.
static void dropLayerOutputs(spirv::ModuleOp module) {
  DenseMap<Attribute, Type> dropped;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    if (variable.storageClass() != spirv::StorageClass::Output ||
        (variable.getBuiltIn() != "Layer" &&
         variable.getBuiltIn() != "ViewportIndex"))
      continue;
    emitWarning(variable.getLoc(), "WebGPU has no ")
        << variable.getBuiltIn()->lower()
        << " output, so it is dropped: draw to each in a pass of its own";
    variable.removeBuiltInAttr();
    variable.setType(spirv::PointerType::get(getPointee(variable.getType()),
                                             spirv::StorageClass::Private));
    dropped[FlatSymbolRefAttr::get(variable)] = variable.getType();
  }
  if (!dropped.empty())
    module.walk([&](spirv::AddressOfOp address) {
      if (Type type = dropped.lookup(address.getVariableAttr()))
        address.getPointer().setType(cast<spirv::PointerType>(type));
    });
}

/// Has `access` load or store the mask's only word, through `word`.
static void accessWord(Operation *access, spirv::GlobalVariableOp word) {
  OpBuilder builder(access);
  Location loc = access->getLoc();
  Value pointer = createReference(builder, loc, word);
  if (getOpcode(access) == spv::OpStore) {
    Value mask = access->getOperand(1);
    if (getArrayElement(mask.getType()))
      mask = spirv::CompositeExtractOp::create(builder, loc, mask, 0);
    spirv::StoreOp::create(
        builder, loc, pointer,
        createBitcast(builder, loc, mask, builder.getI32Type()));
  } else {
    Type type = access->getResultTypes()[0];
    Value mask = createBitcast(builder, loc,
                               spirv::LoadOp::create(builder, loc, pointer),
                               stripArrays(type));
    if (getArrayElement(type))
      mask = spirv::CompositeConstructOp::create(builder, loc, type, mask);
    access->getResult(0).replaceAllUsesWith(mask);
  }
  access->erase();
}

/// WebGPU's sample masks are one unsigned word, where Vulkan's are arrays.
static void unwrapSampleMasks(spirv::ModuleOp module) {
  DenseMap<Attribute, spirv::GlobalVariableOp> masks;
  for (auto variable : module.getOps<spirv::GlobalVariableOp>())
    if (variable.getBuiltIn() == "SampleMask" &&
        getArrayElement(getPointee(variable.getType())))
      masks[FlatSymbolRefAttr::get(variable)] = variable;
  if (masks.empty())
    return;
  SmallVector<std::pair<Operation *, spirv::GlobalVariableOp>> pointers;
  module.walk([&](spirv::AddressOfOp address) {
    if (auto mask = masks.lookup(address.getVariableAttr()))
      pointers.emplace_back(address, mask);
  });
  for (spirv::GlobalVariableOp mask : llvm::make_second_range(masks))
    mask.setType(spirv::PointerType::get(Builder(module).getI32Type(),
                                         mask.storageClass()));
  for (size_t next = 0; next < pointers.size(); ++next) {
    auto [pointer, mask] = pointers[next];
    for (Operation *user : llvm::to_vector(pointer->getUsers()))
      if (isAccessChain(user))
        pointers.emplace_back(user, mask);
      else if (getOpcode(user) == spv::OpLoad ||
               getOpcode(user) == spv::OpStore)
        accessWord(user, mask);
  }
  for (Operation *pointer : llvm::make_first_range(llvm::reverse(pointers)))
    if (pointer->use_empty())
      pointer->erase();
}

/// They only help a device.
static void dropDepthPromises(spirv::ModuleOp module) {
  using enum spirv::ExecutionMode;
  for (auto mode :
       llvm::make_early_inc_range(module.getOps<spirv::ExecutionModeOp>()))
    if (llvm::is_contained({DepthLess, DepthGreater, DepthUnchanged},
                           mode.getExecutionMode()))
      mode.erase();
}

void fitInterfaceToWebGPU(spirv::ModuleOp module) {
  fixGroupSize(module);
  dropLayerOutputs(module);
  unwrapSampleMasks(module);
  dropDepthPromises(module);
}

} // namespace mlir::air
