#include "Transforms/Utils/SPIRV/WebGPUInterface.h"
#include "AirDialect/Reflection.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

/// WebGPU reads the workgroup size from LocalSize alone.
static LogicalResult fixGroupSize(spirv::ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<std::pair<spirv::EntryPointOp, SmallVector<int32_t>>> sizes;
  for (auto entry : module.getOps<spirv::EntryPointOp>()) {
    SmallVector<int32_t> size;
    for (Attribute component : findGroupSize(module, entry)) {
      std::optional<uint32_t> number = getDefaultNumber(component, symbols);
      if (!number)
        return emitError(entry.getLoc(),
                         "WebGPU needs the workgroup size as numbers");
      size.push_back(*number);
    }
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
  return success();
}

/// The pointer to the position that the entry writes, or null.
static Value findPosition(OpBuilder &builder, spirv::ModuleOp module,
                          spirv::EntryPointOp entry) {
  Location loc = entry.getLoc();
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    if (variable.storageClass() != spirv::StorageClass::Output ||
        (module->hasAttr(versionAttrName) &&
         !llvm::is_contained(entry.getInterface(),
                             FlatSymbolRefAttr::get(variable))))
      continue;
    if (variable.getBuiltIn() == "Position")
      return createReference(builder, loc, variable);
    auto block = dyn_cast<spirv::StructType>(getPointee(variable.getType()));
    for (unsigned member : llvm::seq(block ? block.getNumElements() : 0))
      if (getMemberDecoration(block, member, spirv::Decoration::BuiltIn) ==
          builder.getStringAttr("Position"))
        return spirv::AccessChainOp::create(
            builder, loc, createReference(builder, loc, variable),
            createConstantInt(builder, loc, builder.getI32Type(), member));
  }
  return {};
}

/// Moves the vertex out of the view, unless `chosen` holds `drawn`. All of a
/// primitive's vertices choose alike.
static void clipUnlessDrawn(OpBuilder &builder, Value position,
                            spirv::GlobalVariableOp chosen,
                            spirv::SpecConstantOp drawn) {
  Location loc = chosen.getLoc();
  Value number = spirv::LoadOp::create(builder, loc,
                                       createReference(builder, loc, chosen));
  Value isDrawn = spirv::IEqualOp::create(
      builder, loc, createBitcast(builder, loc, number, builder.getI32Type()),
      createReference(builder, loc, drawn));
  isDrawn = spirv::CompositeConstructOp::create(
      builder, loc, VectorType::get(4, builder.getI1Type()),
      SmallVector<Value>(4, isDrawn));
  auto type = VectorType::get(4, builder.getF32Type());
  Value outside = spirv::ConstantOp::create(
      builder, loc, type, DenseElementsAttr::get(type, {2.f, 2.f, 2.f, 1.f}));
  Value written = spirv::LoadOp::create(builder, loc, position);
  spirv::StoreOp::create(
      builder, loc, position,
      spirv::SelectOp::create(builder, loc, isDrawn, written, outside));
}

/// A pass has one layer and one viewport. The outputs that choose them become
/// private variables, and the host says which ones a pipeline draws.
static void replaceLayerOutputs(spirv::ModuleOp module) {
  DenseMap<Attribute, Type> replaced;
  std::map<StringRef, spirv::SpecConstantOp> drawn;
  HostConstants constants(module);
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    StringRef what = variable.getBuiltIn() == "Layer"           ? "layer"
                     : variable.getBuiltIn() == "ViewportIndex" ? "viewport"
                                                                : "";
    if (variable.storageClass() != spirv::StorageClass::Output || what.empty())
      continue;
    if (!drawn.contains(what)) {
      auto [constant, id] = constants.create("drawn_" + what, 0);
      drawn[what] = constant;
      Reflection reflection = Reflection::of(module);
      (what == "layer" ? reflection.layerSpecId : reflection.viewportSpecId) =
          id;
      reflection.store(module);
      emitWarning(variable.getLoc(), "WebGPU has no ")
          << what << " output: draw once for each " << what
          << ", with the constant that reflection's " << what
          << "_spec_id names set to its number";
    }
    variable.removeBuiltInAttr();
    variable->removeAttr("flat");
    variable.setType(spirv::PointerType::get(getPointee(variable.getType()),
                                             spirv::StorageClass::Private));
    replaced[FlatSymbolRefAttr::get(variable)] = variable.getType();
    for (auto entry : module.getOps<spirv::EntryPointOp>()) {
      if (module->hasAttr(versionAttrName) &&
          !llvm::is_contained(entry.getInterface(),
                              FlatSymbolRefAttr::get(variable)))
        continue;
      module.lookupSymbol(entry.getFn())->walk([&](Operation *op) {
        OpBuilder builder(op);
        if (getOpcode(op) == spv::OpReturn)
          if (Value position = findPosition(builder, module, entry))
            clipUnlessDrawn(builder, position, variable, drawn[what]);
      });
    }
  }
  if (!replaced.empty())
    module.walk([&](spirv::AddressOfOp address) {
      if (Type type = replaced.lookup(address.getVariableAttr()))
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

LogicalResult fitInterfaceToWebGPU(spirv::ModuleOp module) {
  replaceLayerOutputs(module);
  unwrapSampleMasks(module);
  dropDepthPromises(module);
  return fixGroupSize(module);
}

} // namespace mlir::air
