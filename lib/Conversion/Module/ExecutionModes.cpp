// All of this is read from the air ops, before the conversion, so that it holds
// whichever patterns convert them.
#include "AirDialect/Conversion/Module/ExecutionModes.h"
#include "AirDialect/DeviceProfile.h"
#include "AirDialect/Dialect/Memory.h"
#include "AirDialect/SPIRV/Extras.h"
#include "SPIRV/ExtraOps.h"

#include "mlir/IR/Matchers.h"

namespace mlir::air {

using spirv::ExecutionMode;

static void declareLocalSize(ModuleBuilder &module) {
  // A specialized size overrides this one.
  std::array axes = module.options.groupSize.value_or(std::array{1u, 1u, 1u});
  module.addMode(ExecutionMode::LocalSize, llvm::to_vector_of<int32_t>(axes));
}

//===-- Meshes and patches ------------------------------------------------===//

static void declareMeshModes(ModuleBuilder &module, MeshAttr mesh) {
  constexpr ExecutionMode topologies[] = {ExecutionMode::OutputPoints,
                                          ExecutionMode::OutputLinesEXT,
                                          ExecutionMode::OutputTrianglesEXT};
  module.addMode(topologies[unsigned(mesh.getTopology())]);
  module.addMode(ExecutionMode::OutputVertices, mesh.getMaxVertices());
  module.addMode(ExecutionMode::OutputPrimitivesEXT, mesh.getMaxPrimitives());
}

static void declarePatchModes(ModuleBuilder &module, PatchAttr patch) {
  if (module.entry.getStage() == Stage::Control)
    return module.addMode(ExecutionMode::OutputVertices,
                          std::max(patch.getControlPoints().value_or(1), 1u));
  // The control stage has rounded to a power of two.
  constexpr ExecutionMode spacings[] = {ExecutionMode::SpacingEqual,
                                        ExecutionMode::SpacingEqual,
                                        ExecutionMode::SpacingFractionalOdd,
                                        ExecutionMode::SpacingFractionalEven};
  module.addMode(patch.getDomain() == PatchDomain::Quad
                     ? ExecutionMode::Quads
                     : ExecutionMode::Triangles);
  module.addMode(spacings[unsigned(module.options.partition)]);
  // Vulkan's domain is the mirror image of Metal's.
  module.addMode(module.options.patchWinding == PatchWinding::Clockwise
                     ? ExecutionMode::VertexOrderCcw
                     : ExecutionMode::VertexOrderCw);
}

//===-- Fragments ---------------------------------------------------------===//

static ExecutionMode getMode(DepthQualifier qualifier) {
  switch (qualifier) {
  case DepthQualifier::Less:
    return ExecutionMode::DepthLess;
  case DepthQualifier::Greater:
    return ExecutionMode::DepthGreater;
  }
  llvm_unreachable("unknown depth qualifier");
}

static void declareFragmentModes(ModuleBuilder &module) {
  EntryOp entry = module.entry;
  module.addMode(ExecutionMode::OriginUpperLeft);
  module.reflection.earlyFragmentTests = entry.getEarlyFragmentTests();
  if (entry.getEarlyFragmentTests())
    module.addMode(ExecutionMode::EarlyFragmentTests);
  for (unsigned index : llvm::seq(entry.getNumResults())) {
    auto role = getResultRole<BuiltinRoleAttr>(entry, index);
    if (!role)
      continue;
    if (role.getBuiltin() == Builtin::depth)
      module.addMode(ExecutionMode::DepthReplacing);
    if (role.getBuiltin() == Builtin::stencil)
      module.addMode(ExecutionMode::StencilRefReplacingEXT);
    if (std::optional<DepthQualifier> qualifier = role.getDepthQualifier())
      module.addMode(getMode(*qualifier));
  }
}

static bool readsInputAttachment(Value argument) {
  return getRole<ColorInputAttr>(argument) && !argument.use_empty() &&
         !isHandle(argument.getType());
}

static bool runsPerSample(ModuleBuilder &module,
                          const StageInterface &interface) {
  return interface.reads(Builtin::sample_id) ||
         llvm::any_of(module.entry.getArguments(), [&](Value argument) {
           auto varying = getRole<VaryingAttr>(argument);
           return varying ? varying.isPerSample() && !argument.use_empty()
                          : readsInputAttachment(argument) &&
                                module.options.sampleCount > 1;
         });
}

static void declareOrder(ModuleBuilder &module, const StageInterface &interface,
                         ArrayRef<Operation *> ops) {
  if (llvm::any_of(ops, llvm::IsaPred<InterlockOp>))
    module.addMode(runsPerSample(module, interface)
                       ? ExecutionMode::SampleInterlockOrderedEXT
                       : ExecutionMode::PixelInterlockOrderedEXT);
  constexpr auto ordered =
      DeviceFeature::rasterizationOrderColorAttachmentAccess;
  if (const DeviceProfile *device = module.options.getDevice();
      device && device->has(stringifyEnum(ordered)) &&
      llvm::any_of(module.entry.getArguments(), readsInputAttachment))
    module.reflection.features.push_back(ordered);
}

/// For an entry that reads its sample mask.
static LogicalResult declareCoverage(ModuleBuilder &module,
                                     const StageInterface &interface) {
  EntryOp entry = module.entry;
  bool isPostDepth = llvm::any_of(entry.getArguments(), [](Value argument) {
    auto role = getRole<BuiltinRoleAttr>(argument);
    return role && role.getPostDepthCoverage();
  });
  if (runsPerSample(module, interface) &&
      !module.options.has(Capability::MetalInterface))
    return emitError(
        entry.getLoc(),
        "the sample mask of a function that runs for each sample "
        "is not supported: Vulkan gives it that sample's bit alone");
  if (!isPostDepth)
    return success();
  if (!module.options.has(Capability::PostDepthCoverage))
    return emitError(entry.getLoc(), "WebGPU has no post_depth_coverage");
  if (!entry.getEarlyFragmentTests())
    return emitError(entry.getLoc(),
                     "post_depth_coverage needs early_fragment_tests");
  module.addMode(ExecutionMode::PostDepthCoverage);
  return success();
}

//===-- Floats ------------------------------------------------------------===//

bool isExact(Operation *op, const Options &options) {
  using namespace arith;
  if (!isa<AddFOp, SubFOp, MulFOp, DivFOp, CmpFOp>(op))
    return false;
  FastMathFlags flags =
      cast<ArithFastMathInterface>(op).getFastMathFlagsAttr().getValue();
  // Metal has one mode for a whole function, and its fast one allows anything.
  if (options.has(Capability::MetalMath))
    return !bitEnumContainsAll(flags, FastMathFlags::fast);
  return isa<CmpFOp>(op) ||
         !bitEnumContainsAll(flags,
                             FastMathFlags::reassoc | FastMathFlags::contract);
}

static bool computesHalves(Operation *op) {
  if (!isa_and_nonnull<arith::ArithDialect>(op->getDialect()) &&
      !isa<MathOp>(op))
    return false;
  return !isa<arith::ConstantOp, arith::BitcastOp, arith::SelectOp>(op) &&
         (getElementTypeOrSelf(op->getResult(0)).isF16() ||
          getElementTypeOrSelf(op->getOperand(0)).isF16());
}

static void declareFloatModes(ModuleBuilder &module,
                              ArrayRef<Operation *> ops) {
  const Options &options = module.options;
  std::set<unsigned> exactWidths;
  for (Operation *op : ops)
    if (isExact(op, options))
      exactWidths.insert(getBits(op->getOperand(0).getType()));
  if (options.has(Capability::MetalMath)) {
    module.reflection.fastMath = exactWidths.empty();
    return;
  }
  if (!options.has(Feature::FloatControls))
    return;
  const DeviceProfile *device = options.getDevice();
  if (device && !device->has("shaderSignedZeroInfNanPreserveFloat16"))
    exactWidths.erase(16);
  for (unsigned width : exactWidths)
    module.addMode(ExecutionMode::SignedZeroInfNanPreserve, width);
  // Metal rounds halves to even and keeps their denormals, fast math or not.
  if (options.has(Feature::HalfRounding) && llvm::any_of(ops, computesHalves)) {
    module.addMode(ExecutionMode::RoundingModeRTE, 16);
    module.addMode(ExecutionMode::DenormPreserve, 16);
  }
}

//===-- Convergence -------------------------------------------------------===//

/// MLIR's enum lacks this mode, as do the headers of some builds.
static void declareReconvergence(ModuleBuilder &module,
                                 ArrayRef<Operation *> ops) {
  constexpr int32_t maximallyReconverges = 6023;
  if (module.options.maximalReconvergence != true ||
      !module.options.has(Capability::VulkanInterface) ||
      llvm::none_of(ops, isConvergent))
    return;
  auto body = cast<spirv::ModuleOp>(module.getOperation());
  auto function = (*body.getOps<spirv::EntryPointOp>().begin()).getFnAttr();
  OpBuilder builder = OpBuilder::atBlockEnd(body.getBody());
  GlobalInstOp::create(
      builder, module.entry.getLoc(), module.makeSymbol("reconvergence"),
      "OpExecutionMode",
      builder.getArrayAttr(
          {function, builder.getDenseI32ArrayAttr(maximallyReconverges)}),
      TypeAttr());
}

//===-- What only reflection says -----------------------------------------===//

static LogicalResult reflectSimd(ModuleBuilder &module,
                                 ArrayRef<Operation *> ops) {
  const Options &options = module.options;
  bool hasTiles = llvm::any_of(ops, usesTiles);
  if (hasTiles && !options.multipliesTiles())
    return emitError(module.entry.getLoc(),
                     "tiles need a --device-profile with cooperative matrices");
  if (hasTiles)
    module.reflection.features.push_back(DeviceFeature::computeFullSubgroups);
  if (llvm::none_of(ops, needsSimdGroup) &&
      (!hasTiles || options.emulatesSimdGroups())) {
    if (module.entry.has(Guarantee::EmulatedSimd))
      module.reflection.simd = SimdAttr::get(module.getContext(), std::nullopt);
    return success();
  }
  if (options.subgroupSize < 32)
    return emitError(
        module.entry.getLoc(),
        "subgroups of fewer than 32 lanes need --emulate-simd-groups");
  module.reflection.simd =
      SimdAttr::get(module.getContext(), options.subgroupSize);
  // A device without the feature has only one size.
  const DeviceProfile *device = options.getDevice();
  if (device ? device->has("subgroupSizeControl")
             : options.has(Capability::VulkanInterface))
    module.reflection.features.push_back(DeviceFeature::subgroupSizeControl);
  return success();
}

static bool writesByAddress(Operation *op) {
  std::optional<MemoryAccess> access = MemoryAccess::of(op);
  return access && access->writes() &&
         access->getPointer().getDefiningOp<AddressZeroOp>();
}

static void reflectGraphicsFeatures(ModuleBuilder &module,
                                    ArrayRef<Operation *> ops) {
  EntryOp entry = module.entry;
  SmallVector<DeviceFeature> &features = module.reflection.features;
  for (auto [index, value] :
       llvm::enumerate(entry.front().back().getOperands())) {
    auto role = getResultRole<BuiltinRoleAttr>(entry, index);
    if (!role)
      continue;
    if (role.getBuiltin() == Builtin::point_size &&
        !matchPattern(value, m_OneFloat()))
      features.push_back(DeviceFeature::largePoints);
    if (role.getBuiltin() == Builtin::viewport_array_index)
      features.push_back(DeviceFeature::multiViewport);
  }
  if (llvm::any_of(ops, writesByAddress) && !hasThreadgroups(entry.getStage()))
    features.push_back(entry.getStage() == Stage::Fragment
                           ? DeviceFeature::fragmentStoresAndAtomics
                           : DeviceFeature::vertexPipelineStoresAndAtomics);
}

LogicalResult declareExecutionModes(ModuleBuilder &module,
                                    const StageInterface &interface,
                                    ArrayRef<Operation *> ops) {
  Stage stage = module.entry.getStage();
  if (hasThreadgroups(stage))
    declareLocalSize(module);
  if (MeshAttr mesh = module.entry.getMeshAttr())
    declareMeshModes(module, mesh);
  if (PatchAttr patch = module.entry.getPatchAttr())
    declarePatchModes(module, patch);
  if (stage == Stage::Fragment) {
    declareFragmentModes(module);
    declareOrder(module, interface, ops);
  }
  if (stage == Stage::Object)
    module.reflection.features.push_back(DeviceFeature::taskShader);
  if (llvm::any_of(ops, llvm::IsaPred<RayQueryOp>))
    module.reflection.features.push_back(DeviceFeature::accelerationStructure);
  declareFloatModes(module, ops);
  declareReconvergence(module, ops);
  if (failed(reflectSimd(module, ops)))
    return failure();
  if (stage != Stage::Kernel && module.options.has(Capability::VulkanInterface))
    reflectGraphicsFeatures(module, ops);
  if (stage == Stage::Fragment && interface.reads(Builtin::sample_mask_in))
    return declareCoverage(module, interface);
  return success();
}

} // namespace mlir::air
