// --fit-interface-to-webgpu. It replaces the builtins and execution modes that
// WebGPU lacks or declares otherwise. A layer output, for one, becomes a test:
//
//   gl_Layer = n;                 if (n != drawn_layer)
//                                   gl_Position = outside of the view;
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "AirDialect/Transforms/WebGPU/ResourcePatterns.h"
#include "Transforms/Utils/PatternDriver.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITINTERFACETOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static std::optional<spirv::BuiltIn>
getBuiltIn(spirv::GlobalVariableOp variable) {
  return spirv::symbolizeBuiltIn(variable.getBuiltIn().value_or(""));
}

/// Only a module that was read from SPIR-V lists its entry points' variables.
static bool belongsTo(spirv::GlobalVariableOp variable,
                      spirv::EntryPointOp entry) {
  return !entry->getParentOp()->hasAttr(versionAttrName) ||
         llvm::is_contained(entry.getInterface(),
                            FlatSymbolRefAttr::get(variable));
}

static SmallVector<Operation *>
findAddresses(spirv::GlobalVariableOp variable) {
  SmallVector<Operation *> addresses;
  variable->getParentOp()->walk([&](spirv::AddressOfOp address) {
    if (address.getVariable() == variable.getSymName())
      addresses.push_back(address);
  });
  return addresses;
}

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
  countStatistic("fixed-group-sizes", sizes.size());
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
        !belongsTo(variable, entry))
      continue;
    if (getBuiltIn(variable) == spirv::BuiltIn::Position)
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

/// Has `access` load or store the mask's only word, through `word`.
static void accessWord(RewriterBase &rewriter, Operation *access,
                       spirv::GlobalVariableOp word) {
  rewriter.setInsertionPoint(access);
  Location loc = access->getLoc();
  Value pointer = createReference(rewriter, loc, word);
  if (getOpcode(access) == spv::OpStore) {
    Value mask = access->getOperand(1);
    if (getArrayElement(mask.getType()))
      mask = spirv::CompositeExtractOp::create(rewriter, loc, mask, 0);
    spirv::StoreOp::create(
        rewriter, loc, pointer,
        createBitcast(rewriter, loc, mask, rewriter.getI32Type()));
  } else {
    Type type = access->getResultTypes()[0];
    Value mask = createBitcast(rewriter, loc,
                               spirv::LoadOp::create(rewriter, loc, pointer),
                               stripArrays(type));
    if (getArrayElement(type))
      mask = spirv::CompositeConstructOp::create(rewriter, loc, type, mask);
    rewriter.replaceAllOpUsesWith(access, mask);
  }
  rewriter.eraseOp(access);
}

namespace {

/// A render pass has one layer and one viewport. The output that chooses one
/// becomes a private variable, and the host says which one a pipeline draws.
struct DrawOneLayer : OpRewritePattern<spirv::GlobalVariableOp> {
  explicit DrawOneLayer(spirv::ModuleOp module)
      : OpRewritePattern(module.getContext()), module(module),
        constants(module) {}

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    std::optional<spirv::BuiltIn> builtin = getBuiltIn(variable);
    if (variable.storageClass() != spirv::StorageClass::Output ||
        (builtin != spirv::BuiltIn::Layer &&
         builtin != spirv::BuiltIn::ViewportIndex))
      return rewriter.notifyMatchFailure(variable,
                                         "not a layer or viewport output");
    spirv::SpecConstantOp drawn =
        getDrawn(builtin == spirv::BuiltIn::Layer, variable.getLoc());
    auto type = spirv::PointerType::get(getPointee(variable.getType()),
                                        spirv::StorageClass::Private);
    rewriter.modifyOpInPlace(variable, [&] {
      variable.removeBuiltInAttr();
      variable->removeAttr("flat");
      variable.setType(type);
    });
    for (Operation *address : findAddresses(variable))
      rewriter.modifyOpInPlace(address,
                               [&] { address->getResult(0).setType(type); });
    for (auto entry : module.getOps<spirv::EntryPointOp>()) {
      if (!belongsTo(variable, entry))
        continue;
      module.lookupSymbol(entry.getFn())->walk([&](Operation *op) {
        if (getOpcode(op) != spv::OpReturn)
          return;
        rewriter.setInsertionPoint(op);
        if (Value position = findPosition(rewriter, module, entry))
          clipUnlessDrawn(rewriter, position, variable, drawn);
      });
    }
    return success();
  }

private:
  spirv::SpecConstantOp getDrawn(bool isLayer, Location loc) const {
    spirv::SpecConstantOp &drawn = isLayer ? drawnLayer : drawnViewport;
    if (drawn)
      return drawn;
    StringRef what = isLayer ? "layer" : "viewport";
    auto [constant, id] = constants.create("drawn_" + what, 0);
    Reflection reflection = Reflection::of(module);
    (isLayer ? reflection.layerSpecId : reflection.viewportSpecId) = id;
    reflection.store(module);
    emitWarning(loc, "WebGPU has no ")
        << what << " output: draw once for each " << what
        << ", with the constant that reflection's " << what
        << "_spec_id names set to its number";
    return drawn = constant;
  }

  mutable spirv::ModuleOp module;
  mutable HostConstants constants;
  mutable spirv::SpecConstantOp drawnLayer, drawnViewport;
};

/// WebGPU's sample masks are one unsigned word, where Vulkan's are arrays.
struct UnwrapSampleMask : OpRewritePattern<spirv::GlobalVariableOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp mask,
                                PatternRewriter &rewriter) const override {
    if (getBuiltIn(mask) != spirv::BuiltIn::SampleMask ||
        !getArrayElement(getPointee(mask.getType())))
      return rewriter.notifyMatchFailure(mask, "not an array of sample masks");
    SmallVector<Operation *> pointers = findAddresses(mask);
    rewriter.modifyOpInPlace(mask, [&] {
      mask.setType(
          spirv::PointerType::get(rewriter.getI32Type(), mask.storageClass()));
    });
    for (size_t next = 0; next < pointers.size(); ++next)
      for (Operation *user : llvm::to_vector(pointers[next]->getUsers()))
        if (isAccessChain(user))
          pointers.push_back(user);
        else if (getOpcode(user) == spv::OpLoad ||
                 getOpcode(user) == spv::OpStore)
          accessWord(rewriter, user, mask);
    for (Operation *pointer : llvm::reverse(pointers))
      if (pointer->use_empty())
        rewriter.eraseOp(pointer);
    return success();
  }
};

/// Such a promise only helps a device.
struct DropDepthPromise : OpRewritePattern<spirv::ExecutionModeOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(spirv::ExecutionModeOp mode,
                                PatternRewriter &rewriter) const override {
    using enum spirv::ExecutionMode;
    if (!llvm::is_contained({DepthLess, DepthGreater, DepthUnchanged},
                            mode.getExecutionMode()))
      return rewriter.notifyMatchFailure(mode, "not a promise about depth");
    rewriter.eraseOp(mode);
    return success();
  }
};

struct FitInterfaceToWebGPU
    : impl::FitInterfaceToWebGPUBase<FitInterfaceToWebGPU> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>()) {
      RewritePatternSet patterns(&getContext());
      populateFitInterfaceToWebGPUPatterns(patterns, module);
      PatternDriver driver(*this, module, std::move(patterns));
      for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
        driver.apply(&op);
      if (failed(fixGroupSize(module)))
        return signalPassFailure();
    }
  }
};

} // namespace

void populateFitInterfaceToWebGPUPatterns(RewritePatternSet &patterns,
                                          spirv::ModuleOp module) {
  addPattern<DrawOneLayer>(patterns, "layer-output", module);
  addPattern<UnwrapSampleMask>(patterns, "sample-mask", patterns.getContext());
  addPattern<DropDepthPromise>(patterns, "depth-promise",
                               patterns.getContext());
}

} // namespace mlir::air
