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
#include "Transforms/Utils/SPIRV/StageVariables.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITINTERFACETOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static SmallVector<Operation *>
findAddresses(spirv::GlobalVariableOp variable) {
  return findAddresses(variable->getParentOfType<spirv::ModuleOp>())
      .lookup(variable.getSymNameAttr());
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

/// Has `edit` change the position before each return.
static void atReturns(OpBuilder &builder, spirv::EntryPointOp entry,
                      function_ref<void(Value position)> edit) {
  auto module = entry->getParentOfType<spirv::ModuleOp>();
  module.lookupSymbol(entry.getFn())->walk([&](Operation *op) {
    if (getOpcode(op) != spv::OpReturn)
      return;
    builder.setInsertionPoint(op);
    if (Value position = findPosition(builder, module, entry))
      edit(position);
  });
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

/// A render pass has one layer, one viewport and one view. The host says which
/// one a pipeline draws.
struct DrawnPattern : OpRewritePattern<spirv::GlobalVariableOp> {
  explicit DrawnPattern(spirv::ModuleOp module)
      : OpRewritePattern(module.getContext()), module(module) {}

  spirv::SpecConstantOp getDrawn(spirv::BuiltIn builtin, Location loc) const {
    bool isLayer = builtin == spirv::BuiltIn::Layer;
    bool isView = builtin == spirv::BuiltIn::ViewIndex;
    StringRef what = isLayer ? "layer" : isView ? "view" : "viewport";
    Reflection reflection = Reflection::of(module);
    std::optional<unsigned> &known =
        isLayer ? reflection.layerSpecId : reflection.viewportSpecId;
    for (auto constant : module.getOps<spirv::SpecConstantOp>())
      if (isView ? constant->hasAttr(viewAttrName)
                 : known && known == getDecorationNumber(
                                         constant, spirv::Decoration::SpecId))
        return constant;
    auto [constant, id] = HostConstants(module).create("drawn_" + what, 0);
    if (isView)
      constant->setAttr(viewAttrName, UnitAttr::get(getContext()));
    else
      known = id;
    reflection.store(module);
    emitWarning(loc, "WebGPU draws one ")
        << what << " at a time: draw once for each " << what
        << ", with the constant that reflection's " << what
        << "_spec_id names set to its number";
    return constant;
  }

  mutable spirv::ModuleOp module;
};

/// The input that tells which is drawn becomes a private variable.
struct ReadDrawn : DrawnPattern {
  using DrawnPattern::DrawnPattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    using enum spirv::BuiltIn;
    std::optional<spirv::BuiltIn> builtin = getBuiltIn(variable);
    if (variable.storageClass() != spirv::StorageClass::Input ||
        !llvm::is_contained({Layer, ViewportIndex, ViewIndex}, builtin))
      return rewriter.notifyMatchFailure(variable, "not such an input");
    Location loc = variable.getLoc();
    spirv::SpecConstantOp drawn = getDrawn(*builtin, loc);
    makePrivate(variable, findAddresses(variable));
    for (auto entry : module.getOps<spirv::EntryPointOp>()) {
      rewriter.setInsertionPointToStart(
          &module.lookupSymbol<spirv::FuncOp>(entry.getFn()).front());
      Value number =
          createBitcast(rewriter, loc, createReference(rewriter, loc, drawn),
                        getPointee(variable.getType()));
      spirv::StoreOp::create(rewriter, loc,
                             createReference(rewriter, loc, variable), number);
    }
    return success();
  }
};

/// So does the output that chooses one.
struct DrawOneLayer : DrawnPattern {
  using DrawnPattern::DrawnPattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    std::optional<spirv::BuiltIn> builtin = getBuiltIn(variable);
    if (variable.storageClass() != spirv::StorageClass::Output ||
        (builtin != spirv::BuiltIn::Layer &&
         builtin != spirv::BuiltIn::ViewportIndex))
      return rewriter.notifyMatchFailure(variable,
                                         "not a layer or viewport output");
    spirv::SpecConstantOp drawn = getDrawn(*builtin, variable.getLoc());
    makePrivate(variable, findAddresses(variable));
    for (auto entry : module.getOps<spirv::EntryPointOp>())
      if (belongsTo(variable, entry))
        atReturns(rewriter, entry, [&](Value position) {
          clipUnlessDrawn(rewriter, position, variable, drawn);
        });
    return success();
  }
};

/// WebGPU's clip space has +Y up, and no viewport can turn it.
struct FlipPosition : OpRewritePattern<spirv::EntryPointOp> {
  using OpRewritePattern::OpRewritePattern;

  /// On the function, since printed IR keeps the option.
  static constexpr StringLiteral flippedAttrName = "air.flipped";

  LogicalResult matchAndRewrite(spirv::EntryPointOp entry,
                                PatternRewriter &rewriter) const override {
    auto module = entry->getParentOfType<spirv::ModuleOp>();
    Operation *function = module.lookupSymbol(entry.getFn());
    if (entry.getExecutionModel() != spirv::ExecutionModel::Vertex ||
        function->hasAttr(flippedAttrName))
      return rewriter.notifyMatchFailure(entry, "no position is left to flip");
    function->setAttr(flippedAttrName, rewriter.getUnitAttr());
    atReturns(rewriter, entry, [&](Value position) {
      Location loc = entry.getLoc();
      SmallVector<Value> lanes = splitLanes(
          rewriter, loc, spirv::LoadOp::create(rewriter, loc, position));
      lanes[1] = spirv::FNegateOp::create(rewriter, loc, lanes[1]);
      spirv::StoreOp::create(rewriter, loc, position,
                             joinLanes(rewriter, loc, lanes));
    });
    return success();
  }
};

/// WGSL has neither the size of a point nor a place in it.
struct OnePixelPoints : OpRewritePattern<spirv::GlobalVariableOp> {
  using OpRewritePattern::OpRewritePattern;

  /// --flatten-interface leaves a copy from a member of a private block.
  static bool isOne(Value size) {
    auto load = size.getDefiningOp<spirv::LoadOp>();
    Operation *member = load ? load.getPtr().getDefiningOp() : nullptr;
    auto getIndex = [](Operation *chain) {
      return isAccessChain(chain) && chain->getNumOperands() > 1
                 ? getConstantInt(chain->getOperand(1))
                 : std::nullopt;
    };
    auto block = member && getIndex(member)
                     ? member->getOperand(0).getDefiningOp<spirv::AddressOfOp>()
                     : nullptr;
    if (!block ||
        getStorageClass(block.getType()) != spirv::StorageClass::Private)
      return matchPattern(size, m_OneFloat());
    auto leavesOne = [&](Operation *chain) {
      return getIndex(chain) &&
             (getIndex(chain) != getIndex(member) ||
              llvm::all_of(chain->getUsers(), [](Operation *user) {
                return getOpcode(user) == spv::OpLoad ||
                       (getOpcode(user) == spv::OpStore &&
                        matchPattern(user->getOperand(1), m_OneFloat()));
              }));
    };
    return llvm::all_of(
        air::findAddresses(block->getParentOfType<spirv::ModuleOp>())
            .lookup(block.getVariableAttr().getAttr()),
        [&](Operation *address) {
          return llvm::all_of(address->getUsers(), leavesOne);
        });
  }

  static bool storesOnlyOne(Operation *address) {
    return llvm::all_of(address->getUsers(), [](Operation *user) {
      return getOpcode(user) != spv::OpStore || isOne(user->getOperand(1));
    });
  }

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    bool isSize = getBuiltIn(variable) == spirv::BuiltIn::PointSize;
    if (!isSize && getBuiltIn(variable) != spirv::BuiltIn::PointCoord)
      return rewriter.notifyMatchFailure(variable, "it is not of a point");
    SmallVector<Operation *> addresses = findAddresses(variable);
    if (!llvm::all_of(addresses, storesOnlyOne))
      emitWarning(variable.getLoc(),
                  "WebGPU draws a point as one pixel, whatever its size");
    makePrivate(variable, addresses);
    if (auto pair = dyn_cast<VectorType>(getPointee(variable.getType())))
      setInitializer(variable, DenseElementsAttr::get(pair, 0.5f));
    return success();
  }
};

/// WebGPU wants a varying declared alike in both stages.
struct InterpolateAsGiven : OpRewritePattern<spirv::GlobalVariableOp> {
  InterpolateAsGiven(MLIRContext *context, Interpolations given)
      : OpRewritePattern(context), given(std::move(given)) {}

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    using enum spirv::Decoration;
    auto found = given.find(variable.getLocation().value_or(UINT32_MAX));
    if (variable.storageClass() != spirv::StorageClass::Output ||
        found == given.end())
      return rewriter.notifyMatchFailure(variable, "no option names it");
    StringRef kind = stringifyEnum(found->second);
    for (auto [word, decoration] : {std::pair{"flat", Flat},
                                    {"no_perspective", NoPerspective},
                                    {"centroid", Centroid},
                                    {"sample", Sample}})
      kind.contains(word) ? decorate(variable, decoration)
                          : removeDecoration(variable, decoration);
    return success();
  }

  Interpolations given;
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
  addPattern<ReadDrawn>(patterns, "drawn-input", module);
  Options options = Options::of(module);
  addPattern<InterpolateAsGiven>(patterns, "output-interpolation",
                                 patterns.getContext(), options.interpolations);
  // The conversion has flipped that of AIR.
  if (options.flipY && !isFromAir(module))
    addPattern<FlipPosition>(patterns, "flip-position", patterns.getContext());
  if (options.wgsl)
    addPattern<OnePixelPoints>(patterns, "one-pixel-points",
                               patterns.getContext());
  addPattern<UnwrapSampleMask>(patterns, "sample-mask", patterns.getContext());
  addPattern<DropDepthPromise>(patterns, "depth-promise",
                               patterns.getContext());
}

} // namespace mlir::air
