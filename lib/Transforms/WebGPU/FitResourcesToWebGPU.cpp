// --fit-resources-to-webgpu. It is the last of the passes on resources: what is
// left has a binding of its own, and now gets the access and the layout that
// WebGPU allows it, and the place that the other stages expect.
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITRESOURCESTOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

using spirv::Decoration;
using spirv::GlobalVariableOp;

static bool onlyMeasures(spv::Op opcode) {
  return opcode == spv::OpImageQuerySize || opcode == spv::OpArrayLength;
}

static bool mayRead(const ResourceUse *use) {
  spv::Op opcode = getOpcode(use->op);
  return !onlyMeasures(opcode) && opcode != spv::OpStore &&
         opcode != spv::OpImageWrite;
}

static bool mayWrite(const ResourceUse *use) {
  spv::Op opcode = getOpcode(use->op);
  return !onlyMeasures(opcode) && opcode != spv::OpLoad &&
         opcode != spv::OpImageRead;
}

/// The block without what its members say of access, which in WebGPU is a
/// property of the whole binding.
static spirv::StructType dropMemberAccess(spirv::StructType block,
                                          bool isReadOnly) {
  SmallVector<spirv::StructType::MemberDecorationInfo> ofMembers;
  block.getMemberDecorations(ofMembers);
  size_t before = ofMembers.size();
  llvm::erase_if(ofMembers, [&](const auto &info) {
    return llvm::is_contained({Decoration::NonReadable, Decoration::Coherent,
                               Decoration::Volatile},
                              info.decoration) ||
           (info.decoration == Decoration::NonWritable && !isReadOnly);
  });
  if (ofMembers.size() == before || !block.hasOffset())
    return block;
  SmallVector<spirv::StructType::StructDecorationInfo> ofBlock;
  block.getStructDecorations(ofBlock);
  auto offsets = llvm::map_to_vector(
      llvm::seq(block.getNumElements()),
      [&](unsigned index) -> uint32_t { return block.getMemberOffset(index); });
  return spirv::StructType::get(llvm::to_vector(block.getElementTypes()),
                                offsets, ofMembers, ofBlock);
}

static bool readsLayerCount(const ResourceUse &use) {
  spv::Op opcode = getOpcode(use.op);
  if ((opcode != spv::OpImageQuerySize && opcode != spv::OpImageQuerySizeLod) ||
      getImageType(use.path.variable).getArrayedInfo() !=
          spirv::ImageArrayedInfo::Arrayed)
    return false;
  return llvm::any_of(use.op->getUsers(), [](Operation *user) {
    return (getOpcode(user) != spv::OpCompositeExtract &&
            getOpcode(user) != spv::OpVectorShuffle) ||
           llvm::any_of(getLiterals(user),
                        [](uint32_t lane) { return lane > 1; });
  });
}

/// What WebGPU lacks of this variable's type, if anything.
static const char *findMissingFeature(GlobalVariableOp variable) {
  if (getArrayElement(getPointee(variable.getType())))
    return "unbounded arrays of textures, samplers or buffers";
  spirv::ImageType image = getImageType(variable);
  if (!image)
    return nullptr;
  bool isArrayed = image.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed;
  if (image.getDim() == spirv::Dim::Buffer ||
      image.getDim() == spirv::Dim::SubpassData ||
      (isArrayed && image.getDim() == spirv::Dim::Dim1D))
    return "texture buffers, input attachments or 1D arrays; --textures-to-2d "
           "must come first";
  if (image.getSamplingInfo() == spirv::ImageSamplingInfo::MultiSampled &&
      (isArrayed || isStorageImage(image)))
    return "multisample array or storage textures";
  return nullptr;
}

/// Refuses the resources that WebGPU lacks, or drops them if nothing uses them.
static LogicalResult checkTypes(Resources &resources) {
  for (GlobalVariableOp variable : resources.getVariables()) {
    const char *feature = findMissingFeature(variable);
    if (!feature)
      continue;
    if (resources.getUsesOf(variable).empty())
      resources.retire(variable);
    else if (isa<spirv::ArrayType>(getPointee(variable.getType())))
      return emitError(variable.getLoc(),
                       "WebGPU has no arrays of textures, samplers or buffers; "
                       "--split-binding-arrays must come first");
    else
      return emitError(variable.getLoc(), "WebGPU has no ") << feature;
  }
  return success();
}

/// Moves bindings to where --shared-layout has them, and others out of its way.
/// A layout lists KEY=SET.BINDING, where a key says what a binding was made of.
static LogicalResult shareLayout(Resources &resources) {
  std::string given = Options::of(resources.module).sharedLayout;
  std::map<std::string, std::pair<uint32_t, uint32_t>> layout;
  std::set<std::pair<uint32_t, uint32_t>> taken;
  for (StringRef entry : llvm::split(given, ',')) {
    auto [key, value] = entry.split('=');
    auto [set, binding] = value.split('.');
    if (entry.empty())
      continue;
    std::pair<uint32_t, uint32_t> &place = layout[key.str()];
    if (set.getAsInteger(10, place.first) ||
        binding.getAsInteger(10, place.second))
      return emitError(resources.module.getLoc(), "--shared-layout: '")
             << entry << "' is not from the layout in a reflection file";
    taken.insert(place);
  }
  for (GlobalVariableOp variable : resources.getVariables()) {
    if (!variable.getBinding())
      continue;
    std::string key = resources.getOriginalBinding(variable);
    if (auto element = variable->getAttrOfType<IntegerAttr>(elementAttrName))
      key += ":" + std::to_string(element.getValue().getZExtValue());
    if (getOpaqueInstruction(getPointee(variable.getType())))
      key += ":sampler";
    if (variable->hasAttr(comparisonAttrName))
      key += ":comparison";
    auto [entry, isNew] = layout.try_emplace(
        key, variable.getDescriptorSet().value_or(0), *variable.getBinding());
    auto &[set, binding] = entry->second;
    while (isNew && !taken.insert(entry->second).second)
      binding = resources.takeBinding(set);
    variable.setDescriptorSet(set);
    variable.setBinding(binding);
  }
  MLIRContext *context = resources.module.getContext();
  SmallVector<PlacementAttr> placements;
  for (const auto &[key, place] : layout)
    placements.push_back(
        PlacementAttr::get(context, key, place.first, place.second));
  resources.reflection.sharedLayout =
      SharedLayoutAttr::get(context, placements);
  return success();
}

namespace {

/// Only a few formats can be both read and written.
struct NarrowTextureAccess : ResourcePattern {
  using ResourcePattern::ResourcePattern;

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    if (!isStorageImage(getImageType(variable)))
      return rewriter.notifyMatchFailure(variable, "not a storage texture");
    SmallVector<ResourceUse *> uses = resources.getUsesOf(variable);
    bool isRead = llvm::any_of(uses, mayRead);
    if (isRead && llvm::any_of(uses, mayWrite))
      return rewriter.notifyMatchFailure(variable, "it is read and written");
    rewriter.modifyOpInPlace(variable, [&] {
      variable->removeAttr(isRead ? "non_readable" : "non_writable");
      decorate(variable,
               isRead ? Decoration::NonWritable : Decoration::NonReadable);
    });
    return success();
  }
};

/// A storage buffer is read-only or read-write, and in a vertex function only
/// the first.
struct FitBufferAccess : ResourcePattern {
  explicit FitBufferAccess(Resources &resources) : ResourcePattern(resources) {
    for (auto entry : resources.module.getOps<spirv::EntryPointOp>())
      hasVertexEntry |=
          entry.getExecutionModel() == spirv::ExecutionModel::Vertex;
  }

  LogicalResult matchAndRewrite(spirv::GlobalVariableOp variable,
                                PatternRewriter &rewriter) const override {
    if (!isStorageBuffer(variable.getType()))
      return rewriter.notifyMatchFailure(variable, "not a storage buffer");
    auto block = dyn_cast<spirv::StructType>(getPointee(variable.getType()));
    if (!block)
      return rewriter.notifyMatchFailure(variable, "not a block");
    bool isReadOnly =
        isDecoratedThroughout(variable, Decoration::NonWritable) ||
        (hasVertexEntry &&
         llvm::none_of(resources.getUsesOf(variable), mayWrite));
    rewriter.modifyOpInPlace(variable, [&] {
      variable->removeAttr("non_readable");
      if (isReadOnly)
        decorate(variable, Decoration::NonWritable);
    });
    if (Type plain = dropMemberAccess(block, isReadOnly); plain != block)
      resources.replace(variable, resources.derive(variable, plain));
    return success();
  }

  bool hasVertexEntry = false;
};

/// wgpu's size query gives no layer count, so the host has to.
struct TakeLayerCountFromHost : ResourceUsePattern {
  using ResourceUsePattern::ResourceUsePattern;

  LogicalResult rewriteUse(ResourceUse &use,
                           PatternRewriter &rewriter) const override {
    if (!readsLayerCount(use))
      return rewriter.notifyMatchFailure(use.op, "it reads no layer count");
    Location loc = use.op->getLoc();
    spirv::SpecConstantOp count = getCount(use.path.variable, loc);
    Value size = use.op->getResult(0);
    rewriter.setInsertionPointAfter(use.op);
    Value width =
        spirv::CompositeExtractOp::create(rewriter, loc, size, ArrayRef{0});
    Value height =
        spirv::CompositeExtractOp::create(rewriter, loc, size, ArrayRef{1});
    Value layers = createBitcast(
        rewriter, loc, createReference(rewriter, loc, count), width.getType());
    Value whole = spirv::CompositeConstructOp::create(
        rewriter, loc, size.getType(), ValueRange{width, height, layers});
    rewriter.replaceAllUsesExcept(
        size, whole,
        SmallPtrSet<Operation *, 2>{width.getDefiningOp(),
                                    height.getDefiningOp()});
    return success();
  }

private:
  spirv::SpecConstantOp getCount(GlobalVariableOp variable,
                                 Location loc) const {
    if (spirv::SpecConstantOp known = counts.lookup(variable))
      return known;
    auto [count, id] = constants.create(variable.getSymName() + "_layers", 1);
    emitWarning(loc, "wgpu cannot count the layers of the texture at binding ")
        << resources.getOriginalBinding(variable)
        << ": set the overridable constant " << id << " to their number";
    resources.getLatest(variable)->setAttr(
        layersAttrName, Builder(variable).getI64IntegerAttr(id));
    return counts[variable] = count;
  }

  mutable HostConstants constants{resources.module};
  mutable DenseMap<Operation *, spirv::SpecConstantOp> counts;
};

struct FitResourcesToWebGPU
    : impl::FitResourcesToWebGPUBase<FitResourcesToWebGPU> {
  void runOnOperation() override {
    auto fit = [&](Resources &resources) {
      auto shared = findSharedBuffers(resources);
      if (failed(shared) || failed(checkTypes(resources)) ||
          failed(resources.applyPatterns(
              *this, populateFitResourcesToWebGPUPatterns)) ||
          failed(flattenBlocks(resources, resources.getVariables(), *shared)))
        return failure();
      return shareLayout(resources);
    };
    if (failed(Resources::edit(getOperation(), fit)))
      return signalPassFailure();
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      mergeViews(module);
  }
};

} // namespace

void populateFitResourcesToWebGPUPatterns(RewritePatternSet &patterns,
                                          Resources &resources) {
  addPattern<NarrowTextureAccess>(patterns, "texture-access", resources);
  addPattern<FitBufferAccess>(patterns, "buffer-access", resources);
  if (!Options::of(resources.module).wgsl)
    addPattern<TakeLayerCountFromHost>(patterns, "layer-count", resources);
}

} // namespace mlir::air
