// --check-for-wgsl. A browser would reject these when it makes the pipeline,
// with an error that names nothing in the user's input.
#include "AirDialect/Reflection.h"
#include "AirDialect/Transforms/Statistics.h"
#include "AirDialect/Transforms/WGSL/Passes.h"
#include "SPIRV/WGSL/Layouts.h"
#include "SPIRV/WGSL/Needs.h"

namespace mlir::air {

#define GEN_PASS_DEF_CHECKFORWGSL
#include "AirDialect/Transforms/WGSL/Passes.h.inc"

static InFlightDiagnostic refuse(Operation *op, const Twine &feature) {
  return emitError(op->getLoc(), "WebGPU has no ") << feature;
}

static LogicalResult checkNeeds(spirv::ModuleOp module, bool isVertex) {
  Options options = Options::of(module);
  WebGPUNeeds needs = WebGPUNeeds::of(module);
  if (auto found = needs.features.find(WebGPUFeature::Subgroups);
      isVertex && found != needs.features.end())
    return refuse(found->second, "subgroups in a vertex function");
  for (auto [feature, op] : needs.features)
    if (!options.has(feature))
      return emitError(op->getLoc(), "this needs --webgpu-feature=")
             << stringifyEnum(feature);
  countStatistic("checked-limits", needs.limits.size());
  for (auto [limit, needed] : needs.limits)
    if (needed > options.getLimit(limit))
      return emitError(module.getLoc(), "this needs a ")
             << stringifyEnum(limit) << " of " << needed << ", not "
             << options.getLimit(limit)
             << "; give --webgpu-limit if the device has it";
  return success();
}

/// Of variables and values outside buffers.
static LogicalResult checkSizes(spirv::ModuleOp module) {
  constexpr uint64_t maxBytes = 65536;
  WGSLLayouts layouts(module);
  auto visit = [&](Operation *op) {
    auto global = dyn_cast<spirv::GlobalVariableOp>(op);
    Type type = global && !global.getBinding() ? getPointee(global.getType())
                : op->getNumResults()          ? op->getResult(0).getType()
                                               : Type();
    if (getOpcode(op) == spv::OpVariable && !global)
      type = getPointee(type);
    if (!isa_and_present<spirv::ArrayType, spirv::StructType>(type) ||
        layouts.get(type).value_or(WGSLLayout{}).size <= maxBytes)
      return WalkResult::advance();
    refuse(op, "variable or constant of more than ")
        << maxBytes << " bytes"
        << (isFromAir(module) ? "; for a table, give --constant-data=buffer"
                              : "");
    return WalkResult::interrupt();
  };
  return failure(module.walk(visit).wasInterrupted());
}

static bool isWritten(spirv::GlobalVariableOp variable) {
  return (isStorageBuffer(variable.getType()) ||
          isStorageImage(getImageType(getPointee(variable.getType())))) &&
         getWGSLAccess(variable) != "read";
}

static LogicalResult checkStorageTexture(spirv::GlobalVariableOp variable,
                                         spirv::ImageType image) {
  std::string name = getWebGPUFormat(image.getImageFormat());
  StringRef format = name;
  if (format.empty())
    return refuse(variable, "64-bit texels");
  bool isOdd = format.ends_with("snorm") || format.ends_with("16unorm") ||
               (format.starts_with("rg") && !format.starts_with("rgba"));
  if (isOdd && getWGSLAccess(variable) == "read_write")
    return refuse(variable,
                  "texture of " + format + " that is read and written");
  return success();
}

static LogicalResult checkSampler(Operation *op, SamplerStateAttr state) {
  if (state.getLodBias() != 0)
    return refuse(op, "sampler with a bias");
  if (state.getReduction() != Reduction::WeightedAverage)
    return refuse(op, "sampler that gives a minimum or maximum");
  if (llvm::is_contained({state.getMinFilter(), state.getMagFilter()},
                         Filter::Bicubic))
    return refuse(op, "bicubic filter");
  return success();
}

/// Whether anything would show that the tests of depth come after the shader.
static bool showsLateTests(spirv::ModuleOp module) {
  return module
      .walk([](Operation *op) {
        auto variable = dyn_cast<spirv::GlobalVariableOp>(op);
        bool shows =
            variable
                ? isWritten(variable) ||
                      (variable.getBuiltIn() &&
                       variable.storageClass() == spirv::StorageClass::Output)
                : llvm::is_contained(
                      {spv::OpKill, spv::OpDemoteToHelperInvocation},
                      getOpcode(op));
        return shows ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult checkModes(spirv::ModuleOp module) {
  using enum spirv::ExecutionMode;
  for (auto op : module.getOps<spirv::ExecutionModeOp>()) {
    spirv::ExecutionMode mode = op.getExecutionMode();
    if (mode == EarlyFragmentTests
            ? showsLateTests(module)
            : !llvm::is_contained({LocalSize, OriginUpperLeft, DepthReplacing},
                                  mode))
      return refuse(op, stringifyEnum(mode));
  }
  return success();
}

static LogicalResult check(spirv::ModuleOp module) {
  using enum spirv::ExecutionModel;
  spirv::EntryPointOp entry = getChosenEntryPoint(module).first;
  if (!entry)
    return emitError(module.getLoc(), "WGSL needs an entry point");
  spirv::ExecutionModel model = entry.getExecutionModel();
  Reflection reflection = Reflection::of(module);
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    if (model == Vertex && isWritten(variable))
      return refuse(variable,
                    "vertex function that writes a buffer or texture");
    spirv::ImageType image = getImageType(getPointee(variable.getType()));
    if (isStorageImage(image) && failed(checkStorageTexture(variable, image)))
      return failure();
    const Resource *resource = reflection.findResource(variable);
    if (resource && resource->state &&
        failed(checkSampler(variable, resource->state)))
      return failure();
  }
  return failure(failed(checkModes(module)) ||
                 failed(checkNeeds(module, model == Vertex)) ||
                 failed(checkSizes(module)));
}

namespace {
struct CheckForWGSL : impl::CheckForWGSLBase<CheckForWGSL> {
  void runOnOperation() override {
    for (auto module : getOperation().getOps<spirv::ModuleOp>())
      if (failed(check(module)))
        return signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace

} // namespace mlir::air
