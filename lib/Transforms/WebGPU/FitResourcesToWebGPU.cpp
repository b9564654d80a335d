#include "AirDialect/Options.h"
#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"
#include "Transforms/Utils/SPIRV/Rewriting.h"

namespace mlir::air {

#define GEN_PASS_DEF_FITRESOURCESTOWEBGPU
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

using spirv::Decoration;
using spirv::GlobalVariableOp;

/// Only a few formats can be both read and written.
static void narrowAccess(GlobalVariableOp texture, bool isRead,
                         bool isWritten) {
  if (isRead && isWritten)
    return;
  texture->removeAttr(isRead ? "non_readable" : "non_writable");
  decorate(texture, isRead ? Decoration::NonWritable : Decoration::NonReadable);
}

static void fitStorageBuffer(Resources &resources, GlobalVariableOp variable,
                             bool isWritten) {
  auto block = cast<spirv::StructType>(getPointee(variable.getType()));
  bool isReadOnly = isDecoratedThroughout(variable, Decoration::NonWritable);
  // A vertex function can have no other kind.
  for (auto entry : resources.module.getOps<spirv::EntryPointOp>())
    isReadOnly |= !isWritten &&
                  entry.getExecutionModel() == spirv::ExecutionModel::Vertex;
  variable->removeAttr("non_readable");
  if (isReadOnly)
    decorate(variable, Decoration::NonWritable);

  // Access is a property of the whole binding.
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
    return;
  SmallVector<spirv::StructType::StructDecorationInfo> ofBlock;
  block.getStructDecorations(ofBlock);
  auto offsets = llvm::map_to_vector(
      llvm::seq(block.getNumElements()),
      [&](unsigned index) -> uint32_t { return block.getMemberOffset(index); });
  resources.replace(
      variable,
      resources.derive(variable, spirv::StructType::get(
                                     llvm::to_vector(block.getElementTypes()),
                                     offsets, ofMembers, ofBlock)));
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

/// wgpu's size query gives no layer count, so the host has to.
static void takeLayerCountsFromHost(Resources &resources) {
  HostConstants constants(resources.module);
  DenseMap<Operation *, spirv::SpecConstantOp> counts;
  for (ResourceUse &use :
       llvm::make_filter_range(resources.uses, readsLayerCount)) {
    GlobalVariableOp variable = use.path.variable;
    Location loc = use.op->getLoc();
    OpBuilder builder(variable);
    spirv::SpecConstantOp &count = counts[variable];
    if (!count) {
      uint32_t id;
      std::tie(count, id) =
          constants.create(variable.getSymName() + "_layers", 1);
      emitWarning(loc,
                  "wgpu cannot count the layers of the texture at binding ")
          << resources.getOriginalBinding(variable)
          << ": set the overridable constant " << id << " to their number";

      resources.getLatest(variable)->setAttr(layersAttrName,
                                             builder.getI64IntegerAttr(id));
    }
    Value size = use.op->getResult(0);
    auto users = llvm::to_vector(llvm::make_pointer_range(size.getUses()));
    builder.setInsertionPointAfter(use.op);
    SmallVector<Value> lanes;
    for (int32_t lane : {0, 1})
      lanes.push_back(
          spirv::CompositeExtractOp::create(builder, loc, size, lane));
    lanes.push_back(createBitcast(builder, loc,
                                  createReference(builder, loc, count),
                                  lanes[0].getType()));
    Value whole = spirv::CompositeConstructOp::create(builder, loc,
                                                      size.getType(), lanes);
    for (OpOperand *user : users)
      user->set(whole);
  }
}

/// What WebGPU lacks of this variable's type, if anything.
static const char *findMissingFeature(GlobalVariableOp variable) {
  if (getArrayElement(getPointee(variable.getType())))
    return "unbounded arrays of textures, samplers or buffers";
  spirv::ImageType image = getImageType(variable);
  if (!image)
    return nullptr;
  bool isArrayed = image.getArrayedInfo() == spirv::ImageArrayedInfo::Arrayed;
  if (image.getDim() == spirv::Dim::Buffer)
    return "texture buffers";
  if (image.getDim() == spirv::Dim::SubpassData)
    return "framebuffer fetch or input attachments";
  if (isArrayed && image.getDim() == spirv::Dim::Dim1D)
    return "1D array textures";
  if (image.getSamplingInfo() == spirv::ImageSamplingInfo::MultiSampled &&
      (isArrayed || isStorageImage(image)))
    return "multisample array or storage textures";
  return nullptr;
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

static LogicalResult fitResources(Resources &resources) {
  DenseSet<Operation *> used, read, written;
  for (ResourceUse &use : resources.uses) {
    used.insert(use.path.variable);
    spv::Op opcode = getOpcode(use.op);
    bool onlyWrites = opcode == spv::OpStore || opcode == spv::OpImageWrite;
    bool onlyReads = opcode == spv::OpLoad || opcode == spv::OpImageRead;
    if (opcode == spv::OpImageQuerySize || opcode == spv::OpArrayLength)
      continue;
    if (!onlyWrites)
      read.insert(use.path.variable);
    if (!onlyReads)
      written.insert(use.path.variable);
  }
  auto shared = findSharedBuffers(resources);
  if (failed(shared))
    return failure();
  for (GlobalVariableOp variable : resources.getVariables()) {
    if (const char *feature = findMissingFeature(variable)) {
      if (used.contains(variable))
        return emitError(variable.getLoc(), "WebGPU has no ") << feature;
      resources.retire(variable);
    } else if (isStorageBuffer(variable.getType())) {
      fitStorageBuffer(resources, variable, written.contains(variable));
    } else if (isStorageImage(getImageType(variable))) {
      narrowAccess(variable, read.contains(variable),
                   written.contains(variable));
    }
  }
  takeLayerCountsFromHost(resources);
  if (failed(flattenBlocks(resources, resources.getVariables(), *shared)) ||
      failed(shareLayout(resources)))
    return failure();
  return success();
}

namespace {

struct FitResourcesToWebGPU
    : impl::FitResourcesToWebGPUBase<FitResourcesToWebGPU> {
  void runOnOperation() override {
    if (failed(Resources::edit(getOperation(), fitResources)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
