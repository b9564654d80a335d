#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_SPLITCOMBINEDSAMPLERS
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

/// Moves each sampler that shares its binding with an image, as HLSL's do.
static void separateBindings(Resources &resources) {
  auto getPlace = [](spirv::GlobalVariableOp variable) {
    return std::pair(variable.getDescriptorSetAttr(),
                     variable.getBindingAttr());
  };
  DenseSet<std::pair<IntegerAttr, IntegerAttr>> ofImages;
  for (spirv::GlobalVariableOp variable : resources.getVariables())
    if (getImageType(variable))
      ofImages.insert(getPlace(variable));
  for (spirv::GlobalVariableOp variable : resources.getVariables()) {
    Type pointee = getPointee(variable.getType());
    if (getOpaqueInstruction(stripArrays(pointee)) &&
        ofImages.contains(getPlace(variable)))
      resources.replace(variable,
                        resources.derive(variable, pointee, "sampler"));
  }
}

static LogicalResult splitSamplers(Resources &resources) {
  separateBindings(resources);
  DenseMap<Operation *, spirv::GlobalVariableOp> samplers;
  for (spirv::GlobalVariableOp variable : resources.getVariables()) {
    Type pointee = getPointee(variable.getType());
    spirv::ImageType image = getImageType(variable);
    if (!image || image == stripArrays(pointee) ||
        image.getDim() == spirv::Dim::Buffer)
      continue;
    resources.replace(
        variable, resources.derive(variable, replaceElement(pointee, image)));
    Type sampler = getSamplerType(variable.getContext());
    samplers[variable] =
        resources.derive(variable, replaceElement(pointee, sampler), "sampler");
  }
  for (ResourceUse &use : resources.uses)
    if (auto sampler = samplers.lookup(use.path.variable);
        sampler && !use.sampler.variable)
      use.sampler = {sampler, use.path.indices};
  return success();
}

namespace {

struct SplitCombinedSamplers
    : impl::SplitCombinedSamplersBase<SplitCombinedSamplers> {
  void runOnOperation() override {
    if (failed(Resources::edit(getOperation(), splitSamplers)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
