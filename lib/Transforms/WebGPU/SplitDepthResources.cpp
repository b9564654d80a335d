#include "AirDialect/Transforms/WebGPU/Passes.h"
#include "Transforms/Utils/SPIRV/Resources.h"

namespace mlir::air {

#define GEN_PASS_DEF_SPLITDEPTHRESOURCES
#include "AirDialect/Transforms/WebGPU/Passes.h.inc"

static bool compares(const ResourceUse &use) {
  const grammar::Instruction *instruction = getInstruction(use.op);
  return instruction && instruction->name.contains("Dref");
}

/// Whether it is all the same to the use what the texture holds.
static bool onlyQueries(const ResourceUse &use) {
  return llvm::is_contained({spv::OpImageQuerySize, spv::OpImageQuerySizeLod,
                             spv::OpImageQueryLevels, spv::OpImageQuerySamples},
                            getOpcode(use.op));
}

static Type withDepth(spirv::GlobalVariableOp variable,
                      spirv::ImageDepthInfo depth) {
  Type pointee = getPointee(variable.getType());
  spirv::ImageType image = getImageType(variable);
  if (!image)
    return pointee;
  return replaceImage(
      pointee,
      spirv::ImageType::get(image.getElementType(), image.getDim(), depth,
                            image.getArrayedInfo(), image.getSamplingInfo(),
                            image.getSamplerUseInfo(), image.getImageFormat()));
}

static LogicalResult splitDepth(Resources &resources) {
  DenseSet<Operation *> compared, plain;
  for (ResourceUse &use : resources.uses)
    if (!onlyQueries(use))
      (compares(use) ? compared : plain)
          .insert_range(std::array<Operation *, 2>{use.path.variable,
                                                   use.sampler.variable});
  DenseMap<Operation *, spirv::GlobalVariableOp> forComparison;
  for (spirv::GlobalVariableOp variable : resources.getVariables()) {
    if (!compared.contains(variable))
      continue;
    using enum spirv::ImageDepthInfo;
    bool isMixed = plain.contains(variable);
    spirv::GlobalVariableOp others;
    if (isMixed)
      others = resources.derive(variable, withDepth(variable, NoDepth));
    spirv::GlobalVariableOp comparing = resources.derive(
        variable, withDepth(variable, IsDepth), isMixed ? "comparison" : "");
    comparing->setAttr(comparisonAttrName,
                       UnitAttr::get(variable.getContext()));
    forComparison[variable] = comparing;
    resources.replace(variable, isMixed ? others : comparing);
  }
  for (ResourceUse &use : resources.uses)
    if (compares(use))
      for (Path *path : {&use.path, &use.sampler})
        path->variable =
            forComparison.lookup_or(path->variable, path->variable);
  return success();
}

namespace {

struct SplitDepthResources
    : impl::SplitDepthResourcesBase<SplitDepthResources> {
  void runOnOperation() override {
    if (failed(Resources::edit(getOperation(), splitDepth)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::air
